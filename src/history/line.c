#include "history/line.h"

#include "schema/parcels.h"

#include <stdio.h>

static bool is_full(const Line *line) { return line->used >= line->size; }

void ens_add_words(Line *line, const char *format, ...) {
    if (is_full(line)) return;
    va_list arguments;
    va_start(arguments, format);
    line->used += (size_t)vsnprintf(line->text + line->used, line->size - line->used, format, arguments);
    va_end(arguments);
}

static void add_item(Line *line, const Store *store, ens_field_kind kind, const Labels *labels, const char *item) {
    uint64_t bits = element_bits(kind, item);
    const Interned *text = kind == ENS_FIELD_TEXT ? ens_pool_find(&store->pool, bits) : NULL;
    if (labels && bits < labels->count) {
        ens_add_words(line, "%s", *labels->names[bits] ? labels->names[bits] : "none");
    } else if (kind == ENS_FIELD_TEXT) {
        ens_add_words(line, "\"%.*s\"", text ? (int)MIN(text->size, line->size) : 0, text ? text->bytes : "");
    } else if (kind == ENS_FIELD_BOOL) {
        ens_add_words(line, "%s", bits ? "true" : "false");
    } else if (is_float(kind)) {
        ens_add_words(line, "%.*g", kind == ENS_FIELD_FLOAT ? 9 : 17, ens_number_value(kind, item));
    } else if (is_signed(kind)) {
        ens_add_words(line, "%lld", (long long)widened(kind, bits));
    } else if (kind < ENS_FIELD_ENTITY) {
        ens_add_words(line, "%llu", (unsigned long long)bits);
    } else if (bits) {
        ens_add_words(line, HANDLE_FORMAT, HANDLE_PARTS(bits));
    } else {
        ens_add_words(line, "none");
    }
}

void ens_add_element(Line *line, const Store *store, const Type *type, const ens_field_desc *field,
                     const char *element) {
    const Labels *labels = form_of(type, field)->labels;
    if (field->kind != ENS_FIELD_LIST) {
        add_item(line, store, field->kind, labels, element);
        return;
    }
    const Interned *list = ens_pool_find(&store->pool, load_word(element));
    size_t size = list && list->kind == field->item_kind ? list->size : 0;
    const char *separator = "";
    ens_add_words(line, "[");
    for (size_t at = 0; at < size && list->kind != PARCELS && !is_full(line);
         at += kind_size(field->item_kind), separator = ", ") {
        ens_add_words(line, "%s", separator);
        add_item(line, store, field->item_kind, labels, list->bytes + at);
    }
    for (Parcels at = parcels_in(&store->pool, list); !is_full(line) && next_parcel(&at); separator = ", ")
        ens_add_words(line, "%s%s", separator, at.type->desc.name);
    ens_add_words(line, "]");
}

const char *ens_format_value(const ens_world *world, ens_type handle, const void *value, char *out, size_t size) {
    Store *store = store_of(world);
    if (!out || size < sizeof "...")
        return REPORT(store, ENS_ERROR_INVALID, "ens_format_value needs room for 4 bytes or more"), "";
    const Type *type = ens_need_type(store->book, &store->reporter, handle);
    Line line = {out, size, 0};
    ens_add_words(&line, "%s", type ? type->desc.name : "");
    for (uint32_t i = 0; type && value && i < type->desc.field_count; i++) {
        const ens_field_desc *field = &type->desc.fields[i];
        ens_add_words(&line, "%s%s = %s", i ? ", " : "{", field->name, field->count ? "{" : "");
        for (size_t k = 0; k < element_count(field) && !is_full(&line); k++) {
            if (k) ens_add_words(&line, ", ");
            ens_add_element(&line, store, type, field,
                            (const char *)value + field->offset + k * kind_size(field->kind));
        }
        ens_add_words(&line, "%s%s", field->count ? "}" : "", i + 1 == type->desc.field_count ? "}" : "");
    }
    ens_finish_line(out, size, is_full(&line));
    return out;
}
