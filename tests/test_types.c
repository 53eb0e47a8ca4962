/* Declaring types with the macros, describing them at run time, and reading them back. */
#include "other_unit.h"
#include "support.h"

ENS_ENUM(Team, RED, GREEN, BLUE);
ENS_COMPONENT(Health, (int32_t, hp, 10), (int32_t, max, 12));
ENS_COMPONENT(Numbers, (bool, flag, true), (int8_t, i8, -8), (int16_t, i16, -16), (int32_t, i32, -32),
              (int64_t, i64, INT64_MIN), (uint8_t, u8, 255), (uint16_t, u16, 65535), (uint32_t, u32, UINT32_MAX),
              (uint64_t, u64, UINT64_MAX), (float, single, 0.5F), (double, wide, -0.25), (char, letter, 'a'),
              (int, plain, -1), (unsigned, natural, 1));
ENS_COMPONENT(Handles, (Team, team, BLUE), (ens_entity, foe), (ens_prefab, drop), (ens_timer, fuse),
              (ens_attachment, buff), (ens_text, name), ENS_LIST(int16_t, rolls), ENS_LIST(Team, allies));
ENS_COMPONENT(Belt, (uint8_t, used, 1), ENS_ARRAY(int32_t, slots, 4), ENS_ARRAY(Team, marks, 2));
ENS_COMPONENT(Marked, ENS_WATCHED((int32_t, hp, 7)), (int32_t, quiet), ENS_WATCHED(ENS_ARRAY(int8_t, cells, 3)),
              ENS_WATCHED(ENS_LIST(float, path)), ENS_WATCHED((Team, team)));
ENS_COMPONENT(Owner, (ens_entity, who), (int32_t, since, 3));
ENS_TAG(Immune);
ENS_SINGLETON(Score, (int32_t, points, 5));
ENS_EVENT(Damage, (ens_entity, target), (int32_t, amount));
ENS_EVENT(Pass);
ENS_TAG(A_name_of_exactly_forty_seven_bytes_in_length_1);
ENS_TAG(A_name_of_exactly_forty_seven_bytes_in_length_2);

static void every_number_starts_at_its_default(void **state) {
    Game *game = *state;
    assert_ok(ens_define(game->book, Numbers));
    ens_world *world = start(game);
    const Numbers *n = ens_get(world, ens_spawn(world, (Numbers)), Numbers);
    assert_true(n->flag && n->i8 == -8 && n->i16 == -16 && n->i32 == -32 && n->i64 == INT64_MIN);
    assert_true(n->u8 == 255 && n->u16 == 65535 && n->u32 == UINT32_MAX && n->u64 == UINT64_MAX);
    assert_true(n->single == 0.5F && n->wide == -0.25 && n->letter == 'a' && n->plain == -1 && n->natural == 1);
}

static void set_converts_a_value_to_the_type_of_its_field(void **state) {
    Game *game = *state;
    ens_define(game->book, Numbers);
    ens_world *world = start(game);
    ens_entity e = ens_spawn(world, (Numbers));
    assert_ok(ens_set(world, e, Numbers, flag, 0));
    assert_ok(ens_set(world, e, Numbers, i8, 1));
    assert_ok(ens_set(world, e, Numbers, i16, 2));
    assert_ok(ens_set(world, e, Numbers, i32, (int8_t)-3));
    assert_ok(ens_set(world, e, Numbers, i64, -4));
    assert_ok(ens_set(world, e, Numbers, u8, 5));
    assert_ok(ens_set(world, e, Numbers, u16, 6));
    assert_ok(ens_set(world, e, Numbers, u32, 7));
    assert_ok(ens_set(world, e, Numbers, u64, 8));
    assert_ok(ens_set(world, e, Numbers, single, 9));
    assert_ok(ens_set(world, e, Numbers, wide, 10.5F));
    assert_ok(ens_set(world, e, Numbers, letter, 'z'));
    const Numbers *n = ens_get(world, e, Numbers);
    assert_true(!n->flag && n->i8 == 1 && n->i16 == 2 && n->i32 == -3 && n->i64 == -4);
    assert_true(n->u8 == 5 && n->u16 == 6 && n->u32 == 7 && n->u64 == 8);
    assert_true(n->single == 9 && n->wide == 10.5 && n->letter == 'z' && n->plain == -1 && n->natural == 1);
}

