/* A small game for the tests of rules: a few types, stock rules that tell the story, and a digest of the state. */
#ifndef ENSUE_TESTS_SKIRMISH_H
#define ENSUE_TESTS_SKIRMISH_H

#include "support.h"

ENS_COMPONENT(Label, (char, letter));
ENS_COMPONENT(Health, (int32_t, hp, 10), (int32_t, max, 10));
ENS_COMPONENT(Poison, (int32_t, loss, 2));
ENS_TAG(Immune);
ENS_TAG(Shielded);
ENS_SINGLETON(Score, (int32_t, points));

ENS_EVENT(Damage, (ens_entity, target), (ens_entity, source), (int32_t, amount), (int32_t, dealt));
ENS_EVENT(Note, (int32_t, number));
ENS_EVENT(Go);

/* Declares a test's `game`, and its `book` with the types above. */
#define SKIRMISH(state)              \
    Game *game = *(state);           \
    ens_rulebook *book = game->book; \
    assert_ok(ens_define(book, Label, Health, Poison, Immune, Shielded, Score, Damage, Note, Go))

/* Names a rule, and makes that name its word in the story. */
#define AS(word) .name = (word), .user = (word)

static inline Game *game_of(const ens_world *world) { return ens_world_user(world); }

/* An entity with this letter and 10 hp. */
static inline ens_entity unit(ens_world *world, char letter) {
    return ens_spawn(world, (Label, .letter = letter), (Health));
}

/* It also knows those that the open action has destroyed. */
static inline char letter_of(const ens_world *world, ens_entity entity) {
    const Label *label = ens_find_last(world, entity, Label);
    return (char)(label ? label->letter : entity.id == ENS_WORLD.id ? '@' : entity.id ? '?' : '-');
}

static inline ens_entity lettered(const ens_world *world, char letter) {
    for (ens_query q = ens_select(world, ENS_WITH(Label)); ens_next(&q);) {
        if (letter_of(world, q.entity) == letter) return q.entity;
    }
    return ENS_NONE;
}

static inline int hp(const ens_world *world, ens_entity entity) { return ens_get(world, entity, Health)->hp; }
static inline int points(const ens_world *world) { return ens_get(world, ENS_WORLD, Score)->points; }

/* Flushes the setting up, and forgets what the rules said about it. */
static inline void settle(Game *game) {
    assert_ok(ens_flush(game->world));
    game->story[0] = 0;
}

/* Stock rules. Those that say something take their word from AS. */

/* Says "word", or "word:a" if it runs for an entity. */
static inline void speak(ens_call *call) {
    if (call->entity.id) {
        say(call->world, "%s:%c", (const char *)call->user, letter_of(call->world, call->entity));
    } else {
        say(call->world, "%s", (const char *)call->user);
    }
}

/* Says "word:a" and then the hp: "10>7" for a change, "+10" for an arrival and "-7" for a removal. */
static inline void tell_hp(ens_call *call) {
    const char *word = call->user;
    char letter = letter_of(call->world, call->entity);
    int after = ens_after(call, Health)->hp;
    if (call->notice == ENS_CHANGED) {
        say(call->world, "%s:%c%d>%d", word, letter, ens_before(call, Health)->hp, after);
    } else {
        say(call->world, "%s:%c%c%d", word, letter, call->notice == ENS_ADDED ? '+' : '-', after);
    }
}

/* Says "word+a" for an arrival or entry, "word-a" for a removal or leave, and "word=a" for a change. */
static inline void tell_notice(ens_call *call) {
    int sign = call->notice & (ENS_ADDED | ENS_ENTERED) ? '+' : call->notice == ENS_CHANGED ? '=' : '-';
    say(call->world, "%s%c%c", (const char *)call->user, sign, letter_of(call->world, call->entity));
}

static inline void tell_note(ens_call *call) { say(call->world, "%d", ens_event(call, Note)->number); }

static inline void wound(ens_call *call) {
    Damage *damage = ens_event(call, Damage);
    ens_edit(call->world, damage->target, Health)->hp -= damage->amount;
    damage->dealt = damage->amount;
}

static inline void score(ens_call *call) { ens_edit(call->world, ENS_WORLD, Score)->points++; }
static inline void die(ens_call *call) { ens_destroy(call->world, call->entity); }
static inline void forbid(ens_call *call) { ens_refuse(call, "not today"); }
static inline void break_down(ens_call *call) { ens_fail(call->world, "broken"); }
static inline bool is_negative(const ens_call *call) { return ens_after(call, Health)->hp < 0; }

