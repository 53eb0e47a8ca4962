/* Random writes, for rules and for the host. Each goes by the world's state and its random numbers alone, makes no
 * error, and returns a digest of the handles and values that it saw. */
#ifndef ENSUE_TESTS_PROPERTY_TWINS_WRITES_H
#define ENSUE_TESTS_PROPERTY_TWINS_WRITES_H

#include "digests.h"

/* Numbers that checks object to. */
enum { HIGHEST = 9, TOO_HIGH = 40, FORBIDDEN = 13 };

/* Choices. */

static ens_type choose_type(const ens_world *world, Random *random) {
    return type_named(world, components[one_in(random, 4) ? 0 : below(random, COUNT_OF(components))]);
}

static ens_entity choose_among(ens_query query, Random *random) {
    int left = below(random, (int)ens_count(query));
    while (ens_next(&query) && left > 0) left--;
    ens_entity entity = query.entity;
    ens_end_query(&query);
    return entity;
}

/* One with the type, unless that is none. Returns none if there is no such entity. */
static ens_entity choose_holder(const ens_world *world, Random *random, ens_type type) {
    ens_query query = ens_select_raw(world, &(ens_query_desc){.with = {{type}}});
    return ens_count(query) ? choose_among(query, random) : ENS_NONE;
}

static ens_entity choose_entity(const ens_world *world, Random *random) {
    return choose_holder(world, random, (ens_type){0});
}

/* Many are rare, so that texts are freed and made again. */
static ens_text choose_text(const ens_world *world, Random *random) {
    char text[64];
    int number = below(random, one_in(random, 2) ? 3 : 500);
    snprintf(text, sizeof text, number % 5 == 4 ? "a name a good deal longer than the others, %d" : "n%d", number);
    return ens_make_text(world, number ? text : "");
}

static ens_list choose_list(const ens_world *world, Random *random, ens_field_kind kind) {
    ens_text texts[3];
    int32_t numbers[3];
    size_t count = (size_t)below(random, 4);
    for (size_t i = 0; i < count; i++) {
        texts[i] = choose_text(world, random);
        numbers[i] = below(random, 3);
    }
    return kind == ENS_FIELD_TEXT ? ens_make_list(world, ens_text, texts, count)
                                  : ens_make_list(world, int32_t, numbers, count);
}

static ens_prefab choose_prefab(const ens_world *world, Random *random) {
    if (!one_in(random, 3)) return (ens_prefab){0};
    return ens_prefab_named(ens_world_rulebook(world), prefabs[below(random, COUNT_OF(prefabs))]);
}

static Order choose_payload(const ens_world *world, Random *random) {
    Order payload = {.target = choose_entity(world, random)};
    payload.word = choose_text(world, random);
    payload.power = below(random, 12);
    return payload;
}

static ens_type choose_event(Random *random) {
    return one_in(random, 2) ? ENS_TYPE(Hit) : one_in(random, 2) ? ENS_TYPE(Strike) : ENS_TYPE(Sweep);
}

/* A new value for one element of one field. */
typedef struct Assignment {
    size_t offset, size;
    union {
        bool truth;
        int8_t int8;
        int16_t int16;
        int32_t int32;
        int64_t int64;
        float single;
        double real;
        ens_entity entity;
        ens_prefab prefab;
        ens_text text;
        ens_list list;
    } value;
} Assignment;