static void nothing(ens_call *call) { (void)call; }

static void every_kind_of_handle_can_be_stored(void **state) {
    Game *game = *state;
    ens_define(game->book, Handles, Pass);
    ens_prefab coin = ens_define_prefab(game->book, ("coin"));
    ens_reduce(game->book, Pass, nothing, .bundle = "buff");
    ens_world *world = start(game);
    ens_entity e = ens_spawn(world, (Handles));
    const Handles *h = ens_get(world, e, Handles);
    assert_true(h->team == BLUE && !h->foe.id && !h->drop.id && !h->fuse.id && !h->buff.id && !h->name.id);

    assert_ok(ens_set(world, e, Handles, team, GREEN));
    assert_ok(ens_set(world, e, Handles, foe, e));
    assert_ok(ens_set(world, e, Handles, drop, coin));
    assert_ok(ens_set(world, e, Handles, fuse, ens_schedule(world, (Pass), .after = 9)));
    assert_ok(ens_set(world, e, Handles, buff, ens_attach(world, e, "buff", ENS_NONE)));
    assert_ok(ens_set(world, e, Handles, name, ens_make_text(world, "Ada")));
    assert_ok(ens_set(world, e, Handles, rolls, ens_make_list(world, int16_t, ((int16_t[]){4, 5}), 2)));
    assert_ok(ens_flush(world));
    assert_int_equal(h->team, GREEN);
    assert_same(h->foe, e);
    assert_string_equal(ens_prefab_name(game->book, h->drop), "coin");
    assert_int_equal(ens_read_timer(world, h->fuse).due, 9);
    assert_string_equal(ens_read_attachment(world, h->buff).bundle, "buff");
    assert_string_equal(ens_text_chars(world, h->name), "Ada");
    assert_int_equal(ens_list_items(world, int16_t, h->rolls)[1], 5);
}

static void fields_not_named_keep_their_defaults_and_a_named_zero_wins(void **state) {
    Game *game = *state;
    ens_define(game->book, Health);
    ens_world *world = start(game);
    ens_entity e = ens_spawn(world, (Health, .hp = 0));
    const Health *health = ens_get(world, e, Health);
    assert_true(health->hp == 0 && health->max == 12);
    assert_ok(ens_add(world, e, Health, .max = 3));
    assert_true(health->hp == 10 && health->max == 3);
    assert_ok(ens_add(world, e, Health, .max = 1, .hp = 2));
    assert_true(health->hp == 2 && health->max == 1);
    assert_ok(ens_add(world, e, Health));
    assert_true(health->hp == 10 && health->max == 12);
}

static void a_setting_can_be_any_expression_and_is_evaluated_once(void **state) {
    Game *game = *state;
    ens_define(game->book, Health, Owner);
    ens_world *world = start(game);
    int calls = 0;
    ens_entity pet = ens_spawn(world, (Owner, .who = ens_spawn(world, (Health, .hp = ++calls))));
    const Owner *owner = ens_get(world, pet, Owner);
    assert_int_equal(owner->since, 3);
    assert_int_equal(ens_get(world, owner->who, Health)->hp, 1);
    ens_add(world, pet, Health, .hp = (int32_t)strlen(".max = 1,\n.max"));
    assert_true(ens_get(world, pet, Health)->hp == 14 && ens_get(world, pet, Health)->max == 12);
    ens_set(world, pet, Health, hp, ++calls);
    assert_int_equal(calls, 2);
}

static void a_component_can_be_replaced_by_part_of_itself(void **state) {
    Game *game = *state;
    ens_define(game->book, Health);
    ens_world *world = start(game);
    ens_entity e = ens_spawn(world, (Health, .hp = 1, .max = 2));
    const Health *health = ens_get(world, e, Health);
    assert_ok(ens_add_raw(world, e, &(ens_value){ENS_TYPE(Health), health, "max"}));
    assert_int_equal(health->hp, 10);
    assert_int_equal(health->max, 2);
}

