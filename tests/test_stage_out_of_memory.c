/* Fails each allocation in turn while stages and feeds follow a world. Nothing leaks, the world stays on course, and
 * each stage catches up once memory returns. */
#include "cues.h"
#include "tally.h"

typedef struct Trial {
    Tally tally;
    const Course *course;
    ens_world *model; /* at the first step; its memory is not counted */
    const ens_buffer *save;
    ens_world *world;
    ens_stage *stage;
    ens_feed *feed; /* if the stage is remote */
    ens_buffer bytes;
    int step; /* of the campaign, which the world is at */
    int errors;
    int32_t label; /* as a binding on the stage last left it */
} Trial;

typedef void Script(Trial *t);

static void note_lack(const ens_error *error, void *user) {
    if (error->status != ENS_ERROR_MEMORY) fail_msg("%s", error->message);
    ((Trial *)user)->errors++;
}

/* If a call fails it must say why. Then memory returns, and it must succeed. */
#define insist(t, call)                                  \
    do {                                                 \
        ens_status outcome = (call);                     \
        if (!outcome) break;                             \
        assert_status(outcome, ENS_ERROR_MEMORY);        \
        assert_true((t)->tally.failures && (t)->errors); \
        (t)->tally.fail_to = 0;                          \
        assert_ok(call);                                 \
    } while (0)

static ens_status status_of(bool succeeded) { return succeeded ? ENS_OK : ENS_ERROR_MEMORY; }

static void play_until(Trial *t, int end) {
    for (; t->step < end; t->step++) insist(t, play(t->world, t->step));
}

static void write_label(const ens_view *view) {
    ((Trial *)view->user)->label = ens_read(view->world, ENS_WORLD, Score, points);
}

static void open_local_stage(Trial *t) {
    insist(t, status_of((t->stage = ens_create_stage(t->world, NULL)) != NULL));
    insist(t, status_of(ens_bind(ens_stage_world(t->stage), write_label, .user = t).id));
}

static void receive(Trial *t) {
    if (t->feed) insist(t, ens_receive(t->stage, t->bytes.bytes, t->bytes.size));
    t->bytes.size = 0;
}

static void open_feed_and_stage(Trial *t) {
    ens_stage_desc desc = {.allocator = tally_allocator(&t->tally), .logger = {note_lack, t}};
    ens_rulebook *book = (ens_rulebook *)ens_world_rulebook(t->world);
    insist(t, status_of((t->feed = ens_create_feed(t->world, ENS_NONE, &t->bytes)) != NULL));
    insist(t, status_of((t->stage = ens_create_remote_stage(book, &desc)) != NULL));
    insist(t, status_of(ens_bind(ens_stage_world(t->stage), write_label, .user = t).id));
    receive(t);
}

static void show_everything(Trial *t) {
    receive(t);
    while (ens_next_cue(t->stage, 0)) insist(t, ens_show(t->stage, ens_next_cue(t->stage, 0)->id));
}

/* The next action brings whatever the stage missed. */
static void check_the_stage(Trial *t) {
    t->tally.fail_to = 0;
    assert_at(t->world, t->course, t->step);
    play_until(t, t->step + 1);
    show_everything(t);
    assert_int_equal(contents(ens_stage_world(t->stage)), t->course->contents[t->step]);
    assert_int_equal(stage_hash(t->stage), t->course->hashes[t->step]);
    assert_int_equal(t->label, points(t->world));
}

/* Returns whether the request was ever made. */
static bool run_trial(Trial t, Script *open, Script *script, size_t request, size_t last) {
    t.world = ens_clone(t.model, &(ens_world_desc){.allocator = tally_allocator(&t.tally), .logger = {note_lack, &t}});
    if (open) open(&t);
    t.tally.fail_from = t.tally.requests + request;
    t.tally.fail_to = t.tally.requests + last;
    script(&t);
    check_the_stage(&t);
    ens_destroy_world(t.world);
    ens_destroy_stage(t.stage);
    ens_destroy_feed(t.feed);
    ens_free_buffer(&t.bytes);
    assert_true(t.tally.bytes == 0 && t.tally.blocks == 0);
    return t.tally.failures > 0;
}

/* `open` may be NULL, and has all the memory that it wants. Each request fails alone, and every fourth also with all
 * that follow. */
static void fail_each_request(Game *game, Script *open, Script *script) {
    Course course = chart_course(game);
    ens_buffer *save = &production_of(game)->bytes;
    play_steps(start(game), 0, CANCEL);
    assert_ok(ens_save(game->world, save));
    Trial model = {.course = &course, .model = start(game), .save = save, .step = FIRST_RAID};
    play_steps(model.model, 0, FIRST_RAID);
    size_t request = 1;
    for (; run_trial(model, open, script, request, request); request++) {
        if (request % 4 == 0) run_trial(model, open, script, request, SIZE_MAX / 2);
    }
    assert_true(request > 5);
}

static void play_and_show(Trial *t) {
    play_until(t, CANCEL);
    show_everything(t);
    play_until(t, RUMMAGE);
    receive(t);
    insist(t, ens_skip(t->stage));
}

static void load_and_skip(Trial *t) {
    insist(t, ens_load(t->world, t->save->bytes, t->save->size, NULL));
    t->step = CANCEL;
    play_until(t, SECOND_RAID);
    receive(t);
    insist(t, ens_skip(t->stage));
}

/* A release that fails has still ended the hold. */
static void roll_back(Trial *t) {
    ens_moment mark;
    insist(t, status_of((mark = ens_mark(t->world)).id));
    play_until(t, SECOND_RAID);
    insist(t, ens_undo(t->world));
    insist(t, ens_hold_views(t->world));
    insist(t, ens_rewind(t->world, mark));
    t->step = FIRST_RAID;
    play_until(t, CANCEL);
    ens_status status = ens_release_views(t->world);
    if (status) assert_status(status, ENS_ERROR_MEMORY);
    show_everything(t);
}

static void through_the_making_of_a_stage(void **state) {
    CAMPAIGN(state);
    fail_each_request(game, NULL, open_local_stage);
}

static void through_the_making_of_a_feed_and_a_remote_stage(void **state) {
    CAMPAIGN(state);
    fail_each_request(game, NULL, open_feed_and_stage);
}

static void through_actions_choices_showing_and_skipping(void **state) {
    CAMPAIGN(state);
    fail_each_request(game, open_local_stage, play_and_show);
    fail_each_request(game, open_feed_and_stage, play_and_show);
}

static void through_a_load(void **state) {
    CAMPAIGN(state);
    fail_each_request(game, open_local_stage, load_and_skip);
    fail_each_request(game, open_feed_and_stage, load_and_skip);
}

static void through_a_rollback(void **state) {
    CAMPAIGN(state);
    fail_each_request(game, open_local_stage, roll_back);
    fail_each_request(game, open_feed_and_stage, roll_back);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STAGE_TEST(through_the_making_of_a_stage),
        STAGE_TEST(through_the_making_of_a_feed_and_a_remote_stage),
        STAGE_TEST(through_actions_choices_showing_and_skipping),
        STAGE_TEST(through_a_load),
        STAGE_TEST(through_a_rollback),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
