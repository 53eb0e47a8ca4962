/* Writing a save. */
#include "history/encoder.h"
#include "store/overwrite.h"

static void put_names(const Writer *out, const Labels *labels, uint32_t first) {
    put_number(out, labels->count - first);
    for (uint32_t i = first; i < labels->count; i++) ens_put_string(out, labels->names[i]);
}

static void put_type(const Writer *out, const Type *type) {
    ens_put_string(out, type->desc.name);
    put_number(out, type->desc.kind);
    put_number(out, type->space);
    put_number(out, type->desc.field_count);
    for (const ens_field_desc *field = type->desc.fields; field < type->desc.fields + type->desc.field_count; field++) {
        const Labels *labels = form_of(type, field)->labels;
        ens_put_string(out, field->name);
        put_number(out, field->kind);
        if (field->kind == ENS_FIELD_LIST) put_number(out, field->item_kind);
        put_number(out, field->count);
        put_number(out, labels ? labels->table : NO_LABELS);
        if (!labels || labels->table != ENUM_LABELS) continue;
        ens_put_string(out, field->enumeration->name);
        put_names(out, labels, 0);
    }
}

static void put_rule(const Writer *out, const Rule *rule) {
    put_number(out, rule->step);
    put_number(out, rule->type ? rule->type->number : 0);
    put_number(out, rule->phase);
    put_number(out, rule->bundle ? rule->bundle->label : 0);
    put_number(out, rule->desc.on);
    put_signed(out, rule->desc.priority);
    put_signed(out, rule->desc.period);
    ens_put_string(out, rule->desc.role);
    ens_put_string(out, rule->desc.field);
    Aspect aspect = rule->has_aspect ? rule->aspect : (Aspect){0};
    put_number(out, aspect.end);
    put_number(out, aspect.any_end);
    put_number(out, aspect.with_end);
    for (unsigned i = 0; i < aspect.end; i++) put_number(out, aspect.columns[i]);
}

void ens_put_preamble(const Writer *out, const char *magic) {
    ens_put_bytes(out, magic, MAGIC_SIZE);
    put_fixed(out, sizeof(uint32_t), FORMAT_VERSION);
}

void ens_put_description(const Writer *out, const ens_rulebook *book) {
    put_number(out, version_of(book));
    for (unsigned table = PREFAB_LABELS; table <= PHASE_LABELS; table++) put_names(out, &book->labels[table], 1);
    put_number(out, book->types.count);
    for (uint32_t i = 0; i < book->types.count; i++) put_type(out, book->types.items[i]);
    for (uint32_t i = 0; i < book->rules.count; i++) put_rule(out, book->rules.items[i]);
}

static void put_generations(const Writer *out, const Space *space) {
    uint32_t count = space->limit;
    while (count > 0 && !space->slots[count - 1].generation) count--;
    put_number(out, count);
    unsigned char *restrict room = put_room(out, count * sizeof(uint32_t));
    const ens_slot_ *slots = space->slots;
    for (size_t slot = 0; room && slot < count; slot++)
        store_little(room + slot * sizeof(uint32_t), sizeof(uint32_t), slots[slot].generation);
}

static void put_column(Encoder *encoder, Column *column) {
    for (Stretch run = {0}; !column->type->is_cache && !encoder->store->reporter.failure;) {
        uint32_t first = next_present(column, run.end);
        if (first == NOWHERE) break;
        uint32_t gap = first - run.end;
        run = (Stretch){first, find_bit(column->head.present, column->head.limit / 64, first, UINT64_MAX)};
        put_number(&encoder->out, run.end - run.first);
        put_number(&encoder->out, gap);
        for (uint32_t slot = first, end; column->values.size && slot < run.end; slot = end) {
            end = array_end(column, slot, run.end);
            ens_put_rows(encoder, column->type, value_at(column, slot), end - slot);
        }
    }
    put_number(&encoder->out, 0);
}

void ens_put_save(Store *store, ens_buffer *buffer) {
    Encoder encoder = make_encoder(store, buffer);
    const Writer *out = &encoder.out;
    size_t start = buffer->size;
    encoder.is_strict = true;
    ens_put_preamble(out, SAVE_MAGIC);
    size_t size_at = buffer->size;
    put_fixed(out, sizeof(uint64_t), 0);
    ens_put_description(out, store->book);
    for (int i = 0; i < SPACE_COUNT; i++) put_generations(out, &store->spaces[i]);
    for (uint32_t i = 0; i < store->book->types.count; i++) put_column(&encoder, &store->columns[i]);
    ens_reset_encoder(&encoder);
    if (store->reporter.failure) return;
    store_little(buffer->bytes + size_at, sizeof(uint64_t), buffer->size - start + sizeof(uint64_t));
    put_fixed(out, sizeof(uint64_t), ens_checksum(buffer->bytes + start, buffer->size - start, 0));
}

ens_status ens_save(ens_world *world, ens_buffer *buffer) {
    if (!buffer) return FAIL(world, ENS_ERROR_INVALID, "ens_save: the buffer is NULL");
    buffer->size = 0;
    ens_status status = is_host(world) ? flush_writes(world) : ens_refuse_non_host(world, __func__);
    if (status) return status;
    begin_catching(&world->store.reporter);
    ens_put_save(&world->store, buffer);
    status = end_catching(&world->store.reporter);
    if (status) buffer->size = 0;
    return status;
}
