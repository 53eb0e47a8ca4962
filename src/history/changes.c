/* Changes as portable bytes. */
#include "history/recording.h"
#include "store/overwrite.h"

static void put_heading(const Writer *out, const Edit *edit, unsigned kind) {
    put_number(out, edit->column->head.number);
    put_number(out, edit->slot);
    put_number(out, kind);
}

static bool element_changed(const Edit *edit, const ens_field_desc *field, uint32_t element) {
    size_t at = field->offset + (size_t)element * kind_size(field->kind) - edit->bytes.first;
    return element_bits(field->kind, edit->before + at) != element_bits(field->kind, edit->after + at);
}

static void put_sets(Encoder *encoder, const Edit *edit) {
    const Type *type = edit->column->type;
    for (uint32_t i = 0; i < type->desc.field_count; i++) {
        const ens_field_desc *field = &type->desc.fields[i];
        Stretch all = elements_within(field, edit->bytes);
        for (uint32_t first = all.first, end; first < all.end; first = end + 1) {
            for (end = first; end < all.end && element_changed(edit, field, end);) end++;
            if (end == first) continue;
            put_heading(&encoder->out, edit, CHANGE_SET);
            put_number(&encoder->out, i);
            if (field->count) put_number(&encoder->out, first), put_number(&encoder->out, end - first);
            size_t at = field->offset + (size_t)first * kind_size(field->kind) - edit->bytes.first;
            ens_put_elements(encoder, type, field, edit->after + at, end - first);
        }
    }
}

static bool is_haunted(const Column *column, uint32_t slot) {
    return column == column->space->alive ? !test_bit(column->space->free, slot) : is_ghost(column, slot);
}

void ens_put_change(void *context, const Edit *edit) {
    ChangeWriter *writer = context;
    Encoder *encoder = &writer->encoder;
    const Column *column = edit->column;
    if (column->type->is_cache) return;
    if (!edit->after) {
        put_heading(&encoder->out, edit, CHANGE_GENERATION);
        put_number(&encoder->out, column->space->slots[edit->slot].generation);
    } else if (edit->had && edit->has) {
        put_sets(encoder, edit);
    } else if (edit->has || writer->keeps_removed) {
        put_heading(&encoder->out, edit,
                    edit->has                        ? CHANGE_ADD
                    : is_haunted(column, edit->slot) ? CHANGE_REMOVE_GHOST
                                                     : CHANGE_REMOVE_SHOWN);
        ens_put_rows(encoder, column->type, edit->after, 1);
    } else if (edit->had) {
        put_heading(&encoder->out, edit, CHANGE_REMOVE);
    }
}

/* The value, ready for a write to these elements of a field of today's; or NULL. */
static char *open_elements(Store *store, Column *column, uint32_t slot, const ens_field_desc *field, Stretch elements) {
    uint32_t size = kind_size(field->kind), end = MIN(elements.end, element_count(field));
    if (!column->values.boxed || elements.first >= end) return write_value(store, column, slot);
    bool touched =
        ens_touch_range(store, column, slot, field->offset + elements.first * size, (end - elements.first) * size);
    return touched ? value_at(column, slot) : NULL;
}

static void get_set(Decoder *decoder, const SavedType *type, Column *column, uint32_t slot) {
    Reader *in = &decoder->in;
    uint32_t position = get_below(in, type->field_count);
    if (column && !is_present(column, slot)) ens_malformed(in, "it writes to a component that is not there");
    if (has_failed(in)) return;
    SavedField *field = &type->fields[position];
    Stretch elements = {0, 1};
    if (field->desc.count) {
        elements.first = get_below(in, field->desc.count);
        elements.end = elements.first + get_below(in, field->desc.count - elements.first + 1);
    }
    char *value = column && field->place ? open_elements(decoder->store, column, slot, field->place, elements) : NULL;
    ens_get_elements(decoder, type, field, elements, value);
}

static void get_change(Decoder *decoder, Pairs *ghosts) {
    Store *store = decoder->store;
    Reader *in = &decoder->in;
    const SavedType *type = get_type(decoder);
    Column *column =
        type->place && (type->place->desc.size || !is_event(type->place)) ? &store->columns[type->place->number] : NULL;
    uint32_t slot = get_below(in, decoder->slot_limit), kind = get_below(in, CHANGE_REMOVE_GHOST + 1);
    if (!kind || (kind == CHANGE_GENERATION && (!column || column != column->space->alive)))
        ens_malformed(in, "a change is of no known kind");
    if (has_failed(in)) return;
    if (kind == CHANGE_SET) {
        get_set(decoder, type, column, slot);
    } else if (column && kind == CHANGE_GENERATION) {
        ens_overwrite_generation(store, column->space, slot, get_below(in, ENS_MAX_REUSE + 1));
    } else {
        char *value = column ? ens_overwrite(store, column, slot, kind == CHANGE_ADD) : NULL;
        if (kind != CHANGE_REMOVE) ens_get_rows(decoder, type, value, 1);
        if (kind == CHANGE_REMOVE_GHOST && value && ghosts)
            push_pair(&store->memory, ghosts, write_key(column->head.number, slot), 0);
    }
}

void ens_get_changes(Decoder *decoder, Pairs *ghosts) {
    while (has_more(&decoder->in)) get_change(decoder, ghosts);
}