/* Says each beat as its kind, event or rule, and cause: "input(Damage) event(Note)<0". */
static inline void tell_beats(const ens_world *world, const ens_action *action) {
    static const char *const kinds[] = {"?",      "writes",  "input",  "event",  "timer",
                                        "system", "watcher", "ending", "answer", "cancel"};
    for (uint32_t i = 0; i < action->count; i++) {
        const ens_beat *beat = &action->beats[i];
        const char *subject = beat->event.key ? beat->event.name : beat->rule ? beat->rule : "";
        if (beat->cause < 0) {
            say(world, "%s(%s)", kinds[beat->kind], subject);
        } else {
            say(world, "%s(%s)<%d", kinds[beat->kind], subject, (int)beat->cause);
        }
    }
}

/* Checks the latest action's beats, in place of any story so far. */
#define assert_beats(game, expected)                        \
    do {                                                    \
        ens_action latest = ens_last_action((game)->world); \
        (game)->story[0] = 0;                               \
        tell_beats((game)->world, &latest);                 \
        assert_story(game, expected);                       \
    } while (0)

static inline void stir(uint64_t *digest, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) *digest = (*digest ^ ((const unsigned char *)bytes)[i]) * UINT64_C(0x100000001B3);
}

static inline void stir_number(uint64_t *digest, uint64_t number) { stir(digest, &number, sizeof number); }

static inline void stir_entity(uint64_t *digest, const ens_world *world, ens_entity entity) {
    enum { MOST = 16 };
    const ens_rulebook *book = ens_world_rulebook(world);
    stir_number(digest, entity.id);
    for (uint32_t i = 0; ens_type_at(book, i).key; i++) {
        const ens_type_desc *type = ens_describe(book, ens_type_at(book, i));
        const void *value = type->kind == ENS_TYPE_EVENT ? NULL : ens_find_raw(world, entity, ens_type_at(book, i));
        stir_number(digest, value != NULL);
        if (value && type->field_count) stir(digest, value, type->size);
    }
    for (ens_query q = ens_children(world, entity); ens_next(&q);) stir_number(digest, q.entity.id);

    ens_timer timers[MOST];
    for (uint32_t i = 0, count = ens_timers_of(world, entity, timers, MOST); i < count && i < MOST; i++) {
        stir_number(digest, timers[i].id);
        stir_number(digest, (uint64_t)ens_read_timer(world, timers[i]).due);
    }
    ens_attachment attachments[MOST];
    for (uint32_t i = 0, count = ens_attachments_of(world, entity, attachments, MOST); i < count && i < MOST; i++) {
        stir_number(digest, attachments[i].id);
        stir_number(digest, ens_read_attachment(world, attachments[i]).holder.id);
    }
}

/* A digest of all that can be read without writing. */
static inline uint64_t visible_state(const ens_world *world) {
    uint64_t digest = 1;
    stir_number(&digest, (uint64_t)ens_now(world));
    stir_number(&digest, ens_ended(world));
    stir_entity(&digest, world, ENS_WORLD);
    for (ens_query q = ens_select(world); ens_next(&q);) stir_entity(&digest, world, q.entity);
    return digest;
}

/* It also covers the next handles and the next roll. It flushes, and replaces the latest action. */
static inline uint64_t whole_state(ens_world *world) {
    assert_ok(ens_begin(world));
    uint64_t digest = visible_state(world);
    stir_number(&digest, ens_spawn(world).id);
    stir_number(&digest, ens_schedule(world, (Go), .after = 1).id);
    stir_number(&digest, (uint64_t)ens_roll(world, NULL, INT32_MAX));
    assert_ok(ens_abort(world));
    return digest;
}

#define assert_unchanged(world, digest) assert_int_equal(whole_state(world), digest)

#define assert_says(text, part)                                                      \
    do {                                                                             \
        if (!strstr(text, part)) fail_msg("\"%s\" does not say \"%s\"", text, part); \
    } while (0)

#define assert_advance(world, asked, done, outcome)        \
    do {                                                   \
        ens_progress progress = ens_advance(world, asked); \
        assert_status(progress.status, outcome);           \
        assert_int_equal(progress.ticks, done);            \
    } while (0)

#endif
