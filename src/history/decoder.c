#include "history/decoder.h"

#include "schema/parcels.h"

#include <float.h>
#include <stdio.h>

/* Each field has its own copy of an enum, so one loss can come up several times. */
static bool is_news(const Decoder *decoder, const char *message) {
    const Memory *memory = decoder->legend->source;
    Legend *legend = decoder->legend;
    char *kept =
        names_find(&legend->told, message) ? NULL : ens_arena_copy(memory, &legend->memory, message, strlen(message));
    if (!kept || !ens_names_reserve(memory, &legend->told)) return false;
    ens_names_add(&legend->told, kept, kept);
    return true;
}

ENS_PRINTF_(3, 4) static COLD void lose(const Decoder *decoder, char name[UPGRADE_NAME], const char *format, ...) {
    char message[sizeof decoder->store->reporter.last.message];
    va_list arguments;
    va_start(arguments, format);
    ens_format_line(message, sizeof message, format, arguments);
    va_end(arguments);
    if (has_failed(&decoder->in)) return;
    if (decoder->desc->on_loss) {
        if (is_news(decoder, message)) decoder->desc->on_loss(message, decoder->desc->user);
    } else {
        ens_upgrade_name(decoder->store->book, decoder->legend->version, name);
        REPORT(decoder->store, ENS_ERROR_LOSS, "%s: declare a rename, or ens_drop(book, %u, \"%s\")", message,
               (unsigned)MAX(version_of(decoder->store->book), decoder->legend->version + 1), name);
    }
}

static COLD void lose_field(const Decoder *decoder, const SavedType *type, SavedField *field, const char *problem) {
    char name[UPGRADE_NAME];
    if (field->may_lose) return;
    field->may_lose = true;
    (void)snprintf(name, sizeof name, "%s.%s", type->name, field->desc.name);
    lose(decoder, name, "%s %s", name, problem);
}

uint32_t ens_place_label(Decoder *decoder, SavedLabels *labels, uint64_t label) {
    if (label >= labels->count) return ens_malformed(&decoder->in, "a number is out of range"), DROPPED;
    if (UNLIKELY(labels->places[label] == NO_PLACE)) {
        char name[UPGRADE_NAME];
        ens_name_label(labels, (uint32_t)label, name);
        lose(decoder, name, "%s has no place in the rulebook", name);
        labels->places[label] = DROPPED;
    }
    return labels->places[label];
}

/* Removing one would change the handles of those that come after it. */
static COLD void note_orphan(Decoder *decoder) {
    decoder->has_orphans = true;
    if (!decoder->allows_orphans)
        REPORT(decoder->store, ENS_ERROR_VERSION, "it has timers, attachments or choices of what has been dropped");
}

/* Numbers. Each of these stores one only if the kind holds it exactly. */

static bool store_real(ens_field_kind kind, double real, char *element) {
    bool is_finite = real >= -DBL_MAX && real <= DBL_MAX;
    if (kind == ENS_FIELD_DOUBLE) return memcpy(element, &real, sizeof real), true;
    if (is_finite && (real < (double)-FLT_MAX || real > (double)FLT_MAX || (double)(float)real != real)) return false;
    return memcpy(element, &(float){(float)real}, sizeof(float)), true;
}

static bool store_integer(ens_field_kind kind, uint64_t bits, bool is_negative, char *element) {
    if (is_float(kind)) {
        uint64_t magnitude = is_negative ? 0 - bits : bits;
        if (magnitude && highest_bit(magnitude) - lowest_bit(magnitude) >= DBL_MANT_DIG) return false;
        return store_real(kind, is_negative ? -(double)magnitude : (double)magnitude, element);
    }
    uint64_t kept = bits & (kind == ENS_FIELD_BOOL ? 1 : sign_bit(kind) * 2 - 1);
    if (widened(kind, kept) != bits || is_negative != (is_signed(kind) && bits >> 63)) return false;
    store_bits(element, kind_size(kind), kept);
    return true;
}

static NEVER_INLINE bool convert(ens_field_kind from, uint64_t bits, ens_field_kind to, char *element) {
    if (!is_float(from))
        return store_integer(to, widened(from, bits), is_signed(from) && (bits & sign_bit(from)), element);
    char native[sizeof(double)];
    store_bits(native, kind_size(from), bits);
    double real = ens_number_value(from, native);
    if (is_float(to)) return store_real(to, real, element);
    if (real >= 0 && real < 0x1p64)
        return (double)(uint64_t)real == real && store_integer(to, (uint64_t)real, false, element);
    return real >= -0x1p63 && real < 0 && (double)(int64_t)real == real &&
           store_integer(to, (uint64_t)(int64_t)real, true, element);
}

