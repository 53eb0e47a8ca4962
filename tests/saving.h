/* What the tests of saves and recordings share: one game that writes bytes, and another that reads them. */
#ifndef ENSUE_TESTS_SAVING_H
#define ENSUE_TESTS_SAVING_H

#include "support.h"

typedef struct Transfer {
    Game *writer, *reader;
    ens_buffer bytes;
} Transfer;

static inline int set_up_transfer(void **state) {
    void *writer = NULL, *reader = NULL;
    Transfer *transfer = *state = calloc(1, sizeof(Transfer));
    if (!transfer) return -1;
    int failed = set_up(&writer) | set_up(&reader);
    *transfer = (Transfer){.writer = writer, .reader = reader};
    return failed;
}

static inline int tear_down_transfer(void **state) {
    Transfer *transfer = *state;
    int failed = tear_down(&(void *){transfer->writer}) | tear_down(&(void *){transfer->reader});
    ens_free_buffer(&transfer->bytes);
    free(transfer);
    return failed;
}

#define TRANSFER_TEST(test) cmocka_unit_test_setup_teardown(test, set_up_transfer, tear_down_transfer)

/* Declares `writer`, `reader` and `bytes`. */
#define TRANSFER(state)                                                                      \
    Game *writer = ((Transfer *)*(state))->writer, *reader = ((Transfer *)*(state))->reader; \
    ens_buffer *bytes = &((Transfer *)*(state))->bytes;                                      \
    (void)writer, (void)reader, (void)bytes

/* Gives a game an empty rulebook again. */
static inline ens_rulebook *start_over(Game *game) {
    ens_destroy_world(game->world);
    ens_destroy_rulebook(game->book);
    game->world = NULL;
    return game->book = ens_create_rulebook(&(ens_rulebook_desc){.logger = {note_error, game}});
}

/* The game's world, which it starts if need be. */
static inline ens_world *world_of(Game *game) { return game->world ? game->world : start(game); }

static inline ens_status load(Game *game, const ens_buffer *save) {
    return ens_load(world_of(game), save->bytes, save->size, NULL);
}

static inline ens_status start_replay(Game *game, const ens_buffer *recording) {
    return ens_start_replay(world_of(game), recording->bytes, recording->size, NULL);
}

/* Saves the writer's world, and loads it into the reader's. */
static inline ens_status carry(void **state, const ens_load_desc *desc) {
    TRANSFER(state);
    assert_ok(ens_save(world_of(writer), bytes));
    return ens_load(world_of(reader), bytes->bytes, bytes->size, desc);
}

static inline void tell_loss(const char *message, void *game) { say(((Game *)game)->world, "[%s]", message); }

/* Each loss goes into the game's story. */
#define ALLOWING_LOSS(game) (&(ens_load_desc){.on_loss = tell_loss, .user = (game)})

static inline ens_replay_info play_to_end(ens_world *world) {
    while (ens_replay_next(world)) continue;
    return ens_read_replay(world);
}

#define assert_same_bytes(a, b)                                 \
    do {                                                        \
        assert_int_equal((a)->size, (b)->size);                 \
        assert_memory_equal((a)->bytes, (b)->bytes, (a)->size); \
    } while (0)

static inline void assert_saves_as(ens_world *world, const ens_buffer *expected) {
    ens_buffer save = {0};
    assert_ok(ens_save(world, &save));
    assert_same_bytes(&save, expected);
    ens_free_buffer(&save);
}

/* For worlds whose rulebooks are alike. */
static inline void assert_same_state(ens_world *a, ens_world *b) {
    ens_buffer save = {0};
    assert_int_equal(ens_hash(a), ens_hash(b));
    assert_ok(ens_save(a, &save));
    assert_saves_as(b, &save);
    ens_free_buffer(&save);
}

/* Checks a component, given as ens_format_value writes it. */
#define assert_value(world, entity, expected) assert_string_equal(value_like(world, entity, expected), expected)

static inline const char *value_like(const ens_world *world, ens_entity entity, const char *model) {
    static char text[512];
    char name[ENS_MAX_TYPE_NAME + 1];
    (void)snprintf(name, sizeof name, "%.*s", (int)strcspn(model, "{"), model);
    ens_type type = ens_type_named(ens_world_rulebook(world), name);
    return ens_format_value(world, type, ens_get_raw(world, entity, type), text, sizeof text);
}

/* Types described at run time, so that two rulebooks can mean different things by one name. */

#define FIELD(field_name, field_kind, ...) \
    { .name = (field_name), .kind = ENS_FIELD_##field_kind, __VA_ARGS__ }
#define INT(name, value) FIELD(name, INT32, .initial = &(int32_t){value})

#define describe(game, name, ...)                                                               \
    ens_define_type((game)->book,                                                               \
                    &(ens_type_desc){name, ENS_TYPE_COMPONENT, (ens_field_desc[]){__VA_ARGS__}, \
                                     sizeof((ens_field_desc[]){__VA_ARGS__}) / sizeof(ens_field_desc), 0})

/* An entity that has the type's defaults. */
static inline ens_entity spawn_with(Game *game, ens_type type) {
    return ens_spawn_raw(world_of(game), (ens_prefab){0}, &(ens_value){.type = type}, 1);
}

#endif
