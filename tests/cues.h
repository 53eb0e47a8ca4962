/* What the tests of stages and held views share: a game with a stage, and ways to tell of cues. */
#ifndef ENSUE_TESTS_CUES_H
#define ENSUE_TESTS_CUES_H

#include "asking.h"

ENS_EVENT(Walk, (ens_entity, walker), (int32_t, x));

typedef struct Production {
    Game game;
    ens_stage *stage, *remote;
    ens_feed *feed; /* of the remote stage */
    ens_buffer bytes;
} Production;

static inline Production *production_of(Game *game) { return (Production *)game; }

static inline void walk(ens_call *call) { ens_set(call->world, call->entity, Position, x, ens_event(call, Walk)->x); }

static inline int set_up_production(void **state) {
    Production *production = *state = calloc(1, sizeof(Production));
    if (!production) return -1;
    production->game.book = ens_create_rulebook(&(ens_rulebook_desc){.logger = {note_error, production}});
    return production->game.book ? 0 : -1;
}

static inline int tear_down_production(void **state) {
    Production *production = *state;
    ens_destroy_stage(production->stage);
    ens_destroy_stage(production->remote);
    ens_destroy_feed(production->feed);
    ens_free_buffer(&production->bytes);
    return tear_down(state);
}

#define STAGE_TEST(test) cmocka_unit_test_setup_teardown(test, set_up_production, tear_down_production)

/* As SKIRMISH, with some of the campaign's types too. Damage wounds, and Walk moves. */
#define PRODUCTION(state)                                               \
    SKIRMISH(state);                                                    \
    assert_ok(ens_define(book, Position, Name, Map, Loot, Pick, Walk)); \
    ens_reduce(book, Damage, wound, .role = "target");                  \
    ens_reduce(book, Walk, walk, .role = "walker")

/* Creates the game's stage, in place of any earlier one. */
static inline ens_stage *open_stage_with(Game *game, ens_stage_desc desc) {
    Production *production = production_of(game);
    ens_destroy_stage(production->stage);
    production->stage = ens_create_stage(game->world, &desc);
    if (!production->stage) fail_msg("no stage: %s", game->error.message);
    return production->stage;
}

static inline ens_stage *open_stage(Game *game) { return open_stage_with(game, (ens_stage_desc){0}); }

static inline void pass_on_bytes(Game *game) {
    Production *production = production_of(game);
    assert_ok(ens_receive(production->remote, production->bytes.bytes, production->bytes.size));
    production->bytes.size = 0;
}

static inline ens_stage *open_remote_stage(Game *game) {
    Production *production = production_of(game);
    ens_destroy_stage(production->remote);
    ens_destroy_feed(production->feed);
    production->feed = ens_create_feed(game->world, ENS_NONE, &production->bytes);
    production->remote = ens_create_remote_stage(game->book, &(ens_stage_desc){.user = game});
    assert_true(production->feed && production->remote);
    pass_on_bytes(game);
    return production->remote;
}

static inline void hit(ens_world *world, ens_entity target, int32_t amount) {
    assert_ok(ens_emit(world, Damage, .target = target, .amount = amount));
}

/* Cues, by their position among those that wait. */

static inline const ens_cue *cue_at(const ens_stage *stage, int position) {
    const ens_cue *cue = ens_next_cue(stage, 0);
    while (cue && position-- > 0) cue = ens_next_cue(stage, cue->id);
    assert_non_null(cue);
    return cue;
}

static inline void show_at(ens_stage *stage, int position) { assert_ok(ens_show(stage, cue_at(stage, position)->id)); }

static inline void show_all(ens_stage *stage) {
    while (ens_next_cue(stage, 0)) show_at(stage, 0);
}

static inline const char *kind_name(ens_beat_kind kind) {
    static const char *const kinds[] = {"?",       "writes",  "input",  "event",  "timer",     "system",
                                        "watcher", "ending",  "answer", "cancel", "rewind",    "load",
                                        "skip",    "revoked", "clock",  "news",   "retraction"};
    return kinds[kind];
}

/* Says each waiting cue as its kind, its event or rule, and its cause if that waits: "input(Go) event(Note)<0". */
static inline void tell_cues(const ens_stage *stage) {
    const ens_world *shown = ens_stage_world(stage);
    for (const ens_cue *cue = ens_next_cue(stage, 0); cue; cue = ens_next_cue(stage, cue->id)) {
        const char *subject = cue->beat.event.key ? cue->beat.event.name : cue->beat.rule ? cue->beat.rule : "";
        if (ens_find_cue(stage, cue->cause)) {
            say(shown, "%s(%s)<%d", kind_name(cue->beat.kind), subject, (int)(cue->cause - cue_at(stage, 0)->id));
        } else {
            say(shown, "%s(%s)", kind_name(cue->beat.kind), subject);
        }
    }
}

/* Checks the waiting cues, in place of any story so far. */
#define assert_cues(stage, expected)                  \
    do {                                              \
        Game *told = game_of(ens_stage_world(stage)); \
        told->story[0] = 0;                           \
        tell_cues(stage);                             \
        assert_story(told, expected);                 \
    } while (0)

/* Stock views. */

/* Says "hit:a3" for Damage, the number of a Note, the prize of a Loot, or else the event's name or the beat's kind. A
 * retraction has a minus before it. */
static inline void tell_heard(const ens_view *view) {
    const ens_world *world = view->world;
    const ens_beat *beat = view->beat;
    const char *sign = beat->kind == ENS_BEAT_RETRACTION ? "-" : "";
    const Damage *damage = ens_heard(view, Damage);
    const Note *note = ens_heard(view, Note);
    const Loot *loot = ens_heard(view, Loot);
    if (damage) {
        say(world, "%shit:%c%d", sign, letter_of(world, damage->target), damage->amount);
    } else if (note) {
        say(world, "%s%d", sign, note->number);
    } else if (loot) {
        say(world, "%s%s", sign, ens_text_chars(world, loot->prize));
    } else {
        say(world, "%s%s", sign, beat->payload ? beat->event.name : kind_name(beat->kind));
    }
}

static inline void listen_to(const ens_world *world) {
    assert_true(ens_listen_all(world, tell_heard, .retract = tell_heard).id);
}

/* Says "a=10". */
static inline void tell_health(const ens_view *view) {
    say(view->world, "%c=%d", letter_of(view->world, view->entity), ens_read(view->world, view->entity, Health, hp));
}

/* It forgets what the first run says. */
static inline void bind_health(const ens_world *world, ens_entity entity) {
    assert_true(ens_bind(world, tell_health, .entity = entity).id);
    game_of(world)->story[0] = 0;
}

/* Comparing. */

static inline uint64_t stage_hash(ens_stage *stage) {
    ens_world *clone = ens_clone_stage(stage, NULL);
    assert_non_null(clone);
    uint64_t hash = ens_hash(clone);
    ens_destroy_world(clone);
    return hash;
}

#define assert_caught_up(stage, world)                        \
    do {                                                      \
        assert_null(ens_next_cue(stage, 0));                  \
        assert_int_equal(stage_hash(stage), ens_hash(world)); \
    } while (0)

#endif