/* For a tag, its size is 0. */
static Assignment choose_assignment(const ens_world *world, Random *random, ens_type type) {
    static const double reals[] = {0.0, -0.0, 1.5, NAN, -NAN};
    const ens_type_desc *desc = describe(world, type);
    if (!desc->field_count) return (Assignment){0};
    const ens_field_desc *field = &desc->fields[below(random, (int)desc->field_count)];
    Assignment it = {.size = size_of_kind(field->kind)};
    it.offset = field->offset + it.size * ((size_t)below(random, 9) * (elements_of(field) - 1) / 8);
    int number = !one_in(random, 10) ? below(random, 4) : one_in(random, 2) ? TOO_HIGH : FORBIDDEN;
    switch (field->kind) {
    case ENS_FIELD_BOOL: it.value.truth = number % 2; break;
    case ENS_FIELD_INT8: it.value.int8 = (int8_t)number; break;
    case ENS_FIELD_INT16: it.value.int16 = (int16_t)number; break;
    case ENS_FIELD_INT32: it.value.int32 = number; break;
    case ENS_FIELD_ENUM: it.value.int32 = number % 3; break;
    case ENS_FIELD_FLOAT: it.value.single = (float)reals[below(random, COUNT_OF(reals))]; break;
    case ENS_FIELD_DOUBLE: it.value.real = reals[below(random, COUNT_OF(reals))]; break;
    case ENS_FIELD_ENTITY: it.value.entity = choose_entity(world, random); break;
    case ENS_FIELD_PREFAB: it.value.prefab = choose_prefab(world, random); break;
    case ENS_FIELD_TEXT: it.value.text = choose_text(world, random); break;
    case ENS_FIELD_LIST: it.value.list = choose_list(world, random, field->item_kind); break;
    default: it.value.int64 = -(int64_t)number * 1000000007;
    }
    return it;
}

static void assign(void *value, const Assignment *it) { memcpy((char *)value + it->offset, &it->value, it->size); }

static bool is_crowded(const ens_world *world) { return (int)ens_count(ens_select(world)) > seat_of(world)->crowd; }

/* Writes. */

static uint64_t spawn_one(ens_world *world, Random *random) {
    if (is_crowded(world)) return 0;
    ens_entity entity = ens_spawn_raw(world, choose_prefab(world, random), NULL, 0);
    for (int left = below(random, 4); left > 0; left--)
        ens_add_raw(world, entity, &(ens_value){.type = choose_type(world, random)});
    return entity.id;
}

static uint64_t destroy_one(ens_world *world, Random *random) {
    ens_entity entity = choose_entity(world, random);
    ens_destroy(world, entity);
    return entity.id;
}

static uint64_t add_one(ens_world *world, Random *random) {
    ens_entity entity = choose_entity(world, random);
    if (entity.id) ens_add_raw(world, entity, &(ens_value){.type = choose_type(world, random)});
    return entity.id;
}

static uint64_t remove_one(ens_world *world, Random *random) {
    ens_type type = choose_type(world, random);
    ens_entity entity = choose_holder(world, random, type);
    if (entity.id) ens_remove_raw(world, entity, type);
    return entity.id;
}

static uint64_t set_one(ens_world *world, Random *random) {
    ens_type type = choose_type(world, random);
    ens_entity entity = choose_holder(world, random, type);
    Assignment it = choose_assignment(world, random, type);
    if (entity.id && it.size) ens_set_raw(world, entity, type, it.offset, it.size, &it.value);
    return entity.id;
}

static uint64_t edit_one(ens_world *world, Random *random) {
    ens_type type = choose_type(world, random);
    ens_entity entity = choose_holder(world, random, type);
    if (!entity.id || !describe(world, type)->size) return 0;
    void *value = ens_edit_raw(world, entity, type);
    for (int left = below(random, 4); left > 0; left--) {
        Assignment it = choose_assignment(world, random, type);
        assign(value, &it);
    }
    return entity.id;
}

/* Gives every row, or some, one new value. */
static uint64_t write_rows(ens_world *world, Random *random) {
    ens_type type = choose_type(world, random);
    Assignment it = choose_assignment(world, random, type);
    if (!it.size || type.key == ENS_TYPE(Leash).key) return 0;
    bool by_page = one_in(random, 2);
    int odds = one_in(random, 3) ? 1 : 4;
    uint64_t digest = 0;
    ens_query query = ens_select_raw(world, &(ens_query_desc){.with = {{type}}});
    while (by_page ? ens_next_page(&query) : ens_next_run(&query)) {
        char *rows = ens_run_edit_raw(&query, type);
        for (int i = 0; i < query.count; i++) {
            int row = by_page ? query.rows[i] : i;
            if (one_in(random, odds)) assign(rows + (size_t)row * describe(world, type)->size, &it);
        }
        digest = fold(digest, (uint64_t)query.count);
    }
    return digest;
}

