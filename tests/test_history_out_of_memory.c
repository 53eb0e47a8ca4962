/* Fails each allocation in turn through marks, undo, previews, clones, choices, saves and recordings. The call that
 * wanted it reports that, changes nothing, and can be tried again; and nothing leaks. */
#include "campaign.h"
#include "tally.h"

typedef struct Trial {
    Tally tally;
    const Course *course;
    ens_world_desc desc;
    ens_world *world, *other; /* the other is a source to copy from, and its memory is not counted */
    ens_buffer buffer;
    const ens_buffer *given; /* a save or a recording */
    ens_moment mark;
    int step; /* of the campaign, which the world is at */
    int errors;
} Trial;

/* Makes one call, and if that succeeds moves `step`. ENS_ENDED means that there are no more. */
typedef ens_status Script(Trial *t, int call);

static void note_lack(const ens_error *error, void *user) {
    if (error->status != ENS_ERROR_MEMORY) fail_msg("%s", error->message);
    ((Trial *)user)->errors++;
}

static ens_status status_of(bool succeeded) { return succeeded ? ENS_OK : ENS_ERROR_MEMORY; }

static ens_status arrive(Trial *t, ens_status status, int step) {
    if (!status) t->step = step;
    return status;
}

/* The host's writes would stand if their flush failed, so they go in a transaction. */
static ens_status take_step(ens_world *world, int step) {
    if (step != MEDDLE) return play(world, step);
    ens_begin(world);
    play(world, step);
    return ens_commit(world);
}

static ens_status go_on(Trial *t) { return arrive(t, take_step(t->world, t->step), t->step + 1); }

/* Looking must neither fail nor count. */
static void check_the_world(Trial *t) {
    Tally counted = t->tally;
    t->tally.fail_to = 0;
    if (contents(t->world) != t->course->contents[t->step] || ens_hash(t->world) != t->course->hashes[t->step]) {
        fail_msg("after request %zu failed, the world is not as before step %d", counted.fail_from, t->step);
    }
    t->tally.requests = counted.requests;
    t->tally.fail_to = counted.fail_to;
}

/* Returns whether the request was ever made. */
static bool run_trial(Trial *t, Script *script, size_t request, bool and_the_rest) {
    t->desc.allocator = tally_allocator(&t->tally);
    t->desc.logger = (ens_logger){note_lack, t};
    t->world = ens_clone(t->other, &t->desc);
    t->tally.fail_from = t->tally.requests + request;
    t->tally.fail_to = and_the_rest ? SIZE_MAX : t->tally.fail_from;
    for (int call = 0;; call++) {
        ens_status status = script(t, call);
        if (status == ENS_ENDED) break;
        if (status == ENS_OK) continue;
        assert_status(status, ENS_ERROR_MEMORY);
        assert_true(t->tally.failures > 0 && t->errors > 0);
        t->tally.fail_to = 0;
        check_the_world(t);
        assert_ok(script(t, call));
    }
    check_the_world(t);
    ens_destroy_world(t->world);
    ens_free_buffer(&t->buffer);
    assert_true(t->tally.bytes == 0 && t->tally.blocks == 0);
    return t->tally.failures > 0;
}

/* Each trial starts at the model's step. Each request fails alone, and then with all that follow. */
static void fail_each_request(Game *game, Script *script, Trial model) {
    Course course = chart_course(game);
    model.course = &course;
    model.other = start(game);
    play_steps(model.other, 0, model.step);
    size_t request = 1;
    for (Trial t = model; run_trial(&t, script, request, false); t = model, request++) {
        t = model;
        run_trial(&t, script, request, true);
    }
    assert_true(request > 5);
}

