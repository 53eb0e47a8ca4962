#include "store/swaps.h"

#include "store/journal.h"

static uint64_t row_mask(uint32_t rows) { return UINT64_MAX >> (64 - rows); }

/* `bytes` may be NULL, for zeros. */
static bool add_swap(Store *store, Swaps *swaps, Swap swap, const char *bytes, size_t size) {
    uint32_t words = (uint32_t)((size + 7) / 8);
    if (!array_reserve(&store->memory, &swaps->list, 1) || !array_reserve(&store->memory, &swaps->words, words + 1))
        return false;
    char *kept = (char *)(swaps->words.items + swaps->words.count);
    if (LIKELY(bytes)) {
        copy_bytes(kept, bytes, size);
    } else {
        memset(kept, 0, size);
    }
    swaps->words.count += words;
    swaps->list.items[swaps->list.count++] = swap;
    return true;
}

/* A patch of a whole large value also says that it was present. */
static Swap swap_of_units(const Record *record, Shape shape, Stretch units, size_t size) {
    Swap swap = {record->slot, record->column, SWAP_ROWS, 1, {1}};
    if (record->kind == WAS_ROWS) {
        swap.slot += units.first;
        swap.rows = (uint8_t)(units.end - units.first);
        swap.other.present = row_mask(swap.rows);
    } else if (stretch_size(shape, units) < size) {
        swap.kind = SWAP_RANGE;
        swap.other.bytes = (Stretch){(uint32_t)unit_start(shape, units.first), (uint32_t)unit_start(shape, units.end)};
    }
    return swap;
}

static NEVER_INLINE bool capture_patch(Store *store, Swaps *swaps, const Record *record) {
    const Patch *patch = record->before.outside;
    const char *bytes = patch_bytes(patch);
    uint32_t words = patch->shape.words;
    for (Stretch units = {0}; (units.first = find_bit(patch->mask, words, units.end, 0)) < words * 64;) {
        units.end =
            find_bit(patch->mask, record->kind == WAS_ROWS ? units.first / 64 + 1 : words, units.first, UINT64_MAX);
        Swap swap = swap_of_units(record, patch->shape, units, store->columns[record->column].values.size);
        size_t size = stretch_size(patch->shape, units);
        if (!add_swap(store, swaps, swap, bytes, size)) return false;
        bytes += size;
    }
    return true;
}

static NEVER_INLINE bool capture_any(Store *store, Swaps *swaps, const Record *record) {
    if (record->kind > WAS_VALUE) return capture_patch(store, swaps, record);
    if (record->kind == WAS_FREE) {
        Swap claim = {record->slot, record->column, SWAP_GENERATION, 0, {.generation = generation_before(record)}};
        if (!add_swap(store, swaps, claim, NULL, 0)) return false;
    }
    size_t size = store->columns[record->column].values.size;
    bool had = record->kind == WAS_VALUE;
    Swap swap = {record->slot, record->column, SWAP_ROWS, 1, {had}};
    return add_swap(store, swaps, swap, had ? record_image(record, size) : NULL, size);
}

/* The commonest record by far holds a value inside itself. This captures those until it meets another. */
HOT_INLINE const Record *capture_small_values(const Column *columns, Swaps *swaps, const Record *record,
                                              const Record *end) {
    Swap *swap = swaps->list.items + swaps->list.count;
    uint64_t *words = swaps->words.items + swaps->words.count;
    for (; record < end && record->kind == WAS_VALUE && columns[record->column].values.size <= ENS_RECORD_ROOM_;
         record++) {
        memcpy(words, record->before.inside, ENS_RECORD_ROOM_);
        words += (columns[record->column].values.size + 7) / 8;
        *swap++ = (Swap){record->slot, record->column, SWAP_ROWS, 1, {1}};
    }
    truncate_swaps(swaps, (Place){(uint32_t)(swap - swaps->list.items), (uint32_t)(words - swaps->words.items)});
    return record;
}

