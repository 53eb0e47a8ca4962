/* Cells are values that know who read them. Computed values derive from those, and bindings show them.
 *
 * A computed value or binding depends on what it read on its latest run. It runs again only if one of those now differs
 * from what it saw, and it never sees one that is out of date. None of this is game state: keep it out of rules. */
#ifndef ENSUE_CELLS_H
#define ENSUE_CELLS_H

#include "ensue/query.h"
#include "ensue/views.h"

ENS_BEGIN_

/* A cell's Type is any that a field can have, but with ens_string in place of ens_text, since it needs no world.
 * Strings and lists are copied in. One that is read out is good until the cell next changes. NULL is as "". */
typedef const char *ens_string;

/* An ens_field_kind from ENS_FIELD_BOOL to ENS_FIELD_ATTACHMENT, or ENS_CELL_STRING. */
typedef uint32_t ens_cell_kind;
enum { ENS_CELL_STRING = 31 };

/* ens_create_cell(hub, int32_t, 10, scope). The scope may be ENS_NO_SCOPE. Both return none on failure. */
#define ens_create_cell(hub, Type, value, scope) \
    ens_create_cell_raw(ENS_HUB_(hub), ENS_CELL_KIND_(Type), false, ENS_CELL_VALUE_(Type, value), 1, scope)
#define ens_create_list_cell(hub, Type, scope) \
    ens_create_cell_raw(ENS_HUB_(hub), ENS_CELL_KIND_(Type), true, NULL, 0, scope)
ENS_API ens_cell ens_create_cell_raw(ens_hub *hub, ens_cell_kind kind, bool is_list, const void *items, size_t count,
                                     ens_scope scope);

/* Reads a cell or computed value. Peeking makes no dependency. On failure the result is zero or "". The function gives
 * the value as the first bytes of a word. */
#define ens_cell_get(hub, cell, Type) \
    ENS_UNPACK_(Type, ens_cell_get_raw(ENS_HUB_(hub), cell, ENS_CELL_KIND_(Type), true))
#define ens_cell_peek(hub, cell, Type) \
    ENS_UNPACK_(Type, ens_cell_get_raw(ENS_HUB_(hub), cell, ENS_CELL_KIND_(Type), false))
ENS_API uint64_t ens_cell_get_raw(ens_hub *hub, ens_cell cell, ens_cell_kind kind, bool depends);

/* Likewise for a list, whose length goes in *count. It is NULL if there are no items. */
#define ens_cell_items(hub, cell, Type, count) \
    ((const Type *)ens_cell_items_raw(ENS_HUB_(hub), cell, ENS_CELL_KIND_(Type), true, count))
#define ens_cell_peek_items(hub, cell, Type, count) \
    ((const Type *)ens_cell_items_raw(ENS_HUB_(hub), cell, ENS_CELL_KIND_(Type), false, count))
ENS_API const void *ens_cell_items_raw(ens_hub *hub, ens_cell cell, ens_cell_kind kind, bool depends, size_t *count);

/* Writes a cell. Values compare as fields do, and an equal one does nothing. Bindings have run before it returns,
 * unless they are waiting: see ens_begin_batch. The result is then the first error of that propagation, if any. */
#define ens_cell_set(hub, cell, Type, value) \
    ens_cell_set_raw(ENS_HUB_(hub), cell, ENS_CELL_KIND_(Type), false, ENS_CELL_VALUE_(Type, value), 1)
#define ens_cell_set_items(hub, cell, Type, items, count) \
    ens_cell_set_raw(ENS_HUB_(hub), cell, ENS_CELL_KIND_(Type), true, ENS_TYPED_(Type, items), count)
ENS_API ens_status ens_cell_set_raw(ens_hub *hub, ens_cell cell, ens_cell_kind kind, bool is_list, const void *items,
                                    size_t count);

/* Adds to a number, and makes no dependency on it. An integer wraps. */
#define ens_cell_add(hub, cell, Type, amount) \
    ens_cell_add_raw(ENS_HUB_(hub), cell, ENS_CELL_KIND_(Type), ENS_CELL_VALUE_(Type, amount))
