/* Copying one store's state over another's, an array at a time. */
#include "store/overwrite.h"

/* Texts and lists go by content. `to->translations` has the new id of each entry of the other pool, or 0. */
typedef struct Translation {
    Store *to;
    const Pool *from;
    bool failed;
} Translation;

static uint64_t translated(const Translation *translation, const char *id) {
    return ens_pool_import(&translation->to->pool, translation->from, load_word(id),
                           translation->to->translations.items);
}

static void import_id(void *context, char *id) {
    Translation *translation = context;
    if (!translation->failed && load_word(id)) translation->failed = !translated(translation, id);
}

/* They have all been imported, so this cannot fail. */
static void translate_id(void *context, char *id) { store_bits(id, sizeof(uint64_t), translated(context, id)); }

static void visit_present(Column *column, IdVisitor *visit, Translation *translation) {
    if (!column->type->values || !translation->from->entries.count) return;
    for (uint32_t slot = 0; (slot = next_present(column, slot)) != NOWHERE; slot++)
        visit_value(column->type, value_at(column, slot), visit, translation);
}

static bool reserve_column(Store *store, Column *to, const Column *from) {
    /* If it has every page that the other has room for, none needs looking at. */
    if (!to->values.boxed && to->values.paged == to->head.limit && to->head.limit >= from->head.limit) return true;
    for (Stretch slots = {0}; (slots = ens_next_array(from, slots.end)).end;) {
        if (!reserve_slot(store, to, slots.first)) return false;
    }
    return true;
}

bool ens_reserve_copy(Store *to, Store *from) {
    for (int i = 0; i < SPACE_COUNT; i++) {
        if (from->spaces[i].limit && !ens_space_cover(to, &to->spaces[i], from->spaces[i].limit - 1)) return false;
    }
    uint32_t entries = from->pool.entries.count;
    if (!array_reserve(&to->memory, &to->translations, entries)) return false;
    if (entries) memset(to->translations.items, 0, entries * sizeof *to->translations.items);

    Translation translation = {to, &from->pool, false};
    for (uint32_t i = 0; !translation.failed && i < to->book->types.count; i++) {
        if (!from->columns[i].head.count) continue;
        if (!reserve_column(to, &to->columns[i], &from->columns[i])) return false;
        visit_present(&from->columns[i], import_id, &translation);
    }
    return !translation.failed;
}

/* Copies as much as both have room for, and fills the rest. */
HOT_INLINE void copy_table(void *to, size_t to_size, const void *from, size_t from_size, int filler) {
    size_t size = MIN(to_size, from_size);
    copy_bytes(to, from, size);
    if (to_size > size) memset((char *)to + size, filler, to_size - size);
}

/* For a column that has more to it than its values: tells that of each slot that is about to become absent. */
static NEVER_INLINE void take_leave(Column *to, const Column *from) {
    for (uint32_t slot = 0; (slot = next_present(to, slot)) != NOWHERE; slot++) {
        if (is_present(from, slot)) continue;
        if (to->derived) mark_stale(to, slot);
        set_absent(to, slot);
        ens_column_free_box(to, slot);
    }
}

static void copy_column(Column *to, Column *from, Translation *translation) {
    bool has_followers = to->derived || to->unusual;
    if (has_followers) take_leave(to, from);
    copy_table(to->head.present, to->head.limit / 8, from->head.present, from->head.limit / 8, 0);
    copy_table(to->head.page_counts, page_counts_size(to->head.limit), from->head.page_counts,
               page_counts_size(from->head.limit), 0);
    to->head.count = from->head.count;
    size_t size = to->values.size;
    for (Stretch slots = {0}; size && (slots = ens_next_array(from, slots.end)).end;)
        memcpy(value_at(to, slots.first), value_at(from, slots.first), (slots.end - slots.first) * size);
    if (!has_followers) return;
    visit_present(to, translate_id, translation);
    for (uint32_t slot = 0; (slot = next_present(to, slot)) != NOWHERE; slot++)
        ens_note_overwritten(to, (Stretch){slot, slot + 1});
}

void ens_copy_store(Store *to, Store *from) {
    Translation translation = {to, &from->pool, false};
    for (uint32_t i = 0; i < to->book->types.count; i++) {
        if (to->columns[i].head.count | from->columns[i].head.count)
            copy_column(&to->columns[i], &from->columns[i], &translation);
    }
    for (int i = 0; i < SPACE_COUNT; i++) {
        Space *space = &to->spaces[i];
        const Space *other = &from->spaces[i];
        if (!space->limit) continue;
        copy_table(space->slots, space->limit * sizeof(ens_slot_), other->slots, other->limit * sizeof(ens_slot_), 0);
        copy_table(space->free, space->limit / 8, other->free, other->limit / 8, 0xFF);
        ens_space_sum_up_free(space);
    }
    for (uint32_t i = 0; i < from->held.count; i++)
        refresh_free(&to->spaces[from->held.items[i].space - from->spaces], from->held.items[i].slot);
}