bool ens_capture(Store *store, Swaps *swaps, Stretch records) {
    if (records.first == records.end) return true;
    const Record *record = store->journal.records.items + records.first, *end = record + (records.end - records.first);
    while (record < end) {
        size_t some = MIN((size_t)(end - record), PAGE);
        if (!array_reserve(&store->memory, &swaps->list, some) ||
            !array_reserve(&store->memory, &swaps->words, some * (ENS_RECORD_ROOM_ / 8)))
            return false;
        const Record *stop = record + some;
        record = capture_small_values(store->columns, swaps, record, stop);
        if (record < stop && !capture_any(store, swaps, record++)) return false;
    }
    return true;
}

HOT_INLINE void exchange_piece(char *restrict a, char *restrict b, size_t size) {
    char kept[16];
    memcpy(kept, a, size);
    memcpy(a, b, size);
    memcpy(b, kept, size);
}

HOT_INLINE void exchange_bytes(char *restrict a, char *restrict b, size_t size) {
    size_t at = 0;
    if (size == 16) {
        exchange_piece(a, b, 16);
        return;
    }
    for (; size - at >= 16; at += 16) exchange_piece(a + at, b + at, 16);
    for (; size - at >= 4; at += 4) exchange_piece(a + at, b + at, 4);
    for (; at < size; at++) exchange_piece(a + at, b + at, 1);
}

static Stretch bytes_of(const Column *column, const Swap *swap) {
    return swap->kind == SWAP_RANGE ? swap->other.bytes : all_bytes(column->type);
}

static bool other_side_has(const Swap *swap, uint32_t row) {
    return swap->kind == SWAP_RANGE || (swap->other.present >> row & 1);
}

HOT_INLINE void exchange(Column *column, Swap *swap, char *kept) {
    if (LIKELY(swap->kind == SWAP_ROWS)) {
        uint64_t present = column->head.present[swap->slot / 64] >> swap->slot % 64 & row_mask(swap->rows);
        for (uint64_t flips = present ^ swap->other.present; UNLIKELY(flips);) {
            uint32_t row = take_bit(&flips);
            set_presence(column, swap->slot + row, !(present >> row & 1));
        }
        swap->other.present = present;
        exchange_bytes(value_at(column, swap->slot), kept, swap_size(column, swap));
    } else if (swap->kind == SWAP_RANGE) {
        exchange_bytes(value_at(column, swap->slot) + swap->other.bytes.first, kept, swap_size(column, swap));
    } else {
        uint32_t *generation = &column->space->slots[swap->slot].generation, other = swap->other.generation;
        swap->other.generation = *generation;
        *generation = other;
    }
}

static NEVER_INLINE void show(Column *column, const Swap *swap, const char *kept, EditVisitor visitor) {
    if (swap->kind == SWAP_GENERATION) {
        visitor.visit(visitor.context,
                      &(Edit){.column = column, .slot = swap->slot, .old_generation = swap->other.generation});
    }
    Stretch bytes = bytes_of(column, swap);
    for (uint32_t row = 0, slot = swap->slot; row < swap->rows; row++, slot++, kept += column->values.size) {
        Edit edit = {column,
                     slot,
                     0,
                     bytes,
                     kept,
                     value_at(column, slot) + bytes.first,
                     other_side_has(swap, row),
                     test_bit(column->head.present, slot)};
        visitor.visit(visitor.context, &edit);
    }
}

static void visit_ids(Store *store, const Column *column, const Swap *swap, const char *kept, IdVisitor *visit) {
    for (uint32_t row = 0; column->type->values && row < swap->rows; row++, kept += column->values.size) {
        if (other_side_has(swap, row)) ens_visit_ids(column->type, kept, bytes_of(column, swap), visit, &store->pool);
    }
}

/* Whether the swap only changes the value of one component, which nothing else follows. */
HOT_INLINE bool is_plain_edit(const Column *column, const Swap *swap) {
    return swap->kind == SWAP_ROWS && swap->rows == 1 && swap->other.present && column->head.edit_limit &&
           column->values.size && test_bit(column->head.present, swap->slot);
}

