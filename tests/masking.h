/* Checks a stage of the parlour against a masking of the world that is made from scratch, by the header's words. */
#ifndef ENSUE_TESTS_MASKING_H
#define ENSUE_TESTS_MASKING_H

#include "parlour.h"

typedef struct Masking {
    const ens_world *real, *shown;
    const ens_feed *feed;
    ens_entity viewer;
} Masking;

static inline ens_sight sight_of(const Masking *masking, ens_entity entity) {
    return ens_alive(masking->real, entity) ? who_sees(masking->real, masking->viewer, entity, NULL) : ENS_SEES_NOTHING;
}

static inline ens_entity seen_as(const Masking *masking, ens_entity entity) {
    return sight_of(masking, entity) ? ens_seen_entity(masking->feed, entity) : ENS_NONE;
}

/* With no field, whether any part of the type is. */
static inline bool is_public(const ens_type_desc *type, const ens_field_desc *field) {
    for (int i = 0; i < PUBLIC_TYPES; i++) {
        if (strcmp(public_parts[i].type, type->name) == 0)
            return !field || !public_parts[i].fields || strstr(public_parts[i].fields, field->name);
    }
    return false;
}

/* A field may have lost its way to a card that is face down, through a shuffle or a jump. */
static inline void assert_reference(const Masking *masking, ens_entity real, ens_entity shown) {
    if (shown.id || sight_of(masking, real) != ENS_SEES_PUBLIC) assert_same(shown, seen_as(masking, real));
}

static inline void assert_references(const Masking *masking, ens_list real, ens_list shown) {
    assert_int_equal(ens_list_count(masking->shown, shown), ens_list_count(masking->real, real));
    for (size_t i = 0; i < ens_list_count(masking->real, real); i++)
        assert_reference(masking, ens_list_items(masking->real, ens_entity, real)[i],
                         ens_list_items(masking->shown, ens_entity, shown)[i]);
}

/* `real` is NULL for a field that must have its default. */
static inline void assert_field(const Masking *masking, const ens_field_desc *field, const void *real,
                                const void *shown) {
    static const uint64_t zeros[sizeof(Notes) / sizeof(uint64_t)];
    if (!real) real = field->initial ? field->initial : zeros;
    switch (field->kind) {
    case ENS_FIELD_ENTITY: assert_reference(masking, *(const ens_entity *)real, *(const ens_entity *)shown); break;
    case ENS_FIELD_LIST: assert_references(masking, *(const ens_list *)real, *(const ens_list *)shown); break;
    case ENS_FIELD_TIMER:
    case ENS_FIELD_ATTACHMENT: assert_memory_equal(shown, zeros, sizeof(uint64_t)); break;
    case ENS_FIELD_TEXT:
        assert_string_equal(ens_text_chars(masking->shown, *(const ens_text *)shown),
                            ens_text_chars(masking->real, *(const ens_text *)real));
        break;
    case ENS_FIELD_UINT8: assert_memory_equal(shown, real, field->count); break;
    default: assert_int_equal(*(const int32_t *)shown, *(const int32_t *)real);
    }
}

static inline void assert_component(const Masking *masking, ens_entity entity, ens_type handle) {
    const ens_type_desc *type = ens_describe(ens_world_rulebook(masking->real), handle);
    if (type->kind == ENS_TYPE_EVENT) return;
    bool sees_all = sight_of(masking, entity) == ENS_SEES_ALL;
    const char *real = ens_find_raw(masking->real, entity, handle);
    const char *shown = ens_find_raw(masking->shown, seen_as(masking, entity), handle);
    assert_int_equal(shown != NULL, real && (sees_all || is_public(type, NULL)));
    for (const ens_field_desc *field = type->fields; shown && field < type->fields + type->field_count; field++)
        assert_field(masking, field, sees_all || is_public(type, field) ? real + field->offset : NULL,
                     shown + field->offset);
}

