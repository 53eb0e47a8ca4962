/* Shadows: a second copy of a column, which finds the writes that nobody announced. */
#include "store/journal.h"

ens_status ens_audit_value(Store *store, Column *column, uint32_t slot) {
    const Type *type = column->type;
    if (type->scanned) return ENS_OK;
    const ens_field_desc *field =
        ens_differing_field(type, type->all.fields, value_at(column, slot), cell_at(column->shadow, slot));
    if (!field) return ENS_OK;
    return REPORT(store, ENS_ERROR_EXPIRED_POINTER,
                  "%s.%s of entity " HANDLE_FORMAT " was written through an expired pointer", type->desc.name,
                  field->name, HANDLE_PARTS(entity_at(store, slot).id));
}

/* Slots whose values are one array: a page, a singleton, or one large value. */
typedef struct Span {
    uint32_t first, end;
    uint32_t words;
    uint64_t
        differing[PAGE_WORDS]; /* its present rows that differ from their shadows, from the word that has `first` */
} Span;

/* Steps to the next span with a difference. Start with a zeroed one. */
static bool next_span(const Store *store, Column *column, Span *span) {
    const Cells *values = &column->values;
    while (column->head.count) {
        uint32_t slot = find_bit(column->head.present, column->head.limit / 64, span->end, 0);
        if (slot == column->head.limit) break;
        bool alone = values->boxed || values->single;
        *span = (Span){.first = alone ? slot : page_start(slot), .end = alone ? slot + 1 : page_end(slot)};
        uint32_t length = span->end - span->first;
        span->words = (length + 63) / 64;
        ens_mark_differences(&store->kernel, cell_at(values, span->first), cell_at(column->shadow, span->first),
                             (size_t)length * values->size, values->size, span->differing, span->first % 64);
        uint64_t any = 0;
        for (uint32_t i = 0; i < span->words; i++)
            any |= span->differing[i] &= column->head.present[span->first / 64 + i];
        if (any) return true;
    }
    return false;
}

bool ens_differs_from_shadow(const Store *store, Column *column) { return next_span(store, column, &(Span){0}); }

static void copy_differing(Column *column, const Span *span, const Cells *to, const Cells *from) {
    for (uint32_t i = 0; i < span->words; i++) {
        for (uint64_t rows = span->differing[i]; rows;) {
            uint32_t slot = (span->first / 64 + i) * 64 + take_bit(&rows);
            copy_bytes(cell_at(to, slot), cell_at(from, slot), to->size);
            if (column->derived) mark_stale(column, slot);
        }
    }
}

static ens_status record_span(Store *store, Column *column, const Span *span) {
    uint64_t unannounced[PAGE_WORDS], any = 0;
    ens_status status = ENS_OK;
    for (uint32_t i = 0; i < span->words; i++) {
        uint32_t word = span->first / 64 + i;
        any |= unannounced[i] = span->differing[i] & ~column->head.touched[word];
        for (uint64_t rows = unannounced[i]; rows && !status && !column->type->scanned;) {
            status = ens_audit_value(store, column, word * 64 + take_bit(&rows));
        }
    }
    if (!any) return ENS_OK;
    const char *before = cell_at(column->shadow, span->first);
    note_write(store, column);
    store->journal.has_boxes |= column->values.boxed;
    bool recorded = column->values.boxed
                        ? ens_open_value_image(store, column, span->first, before) && ens_close_images(store)
                        : ens_record_rows(store, column, span->first, unannounced, span->words, before);
    return recorded ? status : ENS_ERROR_MEMORY;
}

ens_status ens_scan_shadow(Store *store, Column *column) {
    ens_status status = ENS_OK;
    for (Span span = {0}; next_span(store, column, &span);) {
        ens_status recorded = record_span(store, column, &span);
        if (recorded == ENS_ERROR_MEMORY) return recorded;
        if (recorded) status = recorded;
        copy_differing(column, &span, column->shadow, &column->values);
    }
    return status;
}

void ens_restore_shadow(Store *store, Column *column) {
    for (Span span = {0}; next_span(store, column, &span);)
        copy_differing(column, &span, &column->values, column->shadow);
}
