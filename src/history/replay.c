/* Replaying. One world follows the recorded changes, the real one gets the recorded inputs, and the two are compared.
 */
#include "ensue/choices.h"
#include "history/frames.h"
#include "history/line.h"
#include "history/soundness.h"
#include "store/overwrite.h"

typedef struct Replay {
    ens_buffer bytes;
    Reader frames;    /* those yet to play */
    Staging expected; /* its world has the recorded state */
    Words payload;
    Pairs ghosts;
} Replay;

/* The expected world. */

static bool follow(Staging *expected, ens_world *world, const RecordedFrame *frame) {
    return frame->kind == FRAME_STATE
               ? ens_stage_as_it_was(expected, world, frame->start, (size_t)(frame->end - frame->start))
               : !ens_follow_frame(expected, expected->world, frame);
}

/* Recorded hashes mean the same only under the same types. */
static bool has_own_description(const Staging *expected) {
    Store *store = &expected->world->store;
    ens_buffer own = {0};
    ens_put_description(&(Writer){&own, &store->memory}, store->book);
    bool is_same =
        own.size == bytes_left(&expected->description) && memcmp(own.bytes, expected->description.at, own.size) == 0;
    ens_free_buffer(&own);
    return is_same;
}

static bool check_all(Replay *replay, ens_world *world) {
    Staging *expected = &replay->expected;
    bool checks_hashes = false;
    Reader frames = replay->frames;
    for (RecordedFrame frame; ens_next_frame(&frames, &frame);) {
        if (!follow(expected, world, &frame)) return false;
        if (frame.kind == FRAME_STATE) checks_hashes = has_own_description(expected);
        if (checks_hashes && ens_hash(expected->world) != frame.hash)
            FAIL(expected->world, ENS_ERROR_CORRUPT, "it is malformed: its changes do not come to its hashes");
        if (failure_of(expected->world)) return false;
    }
    return true;
}

/* The real world. */

static void write_as_host(ens_world *world, Replay *replay, Decoder *decoder, bool admitted) {
    Store *store = &world->store;
    Mark before = journal_mark(store);
    replay->ghosts.count = 0;
    ens_get_changes(decoder, &replay->ghosts);
    if (!failure_of(world) && ens_check_records(world, before.records)) sort_pairs(&store->memory, &replay->ghosts, 0);
    for (uint32_t i = 0; i < replay->ghosts.count && !failure_of(world); i++) {
        uint64_t ghost = replay->ghosts.items[i].key;
        ens_haunt(store, &store->columns[ghost >> 32], (uint32_t)ghost);
    }
    if (failure_of(world)) ens_journal_rewind(store, before);
    store->journal.written = failure_of(world) ? 0 : store->journal.written | WRITTEN;
    world->admitted = admitted && !world->transactions;
}

static ens_choice choice_in(ens_world *world, uint32_t player) {
    Store *store = &world->store;
    return is_present(&store->columns[CHOICE_COLUMN], player) ? ens_choice_of(world, entity_at(store, player))
                                                              : (ens_choice){0};
}

static ens_status send_input(ens_world *world, const Input *input) {
    ens_status status;
    switch (input->kind) {
    case INPUT_EVENT: return input->event ? ens_take_input(world, input->event, input->payload) : ENS_OK;
    case INPUT_TICK:
        status = ens_await_input(world);
        return status || input->tick <= world->clock->tick ? status : ens_run_next_tick(world, input->tick);
    case INPUT_SYSTEM: return input->system ? ens_run(world, input->system->name) : ENS_OK;
    case INPUT_ANSWER: return ens_answer(world, choice_in(world, input->player), input->option);
    case INPUT_CANCEL: return ens_cancel_choice(world, choice_in(world, input->player));
    default: return flush_writes(world);
    }
}