static ens_status act_undo_and_redo(Trial *t, int call) {
    enum { FIRST = MEDDLE, END = RUMMAGE, COUNT = END - FIRST };
    if (call == 0) return status_of((t->mark = ens_mark(t->world)).id);
    if (call <= COUNT) return go_on(t);
    if (call <= 2 * COUNT) return arrive(t, ens_undo(t->world), t->step - 1);
    if (call <= 3 * COUNT) return arrive(t, ens_redo(t->world), t->step + 1);
    return call == 3 * COUNT + 1 ? arrive(t, ens_rewind(t->world, t->mark), FIRST) : ENS_ENDED;
}

static void through_marks_choices_undo_and_redo(void **state) {
    CAMPAIGN(state);
    fail_each_request(game, act_undo_and_redo, (Trial){.step = MEDDLE});
}

/* Any of the host's writes may fail, and so may their flush. The history must have just what stands. */
static ens_status meddle_and_rewind(Trial *t, int call) {
    if (call == 0) return status_of((t->mark = ens_mark(t->world)).id);
    ens_hash(t->world);
    play(t->world, MEDDLE);
    t->tally.fail_to = 0;
    ens_moment after = ens_mark(t->world);
    uint64_t hash = fresh_hash(t->world);
    assert_int_equal(ens_hash(t->world), hash);
    assert_ok(ens_rewind(t->world, t->mark));
    assert_ok(ens_rewind(t->world, after));
    assert_int_equal(fresh_hash(t->world), hash);
    assert_ok(ens_rewind(t->world, t->mark));
    return ENS_ENDED;
}

static void through_the_hosts_writes_and_their_flush(void **state) {
    CAMPAIGN(state);
    fail_each_request(game, meddle_and_rewind, (Trial){.step = MEDDLE});
    fail_each_request(game, meddle_and_rewind, (Trial){.step = MEDDLE, .desc = {.trace = true, .sync_test = true}});
}

static ens_status explain(Trial *t) {
    return status_of(ens_why(t->world, hero(t->world, 'a'), Name, deeds).count == 2);
}

static ens_status act_and_explain(Trial *t, int call) {
    return t->step < RUMMAGE ? go_on(t) : call == RUMMAGE - FIRST_RAID ? explain(t) : ENS_ENDED;
}

static void through_tracing_and_the_sync_test(void **state) {
    CAMPAIGN(state);
    fail_each_request(game, act_and_explain, (Trial){.step = FIRST_RAID, .desc = {.trace = true, .sync_test = true}});
}

static ens_status preview_a_raid(Trial *t) {
    ens_status status = ens_begin_preview(t->world);
    if (!status) status = play(t->world, SECOND_RAID);
    if (!status) status = play(t->world, ANSWER);
    if (!status) assert_int_equal(ens_hash(t->world), t->course->hashes[ANSWER + 1]);
    ens_end_preview(t->world);
    return status;
}

/* A hash cannot fail: with no memory it reads the whole world. */
static ens_status preview_and_hash(Trial *t, int call) {
    if (call > 1) assert_int_equal(ens_hash(t->world), t->course->hashes[t->step]);
    return call < 2 ? preview_a_raid(t) : t->step < RUMMAGE ? go_on(t) : ENS_ENDED;
}

static void through_previews_and_hashes(void **state) {
    CAMPAIGN(state);
    fail_each_request(game, preview_and_hash, (Trial){.step = SECOND_RAID});
}

static ens_status make_a_clone(Trial *t, int call) {
    if (call) return ENS_ENDED;
    ens_world *clone = ens_clone(t->world, &t->desc);
    if (!clone) return ENS_ERROR_MEMORY;
    ens_destroy_world(t->world);
    t->world = clone;
    return ENS_OK;
}

static void through_a_clone(void **state) {
    CAMPAIGN(state);
    fail_each_request(game, make_a_clone, (Trial){.step = ANSWER, .desc = {.history_actions = 2}});
}

static ens_status take_a_later_state(Trial *t, int call) {
    if (call) return call == 1 ? go_on(t) : ENS_ENDED;
    ens_world *source = ens_clone(t->other, NULL);
    assert_ok(ens_load(source, t->given->bytes, t->given->size, NULL));
    ens_status status = ens_clone_into(t->world, source);
    ens_destroy_world(source);
    return arrive(t, status, CANCEL);
}