/* Texts and lists. */

/* Returns the position among the known at which to note a new value. Otherwise it sets `id`, and returns NOWHERE. */
static uint32_t get_reference(Decoder *decoder, const SavedField *field, uint64_t *id) {
    uint32_t reference = get_below(&decoder->in, REPEATED_VALUE + decoder->known.count);
    *id = 0;
    if (reference >= REPEATED_VALUE) {
        const Known *known = &decoder->known.items[reference - REPEATED_VALUE];
        *id = known->field == field ? known->id : ens_malformed(&decoder->in, "a text or list is of another kind");
    }
    Known *added = reference == NEW_VALUE ? array_push(&decoder->store->memory, &decoder->known) : NULL;
    if (added) *added = (Known){0, field};
    return added ? decoder->known.count - 1 : NOWHERE;
}

static NEVER_INLINE uint64_t get_text(Decoder *decoder) {
    uint64_t id;
    uint32_t position = get_reference(decoder, NULL, &id);
    if (position == NOWHERE) return id;
    uint32_t size = get_below(&decoder->in, ENS_MAX_VALUE + 1);
    const unsigned char *bytes = get_bytes(&decoder->in, size);
    return decoder->known.items[position].id =
               bytes ? ens_pool_intern(&decoder->store->pool, TEXT_BYTES, bytes, size) : 0;
}

/* What came of reading one. */
typedef enum Item { ITEM_STORED, ITEM_ZERO /* and had nowhere to go */, ITEM_DROPPED, ITEM_LOST } Item;

/* `item` may be NULL. */
HOT_INLINE Item get_item(Decoder *decoder, const SavedField *field, char *item) {
    ens_field_kind kind = item_kind_of(&field->desc);
    uint64_t bits = kind == ENS_FIELD_TEXT ? get_text(decoder) : get_fixed(&decoder->in, kind_size(kind));
    if (kind == ENS_FIELD_BOOL && bits > 1) bits = ens_malformed(&decoder->in, "a bool is neither true nor false");
    if (UNLIKELY(!item)) return bits ? ITEM_LOST : ITEM_ZERO;
    ens_field_kind place = item_kind_of(field->place);
    if (field->labels) {
        bits = ens_place_label(decoder, field->labels, bits);
        if (bits == DROPPED) return ITEM_DROPPED;
    } else if (UNLIKELY(place != kind)) {
        return convert(kind, bits, place, item) ? ITEM_STORED : ITEM_LOST;
    }
    store_bits(item, kind_size(place), bits);
    return ITEM_STORED;
}

#define DOES_NOT_FIT "has a value that does not fit"

static uint64_t get_items(Decoder *decoder, const SavedType *type, SavedField *field, Words *items) {
    ens_field_kind kind = field->desc.item_kind, place = field->place ? field->place->item_kind : kind;
    size_t count = get_count(&decoder->in, kind == ENS_FIELD_TEXT ? 1 : kind_size(kind)), size = kind_size(place),
           used = 0;
    if (count > ENS_MAX_VALUE / size) return ens_malformed(&decoder->in, "a list is too long");
    if (field->place && !array_reserve(&decoder->store->memory, items, count * size / 8 + 1)) return 0;
    for (; count > 0 && !has_failed(&decoder->in); count--) {
        char *item = field->place ? (char *)items->items + used : NULL;
        Item read = get_item(decoder, field, item);
        if (item && read == ITEM_LOST) lose_field(decoder, type, field, DOES_NOT_FIT);
        if (read != ITEM_STORED) continue;
        ens_canonicalise(place, item);
        used += size;
    }
    return ens_pool_intern(&decoder->store->pool, (uint8_t)place, items->items, used);
}