/* What the game makes of an input is judged by the state alone, so this returns only the replay's own errors. */
static ens_status play_input(ens_world *world, Replay *replay, Decoder *decoder) {
    Reporter *reporter = &world->store.reporter;
    begin_catching(reporter);
    RecordedInput recorded = ens_get_input(decoder, &replay->payload);
    ens_status status = end_catching(reporter);
    if (status) return status;
    if (recorded.in_transaction && !world->transactions) ens_begin(world);
    begin_catching(reporter);
    if (recorded.input.kind == INPUT_WRITES) write_as_host(world, replay, decoder, recorded.input.admitted);
    status = end_catching(reporter);
    if (!status && send_input(world, &recorded.input) == ENS_ERROR_MEMORY) status = ENS_ERROR_MEMORY;
    world->admitted = false;
    return status;
}

/* The timeline gets no step for changes that came with no rules, and so no longer matches the recorded one. */
static ens_status overwrite(ens_world *world, Replay *replay, const RecordedFrame *frame) {
    ens_status status = ens_follow_frame(&replay->expected, world, frame);
    if (!status) ens_clear_timeline(world);
    return status;
}

static ens_status play_action(ens_world *world, Replay *replay, const RecordedFrame *frame) {
    Decoder decoder = decoder_for(&replay->expected, &world->store, frame);
    Reader blocks = decoder.in;
    ens_status status = ENS_OK;
    bool has_inputs = false;
    for (unsigned kind; !status && (kind = ens_next_block(&blocks, &decoder));) {
        has_inputs |= kind == BLOCK_INPUT;
        if (kind == BLOCK_INPUT) status = play_input(world, replay, &decoder);
    }
    free_decoder(&decoder);
    if (world->transactions && (status ? ens_abort(world) : ens_commit(world)) == ENS_ERROR_MEMORY)
        status = ENS_ERROR_MEMORY;
    return has_inputs ? status : overwrite(world, replay, frame);
}

/* A world that keeps a history really goes back, so that ens_why still has its answers. */
static ens_status play_jump(ens_world *world, Replay *replay, const RecordedFrame *frame) {
    Decoder decoder = decoder_for(&replay->expected, &world->store, frame);
    ens_status status = ens_travel(world, get_signed(&decoder.in));
    if (status != ENS_REFUSED) return status;
    world->history->feigns_jump = true;
    status = overwrite(world, replay, frame);
    world->history->feigns_jump = false;
    return status;
}

static ens_status take_expected(ens_world *world, const Replay *replay) {
    if (!ens_reserve_state(world, replay->expected.world)) return ENS_ERROR_MEMORY;
    ens_copy_state(world, replay->expected.world);
    ens_finish_state(world);
    return ENS_OK;
}

static ens_status compare(ens_world *world, Replay *replay) {
    History *history = world->history;
    ens_world *expected = replay->expected.world;
    if (ens_hash(world) == ens_hash(expected)) return ENS_OK;
    char text[sizeof world->store.reporter.last.message] = "";
    ens_add_difference(&(Line){text, sizeof text, 0}, &world->store, &expected->store, &history->timeline.swaps,
                       history->latest, "in the recording");
    return FAIL(world, ENS_ERROR_DIVERGED, "the replay differs at action %llu (tick %lld): %s",
                (unsigned long long)history->replayed.played + 1, (long long)expected->clock->tick, text);
}

static ens_status play_frame(ens_world *world, Replay *replay, const RecordedFrame *frame) {
    Reporter *reporter = &world->store.reporter;
    begin_catching(reporter);
    if (!follow(&replay->expected, world, frame))
        ens_pass_on_error(&replay->expected, world, "replay", "the recording");
    ens_status status = end_catching(reporter);
    if (status || frame->kind == FRAME_STATE) return status ? status : take_expected(world, replay);

    /* Hashing makes the journal see every write, which overwriting relies on. */
    ens_hash(world);
    if (!world->history->hashes || world->store.journal.written) return ENS_ERROR_MEMORY;
    world->history->latest = (Stretch){0};
    world->history->is_replaying = true;
    status = frame->kind == FRAME_JUMP ? play_jump(world, replay, frame) : play_action(world, replay, frame);
    world->history->is_replaying = false;
    return status == ENS_ERROR_MEMORY ? status : compare(world, replay);
}

