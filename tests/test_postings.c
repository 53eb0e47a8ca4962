/* What passes outside an action: news, posted inputs, and the log. */
#include "tavern.h"

static void hear_pay(const ens_view *view) {
    say(view->world, "%s%d", view->beat->kind == ENS_BEAT_NEWS ? "news" : "pay", ens_heard(view, Pay)->gold);
}

static void hear_words(const ens_view *view) {
    say(view->world, "%s", ens_text_chars(view->world, ens_heard(view, Whisper)->words));
}

static int32_t gold(const ens_world *world) { return ens_get(world, ENS_WORLD, Till)->gold; }

static void news_comes_at_once_runs_no_rule_and_leaves_no_trace(void **state) {
    Game *game = *state;
    ens_world *world = open_tavern(game);
    ens_buffer recording = {0};
    ens_record(world, &recording);
    size_t size = recording.size;
    uint64_t hash = ens_hash(world);
    assert_ok(ens_tell(world, Pay, .gold = 1));
    ens_listen(world, Pay, hear_pay);
    assert_ok(ens_tell(world, Pay, .gold = 2));
    assert_story(game, "news2");
    assert_true(ens_hash(world) == hash && recording.size == size && ens_read_history(world).undoable == 0);
    ens_stop_recording(world);
    ens_free_buffer(&recording);

    ens_begin(world);
    ens_tell(world, Pay, .gold = 3);
    assert_story(game, "news3");
    ens_abort(world);
}

static void news_finds_its_audience_and_stays_in_its_world(void **state) {
    Game *game = *state;
    ens_world *world = open_tavern(game);
    ens_entity ann = ens_spawn(world);
    ens_world *twin = ens_clone(world, &(ens_world_desc){.hub = ens_hub_of(world), .user = game});
    ens_listen(world, Whisper, hear_words, .audience = ann);
    ens_tell(twin, Whisper, .audience = ann, .words = ens_make_text(twin, "elsewhere"));
    ens_tell(world, Whisper, .words = ens_make_text(world, "nobody"));
    ens_tell(world, Whisper, .audience = ann, .words = ens_make_text(world, "psst"));
    assert_story(game, "psst");
    ens_destroy_world(twin);
}

typedef ens_status Sender(const ens_view *view, ens_type event, const void *payload);

static ens_status tell(const ens_view *view, ens_type event, const void *payload) {
    return ens_tell_raw(view->world, event, payload);
}

static ens_status post(const ens_view *view, ens_type event, const void *payload) {
    const Game *game = ens_world_user(view->world);
    return ens_post_raw(ens_emitter_of(game->world), event, payload);
}

/* Answers 1 with 10 and 11, and 10 with 100. */
static void answer(const ens_view *view, Sender *send) {
    int32_t heard = ens_heard(view, Pay)->gold;
    if (heard == 1 || heard == 10) send(view, ENS_TYPE(Pay), &(Pay){heard * 10});
    if (heard == 1) send(view, ENS_TYPE(Pay), &(Pay){11});
}

static void answer_with_news(const ens_view *view) { answer(view, tell); }
static void answer_with_inputs(const ens_view *view) { answer(view, post); }

static void tip(ens_call *call) {
    if (ens_event(call, Pay)->gold == 1) ens_emit(call->world, Pay, .gold = 2);
}

static ens_world *open_with_tips(Game *game, ens_view_fn *answerer) {
    define_tavern(game->book);
    ens_after_hook(game->book, Pay, tip);
    ens_world *world = start_with(game, (ens_world_desc){.history_actions = 100});
    ens_listen(world, Pay, answerer);
    ens_listen(world, Pay, hear_pay);
    return world;
}

static void news_from_a_view_comes_in_order_after_the_delivery(void **state) {
    Game *game = *state;
    ens_world *world = open_with_tips(game, answer_with_news);
    ens_emit(world, Pay, .gold = 1);
    assert_story(game, "pay1 pay2 news10 news11 news100");
    assert_int_equal(gold(world), 3);
}

static void posted_inputs_run_in_order_after_the_delivery_each_as_an_action(void **state) {
    Game *game = *state;
    ens_world *world = open_with_tips(game, answer_with_inputs);
    assert_ok(ens_emit(world, Pay, .gold = 1));
    assert_story(game, "pay1 pay2 pay10 pay11 pay100");
    assert_true(gold(world) == 124 && ens_read_history(world).undoable == 4);
}

