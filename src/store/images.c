/* Images: whole copies of what is lent in bulk, which shrink to patches of what changed when the loan ends. */
#include "store/journal.h"

/* A run this short is cheaper to journal row by row. */
enum { SHORT_RUN = 4, FEW_IN_A_WORD = 4 };

/* Copies the patch's units between its own packed bytes and `spread`, which holds the bytes from `skipped` on. */
HOT_INLINE void copy_units(const Patch *patch, char *spread, size_t skipped, bool to_patch) {
    Shape shape = patch->shape;
    char *packed = patch_bytes(patch);
    for (uint64_t words = words_in_use(patch->mask, shape.words); words;) {
        uint32_t i = take_bit(&words);
        uint64_t bits = patch->mask[i];
        do {
            uint64_t after = bits + (bits & (0 - bits));
            Stretch units = {i * 64 + lowest_bit(bits), i * 64 + (after ? lowest_bit(after) : 64)};
            char *place = spread + (unit_start(shape, units.first) - skipped);
            size_t size = stretch_size(shape, units);
            copy_bytes(to_patch ? packed : place, to_patch ? place : packed, size);
            packed += size;
            bits &= after;
        } while (bits);
    }
}

void ens_patch_apply(const Patch *patch, char *to) { copy_units(patch, to, 0, false); }

/* The spare word keeps the last value readable by words. */
static size_t patch_size(Shape shape, size_t bytes) {
    return sizeof(Patch) + (shape.words + 1) * sizeof(uint64_t) + bytes;
}

static Patch *keep_patch(Store *store, Shape shape, const uint64_t *mask, const char *source, size_t skipped) {
    size_t units = 0;
    for (uint64_t words = words_in_use(mask, shape.words); words;) units += count_bits(mask[take_bit(&words)]);
    if (!units) shape.words = 0;
    Patch *patch = arena_take(&store->memory, &store->journal.values, patch_size(shape, units * shape.unit));
    if (!patch) return NULL;
    patch->shape = shape;
    memcpy(patch->mask, mask, shape.words * sizeof *mask);
    copy_units(patch, (char *)source, skipped, true);
    return patch;
}

static Shape shape_of_rows(const Column *column, uint32_t words) {
    return (Shape){0, words * 64 * column->values.size, column->values.size, words};
}

/* At most PAGE units, so that one mask serves runs and large values alike. No unit splits an element. */
static Shape shape_of_value(const Column *column) {
    uint32_t size = column->values.size,
             unit = (uint32_t)round_up(column->type->is_misaligned ? size : size / PAGE + 1, LINE);
    return (Shape){0, size, unit, (uint32_t)(round_up(size, (size_t)unit * 64) / unit / 64)};
}

static void set_touched(Column *column, uint32_t first, const Patch *patch) {
    uint64_t *restrict touched = column->head.touched + first / 64;
    for (uint32_t i = 0, words = patch->shape.words; i < words; i++) touched[i] |= patch->mask[i];
}

bool ens_record_rows(Store *store, Column *column, uint32_t first, const uint64_t *mask, uint32_t words,
                     const char *rows) {
    Patch *patch = keep_patch(store, shape_of_rows(column, words), mask, rows, 0);
    if (!patch || !ens_add_record(store, column, first, WAS_ROWS, patch, 0)) return false;
    store->journal.records.items[store->journal.records.count - 1].flags = SETS_TOUCHED;
    set_touched(column, first, patch);
    return true;
}