static void array_elements_are_named_and_set_one_by_one(void **state) {
    Game *game = *state;
    ens_define(game->book, Belt);
    ens_world *world = start(game);
    ens_entity e = ens_spawn(world, (Belt, .slots[1] = 4, .slots[2] = 5, .marks[1] = BLUE));
    const Belt *belt = ens_get(world, e, Belt);
    assert_memory_equal(belt->slots, ((int32_t[]){0, 4, 5, 0}), sizeof belt->slots);
    assert_true(belt->used == 1 && belt->marks[0] == RED && belt->marks[1] == BLUE);
    for (int i = 2; i < 4; i++) assert_ok(ens_set(world, e, Belt, slots[i], i));
    assert_ok(ens_set_raw(world, e, ENS_TYPE(Belt), offsetof(Belt, slots), 8, (int32_t[]){8, 9}));
    assert_memory_equal(belt->slots, ((int32_t[]){8, 9, 2, 3}), sizeof belt->slots);
}

static void an_array_can_be_given_in_braces(void **state) {
    Game *game = *state;
    ens_define(game->book, Belt);
    ens_world *world = start(game);
    ens_entity e = ens_spawn(world, (Belt, .slots = {1, 2, 3}, .marks = {BLUE}));
    assert_true(ens_alive(world, e));
    const Belt *belt = ens_get(world, e, Belt);
    assert_memory_equal(belt->slots, ((int32_t[]){1, 2, 3, 0}), sizeof belt->slots);
    assert_true(belt->used == 1 && belt->marks[0] == BLUE);
}

static void set_takes_only_whole_elements_of_one_field(void **state) {
    Game *game = *state;
    ens_define(game->book, Belt);
    ens_world *world = start(game);
    ens_entity e = ens_spawn(world, (Belt));
    const size_t slots = offsetof(Belt, slots);
    const size_t bad[][2] = {{1, 1},          {slots, 2},        {slots + 2, 4}, {slots, 0},
                             {slots + 12, 8}, {sizeof(Belt), 4}, {SIZE_MAX, 4},  {slots, SIZE_MAX - 3}};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        ens_set_raw(world, e, ENS_TYPE(Belt), bad[i][0], bad[i][1], (int32_t[]){1, 1});
        assert_error(game, ENS_ERROR_UNKNOWN_FIELD, "Belt");
    }
    assert_memory_equal(ens_get(world, e, Belt)->slots, ((int32_t[4]){0}), 16);
}

static void an_index_past_its_array_is_refused_though_another_field_lies_there(void **state) {
    Game *game = *state;
    ens_define(game->book, Belt);
    ens_world *world = start(game);
    ens_entity e = ens_spawn(world, (Belt));
    ens_changes *changes = ens_create_changes(world);
    const int past[] = {4, 5, 6, 1000};
    for (size_t i = 0; i < sizeof past / sizeof *past; i++) {
        assert_status(ens_set(world, e, Belt, slots[past[i]], 1), ENS_ERROR_INVALID);
        assert_error(game, ENS_ERROR_INVALID, "Belt.slots[past[i]]: the index is outside the array");
        ens_clear_changes(changes);
        assert_status(ens_changes_set(changes, e, Belt, slots[past[i]], 1), ENS_ERROR_INVALID);
        assert_error(game, ENS_ERROR_INVALID, "the index is outside the array");
        assert_int_equal(ens_changes_count(changes), 0);
    }
    ens_destroy_changes(changes);
    const Belt *belt = ens_get(world, e, Belt);
    assert_memory_equal(belt->slots, ((int32_t[4]){0}), sizeof belt->slots);
    assert_true(belt->used == 1 && belt->marks[0] == RED && belt->marks[1] == RED);
}

static void an_enum_knows_the_names_of_its_values(void **state) {
    (void)state;
    assert_string_equal(ens_enum_name(Team, RED), "RED");
    assert_string_equal(ens_enum_name(Team, BLUE), "BLUE");
    assert_null(ens_enum_name(Team, 3));
    assert_null(ens_enum_name(Team, -1));
}