// NOLINTBEGIN(misc-no-recursion): a parcel's value can hold a list, but no parcel
static void get_parcel(Decoder *decoder, Words *parcels) {
    Reader *in = &decoder->in;
    SavedLabels *types = &decoder->legend->tables[TYPE_LABELS];
    uint32_t heading = get_below(in, types->count * 2), role = get_below(in, UINT8_MAX + 1);
    const SavedType *saved = &decoder->legend->types[heading / 2];
    uint32_t type = ens_place_label(decoder, types, heading / 2), rule = get_label(decoder, RULE_LABELS);
    uint32_t phase = get_label(decoder, PHASE_LABELS), slot = get_below(in, ENS_MAX_ENTITIES);
    Parcel parcel = {.role = (uint8_t)role,
                     .type = (uint16_t)type,
                     .rule = rule == DROPPED ? 0 : (uint16_t)rule,
                     .phase = (uint16_t)phase,
                     .slot = slot,
                     .generation = get_below(in, ENS_MAX_REUSE + 1)};
    bool has_value = heading % 2, is_kept = saved->place && phase != DROPPED;
    if (has_value && (saved->has_parcels || type == CHOICE_COLUMN || type == PAUSE_COLUMN))
        ens_malformed(in, "a parcel holds parcels");
    if (!is_kept && role == PARCEL_OPTION) note_orphan(decoder);
    size_t start = parcels->count;
    if (has_failed(in) ||
        (is_kept && !ens_add_parcel(&decoder->store->pool, parcels, parcel, has_value ? saved->place->defaults : NULL)))
        return;
    if (has_value) ens_get_rows(decoder, saved, is_kept ? (char *)(parcels->items + start) + sizeof parcel : NULL, 1);
}

static uint64_t get_parcels(Decoder *decoder, Words *parcels) {
    for (uint32_t count = get_count(&decoder->in, 6); count > 0 && !has_failed(&decoder->in); count--)
        get_parcel(decoder, parcels);
    return ens_seal_parcels(&decoder->store->pool, parcels).id;
}

static NEVER_INLINE Item get_list(Decoder *decoder, const SavedType *type, SavedField *field, char *element) {
    uint64_t id;
    uint32_t position = get_reference(decoder, field, &id);
    if (position != NOWHERE) {
        Words items = {0};
        id = field->desc.item_kind == (ens_field_kind)PARCELS ? get_parcels(decoder, &items)
                                                              : get_items(decoder, type, field, &items);
        decoder->known.items[position].id = id;
        array_free(&decoder->store->memory, &items);
    }
    if (element) store_bits(element, sizeof id, id);
    return element ? ITEM_STORED : id ? ITEM_LOST : ITEM_ZERO;
}

/* An element that is left out takes its default. An array may have shrunk past elements that are zero. */
static COLD void leave_out(Decoder *decoder, const SavedType *type, SavedField *field, Item read, char *element) {
    if (read == ITEM_LOST) lose_field(decoder, type, field, DOES_NOT_FIT);
    if (element) memcpy(element, field->place->initial, kind_size(field->place->kind));
    if (type->place->number < SPACE_COUNT) note_orphan(decoder);
}

HOT_INLINE void get_elements(Decoder *decoder, const SavedType *type, SavedField *field, Stretch elements,
                             char *value) {
    const ens_field_desc *place = value ? field->place : NULL;
    if (UNLIKELY(!field->place) && type->place)
        lose_field(decoder, type, field,
                   field->is_retyped ? "is now of a kind that cannot hold it" : "has no place in the rulebook");
    for (size_t i = elements.first; i < elements.end && !has_failed(&decoder->in); i++) {
        char *element = place && i < element_count(place) ? value + place->offset + i * kind_size(place->kind) : NULL;
        Item read = field->desc.kind == ENS_FIELD_LIST ? get_list(decoder, type, field, element)
                                                       : get_item(decoder, field, element);
        if (UNLIKELY(read != ITEM_STORED) && place) leave_out(decoder, type, field, read, element);
    }
}

void ens_get_elements(Decoder *decoder, const SavedType *type, SavedField *field, Stretch elements, char *value) {
    get_elements(decoder, type, field, elements, value);
}

void ens_get_rows(Decoder *decoder, const SavedType *type, char *values, uint32_t count) {
    size_t size = type->place ? type->place->desc.size : 0;
    if (type->is_exact) {
        const unsigned char *rows = get_bytes(&decoder->in, (uint64_t)count * size);
        if (rows && values) memcpy(values, rows, count * size);
        return;
    }
    for (size_t row = 0; row < count && (size || type->field_count) && !has_failed(&decoder->in); row++) {
        char *value = values && type->place ? values + row * size : NULL;
        if (value) copy_bytes(value, type->place->defaults, size);
        for (SavedField *field = type->fields; field < type->fields + type->field_count; field++)
            get_elements(decoder, type, field, (Stretch){0, element_count(&field->desc)}, value);
    }
}
// NOLINTEND(misc-no-recursion)
