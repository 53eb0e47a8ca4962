/* Images: whole copies of what is lent in bulk, which shrink to patches of what changed when the loan ends. */
#include "store/journal.h"

/* A run this short is cheaper to journal row by row. */
enum { SHORT_RUN = 4 };

static size_t stretch_start(const Patch *patch, Stretch stretch) {
    return patch->start + (size_t)stretch.first * patch->unit;
}

static size_t stretch_size(const Patch *patch, Stretch stretch) {
    return MIN(patch->start + (size_t)stretch.end * patch->unit, patch->end) - stretch_start(patch, stretch);
}

void ens_patch_apply(Patch *patch, char *to) {
    const char *from = patch_bytes(patch);
    for (Stretch stretch = {0}; next_stretch(patch->mask, patch->words, &stretch);) {
        size_t size = stretch_size(patch, stretch);
        copy_bytes(to + stretch_start(patch, stretch), from, size);
        from += size;
    }
}

/* The spare word keeps the last value readable by words. */
static size_t patch_size(const Patch *shape, size_t bytes) {
    return sizeof(Patch) + (shape->words + 1) * sizeof(uint64_t) + bytes;
}

/* `source` holds the bytes from `skipped` on. */
static void fill_patch(Patch *patch, const Patch *shape, const uint64_t *mask, const char *source, size_t skipped) {
    *patch = *shape;
    memcpy(patch->mask, mask, shape->words * sizeof *mask);
    char *to = patch_bytes(patch);
    for (Stretch stretch = {0}; next_stretch(mask, shape->words, &stretch);) {
        size_t size = stretch_size(patch, stretch);
        copy_bytes(to, source + (stretch_start(patch, stretch) - skipped), size);
        to += size;
    }
}

static Patch *keep_patch(Store *store, const Patch *shape, const uint64_t *mask, const char *source, size_t skipped) {
    size_t units = 0;
    for (uint32_t i = 0; i < shape->words; i++) units += mask[i] ? count_bits(mask[i]) : 0;
    Patch trimmed = *shape;
    if (!units) trimmed.words = 0;
    Patch *patch = arena_take(&store->memory, &store->journal.values, patch_size(&trimmed, units * shape->unit));
    if (patch) fill_patch(patch, &trimmed, mask, source, skipped);
    return patch;
}

static Patch shape_of_rows(const Column *column, uint32_t words) {
    return (Patch){0, words * 64 * column->values.size, column->values.size, words};
}

/* At most PAGE units, so that one mask serves runs and large values alike. */
static Patch shape_of_value(const Column *column) {
    uint32_t size = column->values.size, unit = (uint32_t)round_up(size / PAGE + 1, LINE);
    return (Patch){0, size, unit, (uint32_t)(round_up(size, (size_t)unit * 64) / unit / 64)};
}

static void set_touched(Column *column, uint32_t first, const Patch *patch) {
    for (uint32_t i = 0; i < patch->words; i++) column->touched[first / 64 + i] |= patch->mask[i];
}

bool ens_record_rows(Store *store, Column *column, uint32_t first, const uint64_t *mask, uint32_t words,
                     const char *rows) {
    Patch shape = shape_of_rows(column, words), *patch = keep_patch(store, &shape, mask, rows, 0);
    if (!patch || !add_record(store, column, first, WAS_ROWS, patch, 0)) return false;
    store->journal.records.items[store->journal.records.count - 1].flags = SETS_TOUCHED;
    set_touched(column, first, patch);
    return true;
}

/* Copies the units from `first` up to `end`. `source` is where unit 0 is. */
static Image *open_image(Store *store, Column *column, uint32_t slot, const Patch *shape, Stretch units,
                         const char *source) {
    Journal *journal = &store->journal;
    if (journal->open_images == journal->images.count) {
        Image *spare = array_push(&store->memory, &journal->images);
        if (!spare) return NULL;
        *spare = (Image){0};
    }
    Image *image = &journal->images.items[journal->open_images];
    size_t size = patch_size(shape, stretch_size(shape, units));
    if (image->capacity < size) {
        Patch *larger = ens_resize(&store->memory, image->patch, image->capacity, size);
        if (!larger) return NULL;
        image->patch = larger;
        image->capacity = size;
    }
    bool large = column->values.boxed;
    if (!add_record(store, column, slot, large ? WAS_RANGES : WAS_ROWS, image->patch, large ? SETS_TOUCHED : 0))
        return NULL;

    uint64_t mask[PAGE_WORDS];
    for (uint32_t i = 0; i < shape->words; i++) mask[i] = bits_between(i, units.first, units.end);
    fill_patch(image->patch, shape, mask, source, 0);
    image->record = journal->records.count - 1;
    image->ticket = 0;
    image->opened = store->tickets;
    image->keeps_all = false;
    journal->open_images++;
    journal->lending = true;
    return image;
}

bool ens_open_value_image(Store *store, Column *column, uint32_t slot, const char *value) {
    Patch shape = shape_of_value(column);
    Stretch all = {0, (shape.end + shape.unit - 1) / shape.unit};
    return open_image(store, column, slot, &shape, all, value) != NULL;
}