static void plan_changes(const ens_world *world, Random *random, ens_changes *changes) {
    ens_type type = choose_type(world, random);
    ens_entity entity = choose_holder(world, random, type);
    Assignment it = choose_assignment(world, random, type);
    if (!entity.id) return;
    if (it.size) ens_changes_set_raw(changes, entity, type, it.offset, it.size, &it.value);
    if (is_crowded(world)) return;
    ens_entity stand_in = ens_changes_spawn(changes, choose_prefab(world, random));
    ens_changes_add(changes, stand_in, Aim, .target = entity);
    if (one_in(random, 2)) ens_changes_set_parent(changes, stand_in, entity);
}

static uint64_t apply_changes(ens_world *world, Random *random) {
    ens_changes *changes = ens_create_changes(world);
    plan_changes(world, random, changes);
    if (one_in(random, 4) && ens_count(ens_select(world))) ens_changes_destroy(changes, choose_entity(world, random));
    uint32_t count = ens_changes_count(changes);
    ens_apply(world, changes);
    ens_destroy_changes(changes);
    return count;
}

static uint64_t reparent_one(ens_world *world, Random *random) {
    ens_entity child = choose_entity(world, random);
    ens_entity parent = one_in(random, 5) ? ENS_NONE : choose_entity(world, random);
    for (ens_entity above = parent; above.id; above = ens_parent(world, above)) {
        if (above.id == child.id) return 0;
    }
    if (child.id) ens_set_parent(world, child, parent, ens_child_at(world, parent, below(random, 3)));
    if (parent.id && one_in(random, 3)) ens_shuffle(world, "loot", parent);
    return ens_child_at(world, parent, -1).id;
}

static uint64_t use_timers(ens_world *world, Random *random) {
    ens_entity owner = one_in(random, 4) ? ENS_WORLD : choose_entity(world, random);
    if (!owner.id) return 0;
    ens_timer timers[MAX_TIES];
    uint32_t count = ens_timers_of(world, owner, timers, MAX_TIES);
    ens_timer_desc desc = {owner, 1 + below(random, 3), 0};
    if (count < 3 && (!count || !one_in(random, 3))) {
        Order payload = choose_payload(world, random);
        desc.period = one_in(random, 3) ? 1 + below(random, 3) : 0;
        return ens_schedule_raw(world, &(ens_value){choose_event(random), &payload, NULL}, &desc).id;
    }
    ens_timer timer = timers[below(random, (int)count)];
    return fold(timer.id,
                one_in(random, 2) ? ens_cancel_timer(world, timer) : ens_move_timer(world, timer, desc.after));
}

static uint64_t use_attachments(ens_world *world, Random *random) {
    ens_entity subject = choose_holder(world, random, ENS_TYPE(Unit));
    if (!subject.id) return 0;
    ens_attachment ties[MAX_TIES];
    uint32_t count = ens_attachments_of(world, subject, ties, MAX_TIES);
    if (count >= 3 || (count && one_in(random, 3))) return ens_detach(world, ties[below(random, (int)count)]);
    ens_entity holder = one_in(random, 2) ? ENS_NONE : choose_entity(world, random);
    return ens_attach(world, subject, bundles[below(random, COUNT_OF(bundles))], holder).id;
}

static uint64_t roll_dice(ens_world *world, Random *random) {
    if (one_in(random, 10)) ens_reseed(world, (uint64_t)below(random, 1000));
    return (uint64_t)ens_roll(world, one_in(random, 2) ? "loot" : NULL, 1000);
}

static uint64_t look_up(ens_world *world, Random *random) {
    ens_entity entity = choose_entity(world, random);
    return entity.id ? fold_lookups(0, world, entity) : 0;
}

static const struct {
    const char *name;
    uint64_t (*run)(ens_world *, Random *);
} writes[] = {
    {"spawn", spawn_one},     {"spawn", spawn_one},   {"destroy", destroy_one},
    {"add", add_one},         {"add", add_one},       {"remove", remove_one},
    {"set", set_one},         {"set", set_one},       {"edit", edit_one},
    {"edit", edit_one},       {"rows", write_rows},   {"changeset", apply_changes},
    {"parent", reparent_one}, {"timers", use_timers}, {"attach", use_attachments},
    {"roll", roll_dice},      {"look up", look_up},
};

static uint64_t write_something(ens_world *world, Random *random) {
    int kind = below(random, COUNT_OF(writes));
    uint64_t seen = writes[kind].run(world, random);
    seat_of(world)->tally->writes[kind] += seen != 0;
    return seen;
}

#endif