static void an_enum_field_refuses_any_other_value(void **state) {
    Game *game = *state;
    ens_define(game->book, Belt, Handles);
    ens_world *world = start(game);
    ens_entity e = ens_spawn(world, (Belt), (Handles));
    assert_status(ens_set(world, e, Handles, team, (Team)3), ENS_ERROR_INVALID);
    assert_error(game, ENS_ERROR_INVALID, "Handles.team");
    assert_status(ens_add(world, e, Belt, .marks[1] = (Team)7), ENS_ERROR_INVALID);
    assert_error(game, ENS_ERROR_INVALID, "Belt.marks");
    assert_same(ens_spawn(world, (Handles, .team = (Team)3)), ENS_NONE);
    assert_error(game, ENS_ERROR_INVALID, "Team");
    ens_set(world, e, Handles, allies, ens_make_list(world, Team, ((Team[]){RED, (Team)3}), 2));
    assert_error(game, ENS_ERROR_INVALID, "Handles.allies");

    ens_begin(world);
    ens_edit(world, e, Belt)->marks[0] = (Team)9;
    assert_status(ens_commit(world), ENS_ERROR_INVALID);
    assert_error(game, ENS_ERROR_INVALID, "Belt.marks");
    assert_true(ens_get(world, e, Belt)->marks[0] == RED && ens_get(world, e, Handles)->team == BLUE);
    assert_int_equal(ens_count(ens_select(world)), 1);
}

static void a_flush_refuses_a_bad_enum_written_through_a_pointer_to_a_watched_type(void **state) {
    Game *game = *state;
    ens_define(game->book, Belt);
    ens_watch(game->book, Belt, nothing, .field = "used");
    ens_world *world = start(game);
    ens_entity e = ens_spawn(world, (Belt));
    ens_flush(world);
    ens_edit(world, e, Belt)->marks[0] = (Team)9;
    assert_status(ens_flush(world), ENS_ERROR_INVALID);
    assert_error(game, ENS_ERROR_INVALID, "Belt.marks");
    assert_int_equal(ens_get(world, e, Belt)->marks[0], RED);
}

static void bools_and_prefabs_refuse_what_they_cannot_hold(void **state) {
    Game *game = *state;
    ens_define(game->book, Numbers, Handles);
    ens_world *world = start(game);
    ens_entity e = ens_spawn(world, (Numbers), (Handles));
    ens_set_raw(world, e, ENS_TYPE(Numbers), offsetof(Numbers, flag), 1, &(uint8_t){2});
    assert_error(game, ENS_ERROR_INVALID, "Numbers.flag");
    ens_set(world, e, Handles, drop, (ens_prefab){1});
    assert_error(game, ENS_ERROR_INVALID, "Handles.drop");
}

static void a_tag_is_had_or_not(void **state) {
    Game *game = *state;
    ens_define(game->book, Immune);
    ens_world *world = start(game);
    ens_entity e = ens_spawn(world);
    assert_false(ens_has(world, e, Immune));
    assert_ok(ens_add(world, e, Immune));
    assert_ok(ens_add(world, e, Immune));
    assert_int_equal(ens_count(ens_select(world, ENS_WITH(Immune))), 1);
    assert_ok(ens_remove(world, e, Immune));
    assert_ok(ens_remove(world, e, Immune));
    assert_false(ens_has(world, e, Immune));
    assert_int_equal(ens_count(ens_select(world, ENS_WITH(Immune))), 0);
}