/* A later record of the same value starts from a state in between, which only the whole image can undo. */
void ens_keep_whole_image(Store *store, const Column *column, uint32_t slot) {
    for (uint32_t i = 0; i < store->journal.open_images; i++) {
        Image *image = &store->journal.images.items[i];
        const Record *record = &store->journal.records.items[image->record];
        image->keeps_all |= record->column == column->number && record->slot == slot;
    }
}

static bool touch_each(Store *store, Column *column, uint32_t first, uint32_t length) {
    for (uint32_t slot = first; slot < first + length; slot++) {
        if (test_bit(column->head.present, slot) && !touch(store, column, slot, value_at(column, slot))) return false;
    }
    return true;
}

bool ens_touch_run(Store *store, Column *column, uint32_t first, uint32_t length, uint64_t ticket) {
    store->journal.dirty = true;
    if (column->derived && !ens_lend(store, column, first, length, ticket)) return false;
    if (!is_journaled(store, column) || !column->values.size) return true;
    if (store->journal.forced) return touch_each(store, column, first, length);
    if (column->type->scanned) return true;
    if (length <= SHORT_RUN || column->shadow) return touch_each(store, column, first, length);

    uint32_t base = first / 64 * 64, words = (first + length - base + 63) / 64;
    Stretch rows = {first - base, first + length - base};
    uint64_t owned[PAGE_WORDS], any = 0;
    for (uint32_t i = 0; i < words; i++) {
        owned[i] = column->head.present[base / 64 + i] & ~column->touched[base / 64 + i] &
                   bits_between(i, rows.first, rows.end);
        any |= owned[i];
    }
    if (!any) return true;
    Patch shape = shape_of_rows(column, words);
    Image *image = open_image(store, column, base, &shape, rows, value_at(column, base));
    if (!image) return false;
    image->ticket = ticket;
    memcpy(image->owned, owned, words * sizeof *owned);
    return true;
}

/* A row that looks unchanged must still be kept if a later record has it, since that one starts from a value in
 * between. Such a record has either set the touched bit, or is an image that is still open. */
static void keep_rows(const Store *store, uint32_t position, const Column *column, uint64_t *kept) {
    const Journal *journal = &store->journal;
    const Image *image = &journal->images.items[position];
    const Record *record = &journal->records.items[image->record];
    bool overlapped = false;
    for (uint32_t i = position + 1; i < journal->open_images; i++) {
        const Record *later = &journal->records.items[journal->images.items[i].record];
        overlapped |= later->column == record->column && page_start(later->slot) == page_start(record->slot);
    }
    for (uint32_t i = 0; i < image->patch->words; i++) {
        kept[i] = image->owned[i] & (overlapped ? UINT64_MAX : kept[i] | column->touched[record->slot / 64 + i]);
    }
}

static bool close_image(Store *store, uint32_t position) {
    Journal *journal = &store->journal;
    Image *image = &journal->images.items[position];
    Record *record = &journal->records.items[image->record];
    Column *column = &store->columns[record->column];
    Patch *whole = image->patch;
    Stretch units = {0};
    next_stretch(whole->mask, whole->words, &units);
    size_t skipped = stretch_start(whole, units);

    uint64_t kept[PAGE_WORDS] = {0};
    ens_mark_differences(store->kernel, patch_bytes(whole), value_at(column, record->slot) + skipped,
                         stretch_size(whole, units), whole->unit, kept, units.first);
    if (record->kind == WAS_ROWS) keep_rows(store, position, column, kept);
    Patch *patch = keep_patch(store, whole, image->keeps_all ? whole->mask : kept, patch_bytes(whole), skipped);
    if (!patch) return false;
    record->before = patch;
    record->flags |= SETS_TOUCHED;
    if (record->kind == WAS_ROWS) set_touched(column, record->slot, patch);

    /* The open images stay in order, and this one's buffer becomes the first spare. */
    if (position + 1 < journal->open_images) {
        Image spare = *image;
        memmove(image, image + 1, (journal->open_images - position - 1) * sizeof *image);
        journal->images.items[journal->open_images - 1] = spare;
    }
    journal->open_images--;
    return true;
}

bool ens_close_images(Store *store) {
    while (store->journal.open_images) {
        if (!close_image(store, store->journal.open_images - 1)) return false;
    }
    return true;
}

/* An image that cannot be closed now stays open, and is closed at the next cut. So does one inside a step, whose end
 * could take the patch's memory back. */
void ens_end_run(Store *store, uint64_t ticket) {
    Journal *journal = &store->journal;
    if (!journal->lending) return;
    for (uint32_t i = journal->open_images; !journal->forced && i-- > 0 && journal->images.items[i].opened >= ticket;) {
        if (journal->images.items[i].ticket == ticket) close_image(store, i);
    }
    for (uint32_t i = 0; i < store->with_derived.count; i++) ens_end_column_loans(store->with_derived.items[i], ticket);
}