/* Copies the units from `first` up to `end`. `source` is where unit 0 is. */
static Image *open_image(Store *store, Column *column, uint32_t slot, Shape shape, Stretch units, const char *source) {
    Journal *journal = &store->journal;
    if (store->open_images == store->images.count) {
        Image *spare = array_push(&store->memory, &store->images);
        if (!spare) return NULL;
        *spare = (Image){0};
    }
    Image *image = &store->images.items[store->open_images];
    size_t size = patch_size(shape, stretch_size(shape, units)) + LINE;
    if (image->buffer.size < size) {
        void *larger = ens_resize(&store->memory, image->buffer.start, image->buffer.size, size);
        if (!larger) return NULL;
        image->buffer = (Block){larger, size};
    }

    /* The copy starts on a cache line, as a page does, so that no vector load spans two. */
    uintptr_t bytes = (uintptr_t)image->buffer.start + sizeof(Patch) + shape.words * sizeof(uint64_t);
    image->patch = (Patch *)(void *)((char *)image->buffer.start + (0 - bytes) % LINE);
    bool large = column->values.boxed;
    if (!ens_add_record(store, column, slot, large ? WAS_RANGES : WAS_ROWS, image->patch, large ? SETS_TOUCHED : 0))
        return NULL;

    Patch *patch = image->patch;
    patch->shape = shape;
    fill_bits(patch->mask, shape.words, units);
    memcpy(patch_bytes(patch), source + unit_start(shape, units.first), stretch_size(shape, units));
    image->units = units;
    image->record = journal->records.count - 1;
    image->ticket = 0;
    image->opened = store->tickets;
    store->open_images++;
    journal->lending = true;
    return image;
}

bool ens_open_value_image(Store *store, Column *column, uint32_t slot, const char *value) {
    Shape shape = shape_of_value(column);
    Stretch all = {0, (shape.end + shape.unit - 1) / shape.unit};
    return open_image(store, column, slot, shape, all, value) != NULL;
}

static bool touch_each(Store *store, Column *column, uint32_t first, uint32_t length) {
    for (uint32_t slot = first; slot < first + length; slot++) {
        if (test_bit(column->head.present, slot) && !touch(store, column, slot, value_at(column, slot))) return false;
    }
    return true;
}

bool ens_touch_run(Store *store, Column *column, uint32_t first, uint32_t length, uint64_t ticket) {
    if (column->derived && !ens_lend(store, column, first, length, ticket)) return false;
    if (!is_journaled(store, column) || !column->values.size) return true;
    if (store->journal.forced) return touch_each(store, column, first, length);
    if (column->type->scanned) return true;
    if (length <= SHORT_RUN || column->shadow) return touch_each(store, column, first, length);

    uint32_t base = first / 64 * 64, words = (first + length - base + 63) / 64;
    Stretch rows = {first - base, first + length - base};
    uint64_t owned[PAGE_WORDS], any = 0;
    const uint64_t *present = column->head.present + base / 64, *touched = column->head.touched + base / 64;
    fill_bits(owned, words, rows);
    for (uint32_t i = 0; i < words; i++) any |= owned[i] &= present[i] & ~touched[i];
    if (!any) return true;
    if (!ens_reserve_records(store, 1 + words * FEW_IN_A_WORD)) return false;
    Image *image = open_image(store, column, base, shape_of_rows(column, words), rows, value_at(column, base));
    if (!image) return false;
    image->ticket = ticket;
    memcpy(image->owned, owned, words * sizeof *owned);
    return true;
}

/* A row that looks unchanged must still be kept if a later record has it, since that one starts from a value in
 * between. Such a record has either set the touched bit, or is an image that is still open. */
static void keep_rows(const Store *store, uint32_t position, const Column *column, uint64_t *restrict kept) {
    const Journal *journal = &store->journal;
    const Image *image = &store->images.items[position];
    const Record *record = &journal->records.items[image->record];
    bool overlapped = image->record < store->whole_before;
    for (uint32_t i = position + 1; i < store->open_images; i++) {
        const Record *later = &journal->records.items[store->images.items[i].record];
        overlapped |= later->column == record->column && page_start(later->slot) == page_start(record->slot);
    }
    const uint64_t *touched = column->head.touched + record->slot / 64;
    uint64_t all = overlapped ? UINT64_MAX : 0;
    for (uint32_t i = 0, words = image->patch->shape.words; i < words; i++)
        kept[i] = image->owned[i] & (kept[i] | touched[i] | all);
}

/* If a run's image is the last record and few of its rows changed, records of their own take its place, since those are
 * quicker to make and to read than a patch. Returns whether they did. */