static void free_replay(ens_world *world, Replay *replay) {
    if (!replay) return;
    ens_free_buffer(&replay->bytes);
    ens_free_staging(&replay->expected);
    array_free(&world->store.memory, &replay->payload);
    array_free(&world->store.memory, &replay->ghosts);
    ens_release(&world->store.memory, replay, sizeof *replay);
}

void ens_end_replay(ens_world *world) {
    free_replay(world, world->history->replay);
    world->history->replay = NULL;
}

static void ignore_loss(const char *message, void *user) { (void)message, (void)user; }

static bool open_replay(ens_world *world, Replay *replay, ens_replay_info *info) {
    Staging *expected = &replay->expected;
    if (!(expected->world = ens_create_scratch_world(world))) return false;
    const unsigned char *bytes = replay->bytes.bytes;
    replay->frames = (Reader){bytes, bytes ? bytes + replay->bytes.size : NULL, &expected->world->store.reporter};
    if (!ens_open_frames(&replay->frames, expected->desc.max_bytes, info) || !check_all(replay, world)) return false;
    if (expected->desc.on_loss) expected->desc.on_loss = ignore_loss;
    RecordedFrame first;
    return ens_next_frame(&replay->frames, &first) && follow(expected, world, &first);
}

ens_status ens_begin_replay(ens_world *world, ens_buffer bytes, const ens_load_desc *desc, const char *name) {
    Replay *replay = ens_history_of(world) ? ens_allocate(&world->store.memory, sizeof *replay) : NULL;
    if (!replay) return ens_free_buffer(&bytes), ENS_ERROR_MEMORY;
    *replay = (Replay){.bytes = bytes, .expected = {.desc = ens_load_defaults(desc), .bytes_read = bytes.size}};
    ens_replay_info info = {0};
    begin_catching(&world->store.reporter);
    if (!open_replay(world, replay, &info)) ens_pass_on_error(&replay->expected, world, "replay", name);
    ens_status status = end_catching(&world->store.reporter);
    if (status || (status = take_expected(world, replay))) return free_replay(world, replay), status;
    ens_end_replay(world);
    world->history->replay = replay;
    world->history->replayed = info;
    return ENS_OK;
}

ens_status ens_start_replay(ens_world *world, const void *bytes, size_t size, const ens_load_desc *desc) {
    ens_status status = ens_need_rest(world, __func__);
    if (status) return status;
    if (!bytes && size) return FAIL(world, ENS_ERROR_INVALID, "ens_start_replay: the bytes are NULL");
    if (size > ens_load_defaults(desc).max_bytes)
        return FAIL(world, ENS_ERROR_LIMIT, "cannot replay the recording: it is larger than `max_bytes`, %zu",
                    ens_load_defaults(desc).max_bytes);
    ens_buffer copy = {0};
    ens_put_bytes(&(Writer){&copy, &world->store.memory}, bytes, size);
    return copy.bytes ? ens_begin_replay(world, copy, desc, "the recording") : ENS_ERROR_MEMORY;
}

bool ens_replay_next(ens_world *world) {
    History *history = world->history;
    RecordedFrame frame;
    if (ens_need_rest(world, __func__) || !history || !history->replay) return false;
    bool played = ens_next_frame(&history->replay->frames, &frame) &&
                  !(history->replayed.status = play_frame(world, history->replay, &frame));
    history->replayed.played += played;
    if (!played || history->replayed.played == history->replayed.count) ens_end_replay(world);
    return played;
}

ens_status ens_stop_replay(ens_world *world) {
    ens_status status = ens_need_rest(world, __func__);
    if (!status && world->history) ens_end_replay(world);
    return status;
}

ens_replay_info ens_read_replay(const ens_world *world) {
    return world->history ? world->history->replayed : (ens_replay_info){0};
}