static void reflection_gives_kinds_offsets_and_defaults(void **state) {
    Game *game = *state;
    ens_define(game->book, Numbers, Handles, Belt);
    const ens_type_desc *numbers = ens_describe(game->book, ENS_TYPE(Numbers));
    assert_string_equal(numbers->name, "Numbers");
    assert_int_equal(numbers->size, sizeof(Numbers));
    assert_int_equal(numbers->field_count, 14);
    for (int i = 0; i < 11; i++) assert_int_equal(numbers->fields[i].kind, ENS_FIELD_BOOL + i);
    assert_int_equal(numbers->fields[11].kind, ENS_FIELD_UINT8);
    assert_int_equal(numbers->fields[12].kind, ENS_FIELD_INT32);
    assert_int_equal(numbers->fields[13].kind, ENS_FIELD_UINT32);
    assert_string_equal(numbers->fields[10].name, "wide");
    assert_int_equal(numbers->fields[10].offset, offsetof(Numbers, wide));
    assert_true(*(const double *)numbers->fields[10].initial == -0.25);

    const ens_field_desc *handles = ens_describe(game->book, ENS_TYPE(Handles))->fields;
    for (int i = 0; i < 7; i++) assert_int_equal(handles[i].kind, ENS_FIELD_ENUM + i);
    assert_string_equal(handles[0].enumeration->name, "Team");
    assert_string_equal(ens_enum_name_raw(handles[0].enumeration, 1), "GREEN");
    assert_int_equal(((const ens_entity *)handles[1].initial)->id, 0);
    assert_int_equal(handles[6].item_kind, ENS_FIELD_INT16);
    assert_null(handles[6].enumeration);
    assert_int_equal(handles[7].item_kind, ENS_FIELD_ENUM);
    assert_int_equal(handles[7].enumeration->count, 3);

    const ens_field_desc *belt = ens_describe(game->book, ENS_TYPE(Belt))->fields;
    assert_true(belt[0].count == 0 && belt[1].count == 4 && belt[2].count == 2);
}

static void types_are_listed_as_defined_and_found_by_name(void **state) {
    Game *game = *state;
    ens_define(game->book, Score, Immune, Damage);
    const ens_type expected[] = {ENS_TYPE(Score), ENS_TYPE(Immune), ENS_TYPE(Damage)};
    const ens_type_kind kinds[] = {ENS_TYPE_SINGLETON, ENS_TYPE_COMPONENT, ENS_TYPE_EVENT};
    for (uint32_t i = 0; i < 3; i++) {
        assert_int_equal(ens_type_at(game->book, i).key, expected[i].key);
        assert_int_equal(ens_type_named(game->book, expected[i].name).key, expected[i].key);
        assert_int_equal(ens_describe(game->book, expected[i])->kind, kinds[i]);
    }
    assert_int_equal(ens_type_at(game->book, 3).key, 0);
    assert_int_equal(ens_type_named(game->book, "Health").key, 0);
    assert_int_equal(ens_type_named(game->book, NULL).key, 0);
    assert_null(ens_describe(game->book, ENS_TYPE(Health)));
    assert_null(ens_describe(game->book, (ens_type){0}));
    assert_int_equal(ens_describe(game->book, ENS_TYPE(Immune))->size, 0);
    assert_non_null(ens_describe(game->book, ENS_TYPE(ens_child)));
}

static void any_form_of_field_can_be_marked_watched(void **state) {
    Game *game = *state;
    ens_destroy_rulebook(game->book);
    game->book = ens_create_rulebook(&(ens_rulebook_desc){.logger = {note_error, game}, .require_watched = true});
    ens_define(game->book, Marked);
    const ens_field_desc *fields = ens_describe(game->book, ENS_TYPE(Marked))->fields;
    for (int i = 0; i < 5; i++) assert_int_equal(fields[i].watched, i != 1);
    assert_int_equal(*(const int32_t *)fields[0].initial, 7);
    assert_int_equal(fields[2].count, 3);
    assert_int_equal(fields[3].item_kind, ENS_FIELD_FLOAT);

    assert_ok(ens_watch(game->book, Marked, nothing, .field = "hp, cells"));
    ens_status status = ens_watch(game->book, Marked, nothing, .name = "nosy", .field = "quiet");
    assert_int_not_equal(status, ENS_OK);
    assert_error(game, status, "quiet");
}

static void the_longest_names_are_told_apart_by_their_last_byte(void **state) {
    Game *game = *state;
    assert_int_equal(strlen(ENS_TYPE(A_name_of_exactly_forty_seven_bytes_in_length_1).name), ENS_MAX_TYPE_NAME);
    assert_ok(ens_define(game->book, A_name_of_exactly_forty_seven_bytes_in_length_1,
                         A_name_of_exactly_forty_seven_bytes_in_length_2));
    ens_world *world = start(game);
    ens_entity e = ens_spawn(world, (A_name_of_exactly_forty_seven_bytes_in_length_2));
    assert_false(ens_has(world, e, A_name_of_exactly_forty_seven_bytes_in_length_1));
    assert_true(ens_has(world, e, A_name_of_exactly_forty_seven_bytes_in_length_2));
}