ENS_API ens_status ens_cell_add_raw(ens_hub *hub, ens_cell cell, ens_cell_kind kind, const void *amount);

/* A value that its callback works out when it is next read: ens_compute(hub, int32_t, total, .user = cart). That gives
 * the result with ens_return or, for a list, by setting view->cell. It may write no other cell, and cannot post or
 * tell. One that comes to read itself is ENS_ERROR_RUNAWAY. */
#define ens_compute(hub, Type, ...) \
    ENS_VIEW_((ens_compute_, ENS_SITE_(hub), ENS_CELL_KIND_(Type)), .retract = NULL, __VA_ARGS__)
#define ens_return(view, Type, value) ens_cell_set((view)->hub, (view)->cell, Type, value)
ENS_API ens_cell ens_compute_raw(ens_hub *hub, const ens_world *world, ens_cell_kind kind, const ens_view_desc *desc);

/* Runs a callback now, and again whenever something that it read has changed: ens_bind(world, show_gold, .scope = hud).
 * Those that are due run in the order in which they were made. One may write cells, but if it keeps setting itself off
 * that is ENS_ERROR_RUNAWAY. `world` may be NULL; otherwise the binding ends with it. Returns none on failure. */
#define ens_bind(hub, ...) ENS_VIEW_((ens_bind_, ENS_SITE_(hub)), .is_list = false, __VA_ARGS__)
ENS_API ens_token ens_bind_raw(ens_hub *hub, const ens_world *world, const ens_view_desc *desc);

/* Bindings wait until the outermost batch ends, and then run only if the net change concerns them. Computed values stay
 * current meanwhile. Bindings also wait while any view is running, and while any of the hub's worlds has an action,
 * transaction or preview open, or its views held. That goes for their first run too. */
#define ens_begin_batch(hub) ens_begin_batch_raw(ENS_HUB_(hub))
#define ens_end_batch(hub)   ens_end_batch_raw(ENS_HUB_(hub))
ENS_API void ens_begin_batch_raw(ens_hub *hub);
ENS_API ens_status ens_end_batch_raw(ens_hub *hub);

/* Depending on a world, which must have the view's hub. A change counts once it has committed.
 *
 * A view follows components only through ens_read and ens_read_has, and queries only through ens_read_query: ens_get
 * and the rest just peek. It follows whatever else it asks of a world, such as ens_evaluate, ens_alive, ens_parent,
 * ens_child_count, ens_now, ens_ended, timers and choices, though for the last two, attachments and children a change
 * nearby may rerun it too. */

/* A field, an array or one element: ens_read(world, hero, Purse, gold). If the entity is dead or lacks the component,
 * that is no error, and it reads as zero. */
#define ens_read(world, entity, Type, field)                                                                           \
    (((const Type *)ens_read_raw(world, entity, ENS_TYPE(Type), ENS_OFFSET_(Type, field), sizeof(((Type *)0)->field))) \
         ->field)
ENS_API const void *ens_read_raw(const ens_world *world, ens_entity entity, ens_type type, size_t offset, size_t size);

#define ens_read_has(world, entity, Type) ens_read_has_raw(world, entity, ENS_TYPE(Type))
ENS_API bool ens_read_has_raw(const ens_world *world, ens_entity entity, ens_type type);

/* Depends on which entities a query that has not been stepped gives, and in what order. Returns the query. */
ENS_API ens_query ens_read_query(ens_query query);

/* Calls back with view->change for each entity that the query gives now, and then for each insert, removal and move:
 * ens_bind_list(ens_children(world, hand), place_card). There are as few moves as can be. What the callback reads makes
 * no dependency. An unsorted ens_select costs what changed, and any other query the length of its list. */
#define ens_bind_list(query, ...) ENS_VIEW_((ens_bind_list_raw, query), .is_list = false, __VA_ARGS__)
ENS_API ens_token ens_bind_list_raw(ens_query query, const ens_view_desc *desc);

ENS_END_

#include "ensue/private/cell.h"

#endif
