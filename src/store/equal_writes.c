/* Whether the journal's writes come to anything. The answer must not depend on how they were made or parted. */
#include "store/journal.h"
#include "store/swaps.h"

static bool patch_differs(Column *column, const Record *record) {
    const Patch *patch = record->before.outside;
    const char *before = patch_bytes(patch);
    bool has_rows = record->kind == WAS_ROWS;
    for (uint32_t unit = 0; (unit = find_bit(patch->mask, patch->shape.words, unit, 0)) < patch->shape.words * 64;
         unit++) {
        uint32_t slot = record->slot + (has_rows ? unit : 0);
        Stretch bytes = has_rows ? all_bytes(column->type)
                                 : (Stretch){(uint32_t)unit_start(patch->shape, unit),
                                             (uint32_t)unit_start(patch->shape, unit + 1)};
        if (!is_present(column, slot) ||
            ens_bytes_differ(column->type, before, value_at(column, slot) + bytes.first, bytes))
            return true;
        before += bytes.end - bytes.first;
    }
    return false;
}

static bool record_differs(Column *column, const Record *record) {
    if (record->kind > WAS_VALUE) return patch_differs(column, record);
    if (record->kind == WAS_FREE || (record->kind == WAS_VALUE) != is_present(column, record->slot)) return true;
    return record->kind == WAS_VALUE &&
           fields_differ(column->type, &column->type->all, record_image(record, column->values.size),
                         value_at(column, record->slot));
}

static uint64_t term(const Edit *edit, size_t offset, uint64_t bits) {
    return scramble(scramble(write_key(edit->column->head.number, edit->slot) + 1) + scramble(bits + 1) + offset);
}

static uint64_t sum_of_side(const Edit *edit, const char *bytes) {
    const ens_type_desc *type = &edit->column->type->desc;
    uint64_t sum = term(edit, type->size, 0);
    for (const ens_field_desc *field = type->fields; field < type->fields + type->field_count; field++) {
        for (Stretch left = elements_within(field, edit->bytes); left.first < left.end; left.first++) {
            size_t at = field->offset + (size_t)left.first * kind_size(field->kind);
            sum += term(edit, at, element_bits(field->kind, bytes + (at - edit->bytes.first)));
        }
    }
    return sum;
}

/* A generation only ever rises. */
static void add_edit(void *context, const Edit *edit) {
    uint64_t *sum = context;
    if (!edit->after) *sum += term(edit, SIZE_MAX, edit->old_generation);
    if (edit->after && edit->has) *sum += sum_of_side(edit, edit->after);
    if (edit->after && edit->had) *sum -= sum_of_side(edit, edit->before);
}

/* Each write takes one term out of a sum and puts one in, so those that cancel out leave nothing. */
static bool sums_to_anything(Store *store, uint32_t from) {
    Swaps swaps = {0};
    uint64_t sum = !capture_since(store, &swaps, from);
    if (!sum) review_swaps(store, &swaps, (Place){0}, end_of(&swaps), (EditVisitor){add_edit, &sum});
    free_swaps(&store->memory, &swaps);
    return sum != 0;
}

static bool may_overlap(const Record *a, const Record *b) {
    return a->column == b->column && (a->slot == b->slot || a->kind == WAS_ROWS || b->kind == WAS_ROWS);
}

/* A record that follows another of the same component may hold a value from in between. */
bool ens_journal_has_changes(Store *store, uint32_t from) {
    const Record *records = store->journal.records.items;
    for (uint32_t at = from; at < store->journal.records.count; at++) {
        if (!record_differs(&store->columns[records[at].column], &records[at])) continue;
        for (uint32_t earlier = from; earlier < at; earlier++) {
            if (may_overlap(&records[earlier], &records[at])) return sums_to_anything(store, from);
        }
        return true;
    }
    return false;
}