static void the_hosts_post_runs_at_once_or_when_no_world_has_an_action_open(void **state) {
    Game *game = *state;
    ens_world *world = open_tavern(game), *twin = ens_clone(world, &(ens_world_desc){.hub = ens_hub_of(world)});
    assert_ok(ens_post(world, Pay, .gold = 1));
    assert_int_equal(gold(world), 1);
    ens_begin(twin);
    ens_post(world, Pay, .gold = 2);
    assert_int_equal(gold(world), 1);
    ens_abort(twin);
    assert_int_equal(gold(world), 3);
    ens_begin_preview(world);
    ens_post(world, Pay, .gold = 4);
    assert_int_equal(gold(world), 3);
    ens_end_preview(world);
    assert_int_equal(gold(world), 7);

    ens_begin(world);
    ens_post(twin, Pay, .gold = 8);
    ens_destroy_world(twin);
    ens_commit(world);
    assert_int_equal(gold(world), 7);
}

static void top_up(const ens_view *view) {
    if (ens_read(view->world, ENS_WORLD, Till, gold) < ens_cell_get(view->hub, *(ens_cell *)view->user, int32_t))
        ens_post(view, Pay, .gold = 1);
}

static void a_binding_can_post_and_has_run_again_before_the_write_returns(void **state) {
    ens_world *world = open_tavern(*state);
    ens_cell goal = ens_create_cell(world, int32_t, 3, ENS_NO_SCOPE);
    ens_bind(world, top_up, .user = &goal);
    assert_int_equal(gold(world), 3);
    assert_ok(ens_cell_set(world, goal, int32_t, 3000));
    assert_int_equal(gold(world), 3000);
}

static void pay_when_read(const ens_view *view) { ens_post(view, Pay, .gold = 1); }

static void a_computed_value_cannot_post(void **state) {
    Game *game = *state;
    ens_world *world = open_tavern(game);
    (void)ens_cell_get(world, ens_compute(world, int32_t, pay_when_read), int32_t);
    assert_error(game, ENS_ERROR_READ_ONLY, "pay_when_read");
    ens_post(world, Pay, .gold = 2);
    assert_int_equal(gold(world), 2);
}

static void gossip(const ens_view *view) {
    ens_post(view, Punch);
    ens_post(view, Whisper, .words = ens_make_text(view->world, "posted"));
    ens_tell(view->world, Whisper, .words = ens_make_text(view->world, "told"));
}

static void a_text_lives_while_its_posting_waits(void **state) {
    Game *game = *state;
    ens_world *world = open_tavern(game);
    ens_listen(world, Pay, gossip);
    ens_listen(world, Whisper, hear_words);
    ens_emit(world, Pay);
    assert_story(game, "told posted");
}

static void bounce(ens_call *call) {
    ens_log(call->world, "till at %d\n", gold(call->world));
    if (ens_event(call, Pay)->gold == 10) ens_fail(call->world, "bounced");
}

static void say_line(const ens_error *error, void *user) {
    const Game *game = user;
    say(game->world, "[%s]", error->status ? ens_status_name(error->status) : error->message);
}

static ens_world *open_with_log(Game *game) {
    define_tavern(game->book);
    ens_after_hook(game->book, Pay, bounce);
    return start_with(game, (ens_world_desc){.logger = {say_line, game}});
}

static void the_log_reaches_the_host_at_once_even_if_the_action_fails(void **state) {
    Game *game = *state;
    ens_world *world = open_with_log(game);
    ens_log(world, "%s", "open");
    assert_story(game, "[open]");
    assert_ok(ens_last_error(world)->status);
    assert_status(ens_emit(world, Pay, .gold = 10), ENS_ERROR_RULE);
    assert_non_null(strstr(game->story, "till at 10?] [ENS_ERROR_RULE]"));
    assert_int_equal(gold(world), 0);
    ens_log(world, "closed");
    assert_non_null(strstr(ens_last_error(world)->message, "bounced"));
}

static void a_posted_inputs_error_is_logged_and_the_rest_still_run(void **state) {
    Game *game = *state;
    ens_world *world = open_with_log(game);
    ens_listen(world, Pay, answer_with_inputs);
    assert_ok(ens_emit(world, Pay, .gold = 1));
    assert_non_null(strstr(game->story, "[ENS_ERROR_RULE]"));
    assert_int_equal(gold(world), 12);
}

static void hear_refusal(const ens_view *view) {
    say(view->world, "%s:%d", ens_status_name(view->beat->outcome), ens_heard(view, Punch)->amount);
    assert_non_null(strstr(view->beat->reason, "barred"));
}

static void hear_punch(const ens_view *view) { say(view->world, "punch%d", ens_heard(view, Punch)->amount); }

static void a_posted_input_that_is_refused_goes_to_those_who_asked_for_that(void **state) {
    Game *game = *state;
    ens_world *world = open_tavern(game);
    ens_entity barred = ens_spawn(world, (Barred));
    ens_listen(world, Punch, hear_punch);
    ens_listen(world, Punch, hear_punch, .entity = barred, .refused = hear_refusal);
    ens_listen(world, Pay, hear_pay, .refused = hear_refusal);
    ens_emit(world, Punch, .source = barred, .amount = 1);
    ens_post(ens_emitter_of(world), Punch, .source = barred, .amount = 2);
    ens_post(world, Punch, .amount = 3);
    assert_story(game, "ENS_REFUSED:2 punch3");
}