static void a_description_with_no_size_is_laid_out_in_order(void **state) {
    Game *game = *state;
    const ens_field_desc fields[] = {{.name = "a", .kind = ENS_FIELD_UINT8, .offset = 99},
                                     {.name = "b", .kind = ENS_FIELD_DOUBLE, .initial = &(double){1.5}},
                                     {.name = "c", .kind = ENS_FIELD_INT16, .count = 3, .initial = &(int16_t){-2}},
                                     {.name = "d", .kind = ENS_FIELD_PREFAB}};
    ens_type type = ens_define_type(game->book, &(ens_type_desc){.name = "Made", .fields = fields, .field_count = 4});
    const ens_type_desc *desc = ens_describe(game->book, type);
    const uint32_t offsets[] = {0, 8, 16, 24};
    for (int i = 0; i < 4; i++) assert_int_equal(desc->fields[i].offset, offsets[i]);
    assert_int_equal(desc->size, 32);

    ens_world *world = start(game);
    ens_entity e = ens_spawn_raw(world, (ens_prefab){0}, &(ens_value){.type = type}, 1);
    assert_ok(ens_set_raw(world, e, type, 18, 2, &(int16_t){6}));
    const char *value = ens_get_raw(world, e, type);
    assert_memory_equal(value + 8, &(double){1.5}, 8);
    assert_memory_equal(value + 16, ((int16_t[]){-2, 6, -2}), 6);
}

static void a_description_is_copied(void **state) {
    Game *game = *state;
    char names[][8] = {"Mood", "now", "Feeling", "CALM", "CROSS"};
    const char *values[] = {names[3], names[4]};
    int32_t initial = 1;
    ens_enum_desc feeling = {names[2], values, 2};
    ens_field_desc field = {.name = names[1], .kind = ENS_FIELD_ENUM, .enumeration = &feeling, .initial = &initial};
    ens_type type = ens_define_type(game->book, &(ens_type_desc){.name = names[0], .fields = &field, .field_count = 1});
    memset(names, 0, sizeof names);
    values[1] = NULL;
    initial = 0;
    feeling = (ens_enum_desc){0};
    field = (ens_field_desc){0};

    const ens_field_desc *kept = ens_describe(game->book, type)->fields;
    assert_string_equal(type.name, "Mood");
    assert_string_equal(kept->name, "now");
    assert_string_equal(kept->enumeration->name, "Feeling");
    assert_string_equal(ens_enum_name_raw(kept->enumeration, *(const int32_t *)kept->initial), "CROSS");
}

/* The key depends on no address, which is also what lets translation units share a type. */
static void a_type_described_at_run_time_serves_the_struct_of_that_name(void **state) {
    Game *game = *state;
    const ens_field_desc fields[] = {{.name = "hp", .kind = ENS_FIELD_INT32, .initial = &(int32_t){77}},
                                     {.name = "max", .kind = ENS_FIELD_INT32}};
    ens_type type = ens_define_type(game->book, &(ens_type_desc){.name = "Health", .fields = fields, .field_count = 2});
    assert_int_equal(type.key, ENS_TYPE(Health).key);
    ens_world *world = start(game);
    const Health *health = ens_get(world, ens_spawn(world, (Health, .max = 3)), Health);
    assert_true(health->hp == 77 && health->max == 3);
}

