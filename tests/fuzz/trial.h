/* What the fuzzers do: give a file to a world in play, and check what comes of that. */
#ifndef ENSUE_TESTS_FUZZ_TRIAL_H
#define ENSUE_TESTS_FUZZ_TRIAL_H

#include "../dungeon.h"
#include "../seals.h"
#include "settings.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

#define REQUIRE(world, condition)                                                                   \
    do {                                                                                            \
        if (condition) break;                                                                       \
        fprintf(stderr, "%s:%d: %s is false. The last error: %s\n", __FILE__, __LINE__, #condition, \
                ens_last_error(world)->message);                                                    \
        abort();                                                                                    \
    } while (0)

typedef struct Trial {
    ens_world *world;
    ens_load_desc desc;
    unsigned char *file; /* an exact copy, to repair */
    size_t size;
    ens_buffer before; /* the world's save */
} Trial;

static inline void check_line(const char *message, void *user) {
    (void)user;
    for (const char *at = message; *at; at++) {
        if ((unsigned char)*at < ' ') abort();
    }
}

static inline void check_error(const ens_error *error, void *user) { check_line(error->message, user); }

static inline ens_rulebook *rulebook_of(Edition edition) {
    static ens_rulebook *books[EDITIONS];
    if (books[edition]) return books[edition];
    books[edition] = ens_create_rulebook(&(ens_rulebook_desc){.logger = {check_error, NULL}});
    define_dungeon(books[edition], edition);
    return books[edition];
}

/* The input must not be empty. */
static inline Trial begin_trial(const uint8_t *data, size_t size) {
    ens_world_desc settings = {.max_chain = 200, .max_action_bytes = 1 << 20, .trace = data[0] & KEEPS_HISTORY};
    Trial trial = {.world = ens_create_world(rulebook_of((data[0] & EDITION_BITS) % EDITIONS), &settings),
                   .desc = {.on_loss = data[0] & ALLOWS_LOSS ? check_line : NULL, .max_bytes = 4 << 20},
                   .file = malloc(size > 1 ? size - 1 : 1),
                   .size = size - 1};
    if (!trial.world || !trial.file) abort();
    memcpy(trial.file, data + 1, trial.size);
    ens_spawn(trial.world, (Health), (Poisoned), (Diary, .name = ens_make_text(trial.world, "first")));
    REQUIRE(trial.world, ens_save(trial.world, &trial.before) == ENS_OK);
    return trial;
}

static inline void end_trial(Trial *trial) {
    ens_destroy_world(trial->world);
    ens_free_buffer(&trial->before);
    free(trial->file);
}

static inline void require_save(ens_world *world, const ens_buffer *expected) {
    ens_buffer save = {0};
    REQUIRE(world, ens_save(world, &save) == ENS_OK);
    REQUIRE(world, save.size == expected->size && memcmp(save.bytes, expected->bytes, save.size) == 0);
    ens_free_buffer(&save);
}

static inline void require_error(const ens_world *world, ens_status status) {
    REQUIRE(world, status == ens_last_error(world)->status && status > ENS_WAITING && status != ENS_ERROR_MEMORY);
}

static inline void require_refusal(Trial *trial, ens_status status) {
    require_error(trial->world, status);
    require_save(trial->world, &trial->before);
}

/* A load may mend the timers of an ens_every, so only a state that came of one is sure to come back `exactly`. */
static inline void require_round_trip(ens_world *world, bool exactly) {
    ens_buffer save = {0};
    ens_world *other = ens_clone(world, NULL);
    REQUIRE(world, other && ens_hash(other) == ens_hash(world));
    REQUIRE(world, ens_save(world, &save) == ENS_OK);
    REQUIRE(other, ens_load(other, save.bytes, save.size, NULL) == ENS_OK);
    if (exactly) {
        REQUIRE(other, ens_hash(other) == ens_hash(world));
        require_save(other, &save);
    }
    ens_destroy_world(other);
    ens_free_buffer(&save);
}

static inline void read_entity(const ens_world *world, ens_entity entity) {
    const ens_rulebook *book = ens_world_rulebook(world);
    char text[200];
    ens_type type;
    for (uint32_t i = 0; (type = ens_type_at(book, i)).key; i++) {
        const void *value = ens_describe(book, type)->kind == ENS_TYPE_EVENT ? NULL : ens_find_raw(world, entity, type);
        if (value) check_line(ens_format_value(world, type, value, text, sizeof text), NULL);
    }
    REQUIRE(world, ens_count(ens_children(world, entity)) == ens_child_count(world, entity));
    ens_timer timer;
    if (ens_timers_of(world, entity, &timer, 1)) REQUIRE(world, ens_read_timer(world, timer).owner.id == entity.id);
    ens_attachment attachment;
    if (ens_attachments_of(world, entity, &attachment, 1))
        REQUIRE(world, ens_read_attachment(world, attachment).subject.id == entity.id);
}

static inline void read_world(const ens_world *world) {
    uint32_t calm = 0;
    for (ens_query q = ens_select(world); ens_next(&q);) {
        read_entity(world, q.entity);
        calm += ens_has(world, q.entity, Health) && ens_get(world, q.entity, Health)->mood == CALM;
    }
    read_entity(world, ENS_WORLD);
    REQUIRE(world, ens_count(ens_lookup(world, (Health, .mood = CALM))) == calm);
}

/* Any of these may fail, since the state can be one that the game's rules reject. */
static inline void play_on(ens_world *world) {
    answer_all(world);
    ens_advance(world, 4);
    answer_all(world);
    ens_spawn(world, (Health), (Poisoned));
    for (ens_query q = ens_select(world, ENS_WITH(Health)); ens_next(&q);)
        ens_emit(world, Hit, .target = q.entity, .amount = 3);
    ens_destroy(world, ens_first(ens_select(world)));
    ens_flush(world);
}

/* Whatever a reader accepts must be a state like any other. */
static inline void require_sound_state(ens_world *world, bool came_of_load) {
    read_world(world);
    require_round_trip(world, came_of_load);
    uint64_t hash = ens_hash(world);
    ens_moment start = ens_mark(world);
    ens_choice choice;
    if (ens_open_choices(world, &choice, 1) && ens_cancel_choice(world, choice) == ENS_OK) {
        play_on(world);
        require_round_trip(world, false);
        REQUIRE(world, ens_rewind(world, start) == ENS_OK);
    }
    play_on(world);
    read_world(world);
    require_round_trip(world, came_of_load);
    for (ens_query q = ens_select(world); ens_next(&q);) ens_destroy(world, q.entity);
    ens_flush(world);
    REQUIRE(world, ens_rewind(world, start) == ENS_OK && ens_hash(world) == hash);
}

#endif