static ens_status load_and_save(Trial *t, int call) {
    if (call == 0) return arrive(t, ens_load(t->world, t->given->bytes, t->given->size, NULL), CANCEL);
    if (call > 1) return call == 2 ? go_on(t) : ENS_ENDED;
    ens_status status = ens_save(t->world, &t->buffer);
    assert_int_equal(t->buffer.size, status ? 0 : t->given->size);
    return status;
}

static void fail_with_a_waiting_save(Game *game, Script *script) {
    ens_buffer save = {0};
    play_steps(start(game), 0, CANCEL);
    assert_ok(ens_save(game->world, &save));
    fail_each_request(game, script, (Trial){.step = MUSTER, .given = &save, .desc = {.history_actions = 2}});
    ens_free_buffer(&save);
}

static void through_a_clone_into_a_used_world(void **state) {
    CAMPAIGN(state);
    fail_with_a_waiting_save(game, take_a_later_state);
}

static void through_a_load_and_a_save(void **state) {
    CAMPAIGN(state);
    fail_with_a_waiting_save(game, load_and_save);
}

static ens_status replay(ens_world *world, const ens_buffer *recording) {
    ens_status status = ens_start_replay(world, recording->bytes, recording->size, NULL);
    while (!status && ens_replay_next(world)) continue;
    return status ? status : ens_read_replay(world).status;
}

/* If the recording runs out of memory play goes on, and what it has so far must still replay. */
static ens_status stop_and_check(Trial *t) {
    ens_status status = ens_stop_recording(t->world);
    if (status) assert_status(status, ENS_ERROR_MEMORY);
    ens_world *viewer = ens_clone(t->other, NULL);
    assert_ok(replay(viewer, &t->buffer));
    assert_int_equal(ens_read_replay(viewer).cut_short, status != ENS_OK);
    if (!status) assert_int_equal(ens_hash(viewer), t->course->hashes[t->step]);
    ens_destroy_world(viewer);
    return ENS_ENDED;
}

static ens_status record_a_raid(Trial *t, int call) {
    if (call == 0) return ens_record(t->world, &t->buffer);
    if (call == 4) return arrive(t, ens_undo(t->world), t->step - 1);
    return t->step < RUMMAGE ? go_on(t) : stop_and_check(t);
}

static void through_a_recording(void **state) {
    CAMPAIGN(state);
    fail_each_request(game, record_a_raid, (Trial){.step = FIRST_RAID, .desc = {.history_actions = 2}});
}

/* A replay that fails leaves the world after its last whole action, and must start again. */
static ens_status replay_a_raid(Trial *t, int call) {
    if (call) return ENS_ENDED;
    ens_status status = replay(t->world, t->given);
    if (ens_read_replay(t->world).count) t->step = FIRST_RAID + (int)ens_read_replay(t->world).played;
    return status;
}

static void through_a_replay(void **state) {
    CAMPAIGN(state);
    ens_buffer recording = {0};
    ens_world *world = start(game);
    play_steps(world, 0, FIRST_RAID);
    assert_ok(ens_record(world, &recording));
    play_steps(world, FIRST_RAID, RUMMAGE);
    assert_ok(ens_stop_recording(world));
    fail_each_request(game, replay_a_raid, (Trial){.step = MUSTER, .given = &recording});
    ens_free_buffer(&recording);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GAME_TEST(through_marks_choices_undo_and_redo),
        GAME_TEST(through_the_hosts_writes_and_their_flush),
        GAME_TEST(through_tracing_and_the_sync_test),
        GAME_TEST(through_previews_and_hashes),
        GAME_TEST(through_a_clone),
        GAME_TEST(through_a_clone_into_a_used_world),
        GAME_TEST(through_a_load_and_a_save),
        GAME_TEST(through_a_recording),
        GAME_TEST(through_a_replay),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