typedef struct Echo {
    Sender *send;
    int copies, heard;
} Echo;

static void echo(const ens_view *view) {
    Echo *settings = view->user;
    if (++settings->heard == 3000000) fail_msg("nothing stops it");
    for (int i = 0; i < settings->copies; i++) settings->send(view, ENS_TYPE(Toast), &(Toast){0});
}

static void views_that_answer_one_another_for_ever_are_stopped(void **state) {
    Game *game = *state;
    define_tavern(game->book);
    ens_world *world = start(game);
    Echo echoes[] = {{tell, 1, 0}, {post, 1, 0}, {tell, 2, 0}};
    ens_listen(world, Pay, hear_pay);
    for (int i = 0; i < 3; i++) {
        ens_listen(world, Toast, echo, .user = &echoes[i]);
        ens_emit(world, Toast);
        assert_error(game, ENS_ERROR_RUNAWAY, "Toast");
        echoes[i].copies = 0;
        echoes[i].heard = INT32_MIN;
        ens_post(world, Pay, .gold = 1);
        ens_tell(world, Pay, .gold = 2);
        assert_story(game, "pay1 news2");
    }
}

static void a_replay_drops_posts_since_it_has_their_inputs_and_play_after_it_does_not(void **state) {
    Game *game = *state;
    ens_world *world = open_with_tips(game, answer_with_inputs);
    ens_buffer recording = {0};
    ens_record(world, &recording);
    ens_emit(world, Pay, .gold = 1);
    ens_stop_recording(world);
    assert_story(game, "pay1 pay2 pay10 pay11 pay100");

    assert_ok(ens_start_replay(world, recording.bytes, recording.size, NULL));
    while (ens_replay_next(world)) continue;
    assert_ok(ens_read_replay(world).status);
    assert_story(game, "pay1 pay2 pay10 pay11 pay100");
    ens_emit(world, Pay, .gold = 10);
    assert_story(game, "pay10 pay100");

    assert_ok(ens_start_replay(world, recording.bytes, recording.size, NULL));
    ens_free_buffer(&recording);
    assert_status(ens_post(world, Pay, .gold = 10), ENS_REFUSED);
    assert_ok(ens_stop_replay(world));
    assert_ok(ens_post(world, Pay, .gold = 10));
    assert_story(game, "pay10 pay100");
    assert_false(ens_replay_next(world));
}

static void tell_from_a_rule(ens_call *call) { ens_tell(call->world, Pay); }
static void post_from_a_rule(ens_call *call) { ens_post(call->world, Pay); }

static void rules_can_send_neither_and_only_events_can_be_sent(void **state) {
    Game *game = *state;
    define_tavern(game->book);
    ens_reduce(game->book, Toast, tell_from_a_rule);
    ens_reduce(game->book, Whisper, post_from_a_rule);
    ens_world *world = start(game);
    assert_status(ens_emit(world, Toast), ENS_ERROR_MISPLACED);
    assert_error(game, ENS_ERROR_MISPLACED, "ens_tell");
    assert_status(ens_emit(world, Whisper), ENS_ERROR_MISPLACED);
    assert_error(game, ENS_ERROR_MISPLACED, "ens_post");
    assert_status(ens_tell(world, Health), ENS_ERROR_WRONG_TYPE);
    assert_error(game, ENS_ERROR_WRONG_TYPE, "Health");
    assert_status(ens_post(world, Health), ENS_ERROR_WRONG_TYPE);
    assert_error(game, ENS_ERROR_WRONG_TYPE, "Health");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GAME_TEST(news_comes_at_once_runs_no_rule_and_leaves_no_trace),
        GAME_TEST(news_finds_its_audience_and_stays_in_its_world),
        GAME_TEST(news_from_a_view_comes_in_order_after_the_delivery),
        GAME_TEST(posted_inputs_run_in_order_after_the_delivery_each_as_an_action),
        GAME_TEST(the_hosts_post_runs_at_once_or_when_no_world_has_an_action_open),
        GAME_TEST(a_binding_can_post_and_has_run_again_before_the_write_returns),
        GAME_TEST(a_computed_value_cannot_post),
        GAME_TEST(a_text_lives_while_its_posting_waits),
        GAME_TEST(the_log_reaches_the_host_at_once_even_if_the_action_fails),
        GAME_TEST(a_posted_inputs_error_is_logged_and_the_rest_still_run),
        GAME_TEST(a_posted_input_that_is_refused_goes_to_those_who_asked_for_that),
        GAME_TEST(views_that_answer_one_another_for_ever_are_stopped),
        GAME_TEST(a_replay_drops_posts_since_it_has_their_inputs_and_play_after_it_does_not),
        GAME_TEST(rules_can_send_neither_and_only_events_can_be_sent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