static void a_struct_of_the_same_name_and_another_size_is_refused(void **state) {
    Game *game = *state;
    const ens_field_desc field = {.name = "hp", .kind = ENS_FIELD_INT8};
    ens_type type = ens_define_type(game->book, &(ens_type_desc){.name = "Health", .fields = &field, .field_count = 1});
    ens_world *world = start(game);
    ens_entity e = ens_spawn_raw(world, (ens_prefab){0}, &(ens_value){.type = type}, 1);
    assert_null(ens_find(world, e, Health));
    assert_error(game, ENS_ERROR_WRONG_TYPE, "Health has 8 bytes here, but 1");
    assert_int_equal(ens_get(world, e, Health)->max, 0);
    assert_error(game, ENS_ERROR_WRONG_TYPE, "Health");
    *ens_edit(world, e, Health) = (Health){-1, -1};
    assert_error(game, ENS_ERROR_WRONG_TYPE, "Health");
    assert_status(ens_add(world, e, Health, .hp = 1), ENS_ERROR_WRONG_TYPE);
    assert_error(game, ENS_ERROR_WRONG_TYPE, "Health");
    assert_int_equal(*(const int8_t *)ens_get_raw(world, e, type), 0);
}

static void two_rulebooks_may_define_a_type_in_any_order(void **state) {
    Game *game = *state;
    ens_define(game->book, Health, Owner);
    ens_rulebook *book = ens_create_rulebook(NULL);
    ens_define(book, Immune, Owner, Health);
    ens_world *worlds[] = {start(game), ens_create_world(book, NULL)};
    ens_entity entities[2];
    for (int i = 0; i < 2; i++) entities[i] = ens_spawn(worlds[i], (Health, .hp = i), (Owner));
    for (int i = 0; i < 2; i++) assert_int_equal(ens_get(worlds[i], entities[i], Health)->hp, i);
    ens_destroy_world(worlds[1]);
    ens_destroy_rulebook(book);
}

static void tell_coins(ens_call *call) { say(call->world, "%d", ens_after(call, Purse)->coins); }

static void a_type_declared_in_a_header_is_one_type_in_two_translation_units(void **state) {
    Game *game = *state;
    assert_int_equal(purse_type_elsewhere().key, ENS_TYPE(Purse).key);
    assert_ok(ens_define(game->book, Purse));
    assert_ok(define_pay_elsewhere(game->book));
    ens_watch(game->book, Purse, tell_coins);
    ens_world *world = start(game);
    ens_entity e = ens_spawn(world, (Purse));
    assert_ok(ens_emit(world, Pay, .payee = e, .coins = 4));
    assert_story(game, "7");
    assert_int_equal(ens_get(world, e, Purse)->coins, 7);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GAME_TEST(every_number_starts_at_its_default),
        GAME_TEST(set_converts_a_value_to_the_type_of_its_field),
        GAME_TEST(every_kind_of_handle_can_be_stored),
        GAME_TEST(fields_not_named_keep_their_defaults_and_a_named_zero_wins),
        GAME_TEST(a_setting_can_be_any_expression_and_is_evaluated_once),
        GAME_TEST(a_component_can_be_replaced_by_part_of_itself),
        GAME_TEST(array_elements_are_named_and_set_one_by_one),
        GAME_TEST(an_array_can_be_given_in_braces),
        GAME_TEST(set_takes_only_whole_elements_of_one_field),
        GAME_TEST(an_index_past_its_array_is_refused_though_another_field_lies_there),
        GAME_TEST(an_enum_knows_the_names_of_its_values),
        GAME_TEST(an_enum_field_refuses_any_other_value),
        GAME_TEST(a_flush_refuses_a_bad_enum_written_through_a_pointer_to_a_watched_type),
        GAME_TEST(bools_and_prefabs_refuse_what_they_cannot_hold),
        GAME_TEST(a_tag_is_had_or_not),
        GAME_TEST(reflection_gives_kinds_offsets_and_defaults),
        GAME_TEST(types_are_listed_as_defined_and_found_by_name),
        GAME_TEST(any_form_of_field_can_be_marked_watched),
        GAME_TEST(the_longest_names_are_told_apart_by_their_last_byte),
        GAME_TEST(a_description_with_no_size_is_laid_out_in_order),
        GAME_TEST(a_description_is_copied),
        GAME_TEST(a_type_described_at_run_time_serves_the_struct_of_that_name),
        GAME_TEST(a_struct_of_the_same_name_and_another_size_is_refused),
        GAME_TEST(two_rulebooks_may_define_a_type_in_any_order),
        GAME_TEST(a_type_declared_in_a_header_is_one_type_in_two_translation_units),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