static inline void assert_family(const Masking *masking, ens_entity entity) {
    ens_entity seen = seen_as(masking, entity);
    int32_t count = 0;
    assert_same(ens_parent(masking->shown, seen), seen_as(masking, ens_parent(masking->real, entity)));
    for (ens_query q = ens_children(masking->real, entity); ens_next(&q);) {
        if (sight_of(masking, q.entity))
            assert_same(ens_child_at(masking->shown, seen, count++), seen_as(masking, q.entity));
    }
    assert_int_equal(ens_child_count(masking->shown, seen), count);
}

static inline void assert_attachments(const Masking *masking, ens_entity entity) {
    enum { MOST = 256 };
    ens_attachment real[MOST], shown[MOST];
    uint32_t real_count = ens_attachments_of(masking->real, entity, real, MOST), count = 0;
    uint32_t shown_count = ens_attachments_of(masking->shown, seen_as(masking, entity), shown, MOST);
    assert_in_range(real_count, 0, MOST);
    for (uint32_t i = 0; i < real_count && sight_of(masking, entity) == ENS_SEES_ALL; i++) {
        ens_attachment_info info = ens_read_attachment(masking->real, real[i]);
        if (sight_of(masking, info.holder) != ENS_SEES_ALL) continue;
        assert_true(count < shown_count);
        ens_attachment_info twin = ens_read_attachment(masking->shown, shown[count++]);
        assert_string_equal(twin.bundle, info.bundle);
        assert_same(twin.holder, seen_as(masking, info.holder));
    }
    assert_int_equal(shown_count, count);
}

static inline void assert_choice(const Masking *masking, ens_entity player) {
    ens_choice real = ens_choice_of(masking->real, player);
    ens_choice shown = ens_choice_of(masking->shown, seen_as(masking, player));
    if (player.id != ENS_WORLD.id && player.id != masking->viewer.id) real = (ens_choice){0};
    assert_int_equal(ens_real_choice(masking->feed, shown).ticket, real.ticket);
    assert_int_equal(shown.count, real.count);
    assert_int_equal(shown.cancellable, real.cancellable);
    assert_null(shown.rule);
    for (uint32_t i = 0; i < real.count; i++) {
        Pick option = *ens_option(masking->shown, shown, Pick, i);
        assert_int_equal(option.number, ens_option(masking->real, real, Pick, i)->number);
        if (ens_alive(masking->shown, option.card))
            assert_same(option.card, seen_as(masking, ens_option(masking->real, real, Pick, i)->card));
    }
}

static inline void assert_entity(const Masking *masking, ens_entity entity) {
    const ens_rulebook *book = ens_world_rulebook(masking->real);
    ens_entity seen = ens_seen_entity(masking->feed, entity);
    assert_int_equal(ens_alive(masking->shown, seen), sight_of(masking, entity) != ENS_SEES_NOTHING);
    if (!seen.id) return;
    assert_same(ens_real_entity(masking->feed, seen), entity);
    assert_int_equal(ens_timers_of(masking->shown, seen, NULL, 0), 0);
    for (uint32_t i = 0; ens_type_at(book, i).key; i++) assert_component(masking, entity, ens_type_at(book, i));
    assert_family(masking, entity);
    assert_attachments(masking, entity);
    assert_choice(masking, entity);
}

static inline void assert_masked(const Masking *masking) {
    uint32_t count = 0;
    assert_entity(masking, ENS_WORLD);
    for (ens_query q = ens_select(masking->real); ens_next(&q);) {
        assert_entity(masking, q.entity);
        count += sight_of(masking, q.entity) != ENS_SEES_NOTHING;
    }
    assert_int_equal(ens_count(ens_select(masking->shown)), count);
    assert_int_equal(ens_now(masking->shown), ens_now(masking->real));
    assert_int_equal(ens_ended(masking->shown), ens_ended(masking->real));
}

#endif