static bool split_image(Store *store, const Image *image, Column *column, const uint64_t *changed) {
    Journal *journal = &store->journal;
    const Patch *whole = image->patch;
    size_t size = whole->shape.unit, most = (size_t)whole->shape.words * FEW_IN_A_WORD;
    if (size > ENS_RECORD_ROOM_ || image->record + 1 != journal->records.count || image->record < store->whole_before ||
        journal->records.capacity - journal->records.count < most) {
        return false;
    }
    Record *open = &journal->records.items[image->record], *first = open + 1, *next = first;
    for (uint64_t words = words_in_use(changed, whole->shape.words); words;) {
        uint32_t i = take_bit(&words);
        for (uint64_t rows = changed[i] & image->owned[i]; rows; next++) {
            if (next == first + most) return false;
            uint32_t row = i * 64 + take_bit(&rows);
            next->slot = open->slot + row;
            next->column = column->head.number;
            next->kind = WAS_VALUE;
            next->flags = SETS_TOUCHED;
            copy_bytes(next->before.inside, patch_bytes(whole) + (row - image->units.first) * size, size);
        }
    }
    for (const Record *record = first; record < next; record++) set_bit(column->head.touched, record->slot);
    memmove(open, first, (size_t)(next - first) * sizeof *open);
    journal->records.count = image->record + (uint32_t)(next - first);
    return true;
}

static bool shrink_image(Store *store, uint32_t position, Column *column, uint64_t *kept) {
    const Image *image = &store->images.items[position];
    Record *record = &store->journal.records.items[image->record];
    const Patch *whole = image->patch;
    if (record->kind == WAS_ROWS) keep_rows(store, position, column, kept);

    /* A value that is gone has nothing for a patch to apply to, once it is added again. */
    bool keeps_all =
        record->kind == WAS_RANGES && (image->record < store->whole_before || !is_present(column, record->slot));
    Patch *patch = keep_patch(store, whole->shape, keeps_all ? whole->mask : kept, patch_bytes(whole),
                              unit_start(whole->shape, image->units.first));
    if (!patch) return false;
    record->before.outside = patch;
    record->flags |= SETS_TOUCHED;
    if (record->kind == WAS_ROWS) set_touched(column, record->slot, patch);
    return true;
}

/* Keeping a row that has not changed does no harm, and a sweep that changed every row looked at here is likely to have
 * changed the rest. */
static bool seems_all_changed(const Image *image, const char *rows) {
    enum { SAMPLES = 12 };
    uint32_t count = image->units.end - image->units.first;
    size_t size = image->patch->shape.unit;
    for (uint64_t i = 1; i <= SAMPLES; i++) {
        size_t at = (size_t)((uint64_t)(uint32_t)(i * 0x9E3779B9) * count >> 32) * size;
        if (memcmp(patch_bytes(image->patch) + at, rows + at, size) == 0) return false;
    }
    return true;
}

static bool close_image(Store *store, uint32_t position) {
    Image *image = &store->images.items[position];
    const Record *record = &store->journal.records.items[image->record];
    Column *column = &store->columns[record->column];
    Shape shape = image->patch->shape;
    uint64_t changed[PAGE_WORDS];
    clear_page_words(changed);
    const char *now = value_at(column, record->slot) + unit_start(shape, image->units.first);
    if (record->kind == WAS_ROWS && seems_all_changed(image, now)) {
        fill_bits(changed, shape.words, image->units);
    } else {
        ens_mark_differences(&store->kernel, patch_bytes(image->patch), now, stretch_size(shape, image->units),
                             shape.unit, changed, image->units.first);
    }
    if (!split_image(store, image, column, changed) && !shrink_image(store, position, column, changed)) return false;

    /* The open images stay in order, and this one's buffer becomes the first spare. */
    if (position + 1 < store->open_images) {
        Image spare = *image;
        memmove(image, image + 1, (store->open_images - position - 1) * sizeof *image);
        store->images.items[store->open_images - 1] = spare;
    }
    store->open_images--;
    return true;
}

bool ens_close_images(Store *store) {
    while (store->open_images) {
        if (!close_image(store, store->open_images - 1)) return false;
    }
    return true;
}

/* An image that cannot be closed now stays open, and is closed at the next cut. So does one inside a step, whose end
 * could take the patch's memory back. */
void ens_end_run(Store *store, uint64_t ticket) {
    Journal *journal = &store->journal;
    if (!journal->lending) return;
    for (uint32_t i = store->open_images; !journal->forced && i-- > 0 && store->images.items[i].opened >= ticket;) {
        if (store->images.items[i].ticket == ticket) close_image(store, i);
    }
    ens_end_derived_loans(store, ticket);
}
