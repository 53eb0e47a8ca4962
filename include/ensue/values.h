/* Texts and lists: immutable values of any length, behind checked ids.
 *
 * Equal contents have equal ids within a world, and the empty value is id 0. A value lives while a component, a timer,
 * a changeset, a list, a choice, the history or a beat of the latest action holds it. Otherwise it is freed when the
 * next action or flush ends, and its id goes stale. So does any pointer to its contents. */
#ifndef ENSUE_VALUES_H
#define ENSUE_VALUES_H

#include "ensue/types.h"

ENS_BEGIN_

/* Making a value changes no state, so any rule may. On failure the result is empty. */
#define ens_make_text(world, string) ens_make_text_raw(world, string, ENS_TERMINATED)
ENS_API ens_text ens_make_text_raw(const ens_world *world, const char *bytes, size_t length);

/* A length that means "up to the first zero byte". */
#define ENS_TERMINATED SIZE_MAX

/* The text's bytes, with a zero after them. A stale id is an error, and reads as empty. */
ENS_API const char *ens_text_chars(const ens_world *world, ens_text text);
ENS_API size_t ens_text_length(const ens_world *world, ens_text text);

/* ens_make_list(world, int32_t, numbers, 3) */
#define ens_make_list(world, Type, items, count) \
    ens_splice_list(world, Type, ENS_LITERAL_(ens_list, 0), 0, 0, items, count)

/* A list like this one, but with `removed` items taken out at `position`, and `count` new ones in their place. */
#define ens_splice_list(world, Type, list, position, removed, items, count) \
    ens_splice_list_raw(world, ENS_FIELD_TYPE_(Type).kind, list, position, removed, ENS_TYPED_(Type, items), count)
ENS_API ens_list ens_splice_list_raw(const ens_world *world, ens_field_kind kind, ens_list list, size_t position,
                                     size_t removed, const void *items, size_t count);

/* The list's items, never NULL. A stale id or the wrong type of item is an error, and gives zeroed scratch. */
#define ens_list_items(world, Type, list) ((const Type *)ens_list_items_raw(world, ENS_FIELD_TYPE_(Type).kind, list))
ENS_API const void *ens_list_items_raw(const ens_world *world, ens_field_kind kind, ens_list list);
ENS_API size_t ens_list_count(const ens_world *world, ens_list list);

/* Constants, for prefabs and defaults. They live with the rulebook, and are good in all its worlds. */
#define ens_constant_text(book, string) ens_constant_text_raw(book, string, ENS_TERMINATED)
ENS_API ens_text ens_constant_text_raw(ens_rulebook *book, const char *bytes, size_t length);

#define ens_constant_list(book, Type, items, count) \
    ens_constant_list_raw(book, ENS_FIELD_TYPE_(Type).kind, ENS_TYPED_(Type, items), count)
ENS_API ens_list ens_constant_list_raw(ens_rulebook *book, ens_field_kind kind, const void *items, size_t count);

ENS_END_

#endif