static NEVER_INLINE void exchange_any(Store *store, Column *column, Swap *swap, char *kept, bool for_good) {
    if (for_good) visit_ids(store, column, swap, kept, ens_unkeep_id);
    exchange(column, swap, kept);
    for (uint32_t row = 0; column->derived && row < swap->rows; row++) mark_stale(column, swap->slot + row);
    if (!for_good) return;
    visit_ids(store, column, swap, kept, ens_keep_id);
    if (column == column->space->alive) refresh_free(column->space, swap->slot);
    if (swap->rows) ens_note_overwritten(column, (Stretch){swap->slot, swap->slot + swap->rows});
}

HOT_INLINE void exchange_all(Store *store, Swap *swap, const Swap *end, uint64_t *kept, EditVisitor visitor,
                             bool for_good, bool back) {
    for (Column *columns = store->columns; swap != end; swap += !back) {
        swap -= back;
        Column *column = &columns[swap->column];
        bool is_plain = is_plain_edit(column, swap);
        size_t size = LIKELY(is_plain) ? column->values.size : swap_size(column, swap);
        if (back) kept -= (size + 7) / 8;
        if (LIKELY(is_plain)) {
            exchange_bytes(small_value_at(column, swap->slot), (char *)kept, size);
        } else {
            exchange_any(store, column, swap, (char *)kept, for_good);
        }
        if (visitor.visit) show(column, swap, (const char *)kept, visitor);
        if (!back) kept += (size + 7) / 8;
    }
}

static void exchange_between(Store *store, Swaps *swaps, Place from, Place to, EditVisitor visitor, bool for_good) {
    if (from.swap == to.swap) return;
    Swap *first = swaps->list.items + from.swap, *end = swaps->list.items + to.swap;
    if (to.swap < from.swap) {
        exchange_all(store, first, end, swaps->words.items + from.word, visitor, for_good, true);
    } else {
        exchange_all(store, first, end, swaps->words.items + from.word, visitor, for_good, false);
    }
}

void ens_exchange(Store *store, Swaps *swaps, Place from, Place to, EditVisitor visitor) {
    exchange_between(store, swaps, from, to, visitor, false);
}

/* Pages stay for the world's life, but a large value gives up its box when it goes. */
bool ens_reserve_for_swaps(Store *store, const Swaps *swaps, Place from, Place to) {
    for (uint32_t i = MIN(from.swap, to.swap); store->has_large && i < MAX(from.swap, to.swap); i++) {
        const Swap *swap = &swaps->list.items[i];
        if (!reserve_slot(store, &store->columns[swap->column], swap->slot)) return false;
    }
    return true;
}

void ens_apply_swaps(Store *store, Swaps *swaps, Place from, Place to, EditVisitor visitor) {
    exchange_between(store, swaps, from, to, visitor, true);
    for (uint32_t i = MIN(from.swap, to.swap); store->has_large && i < MAX(from.swap, to.swap); i++)
        ens_column_free_box(&store->columns[swaps->list.items[i].column], swaps->list.items[i].slot);
}

void ens_visit_swapped_ids(Store *store, const Swaps *swaps, Place first, Place end, IdVisitor *visit) {
    for (Place at = first; at.swap < end.swap; at.swap++) {
        const Swap *swap = &swaps->list.items[at.swap];
        const Column *column = &store->columns[swap->column];
        visit_ids(store, column, swap, (const char *)(swaps->words.items + at.word), visit);
        at.word += swap_words(column, swap);
    }
}

void ens_remove_swaps(Swaps *swaps, Place first, Place end) {
    if (first.swap == end.swap) return;
    memmove(swaps->list.items + first.swap, swaps->list.items + end.swap,
            (swaps->list.count - end.swap) * sizeof(Swap));
    memmove(swaps->words.items + first.word, swaps->words.items + end.word,
            (swaps->words.count - end.word) * sizeof(uint64_t));
    swaps->list.count -= end.swap - first.swap;
    swaps->words.count -= end.word - first.word;
}
