/* A remote stage. It applies what it receives to a world of its own, which is always up to date, and checks that. Its
 * cues come from there, so they are as sound as those of a local stage. */
#include "history/frames.h"
#include "history/soundness.h"
#include "rules/choices.h"
#include "view/stage.h"

typedef struct Receiver {
    Staging *ahead; /* NULL until the first state */
    ens_load_desc desc;
    uint64_t checksum;
    size_t bytes;
} Receiver;

/* One piece, while it is taken in. */
typedef struct Intake {
    ens_stage *stage;
    Receiver *receiver;
    Staging *ahead; /* the receiver's, until the piece has a state. Its world has an action open. */
    CueList cues;
    Deltas deltas;
} Intake;

static void free_staging(ens_stage *stage, Staging *staging) {
    if (staging) ens_free_staging(staging);
    ens_release(&stage->world->store.memory, staging, sizeof *staging);
}

void ens_free_receiver(ens_stage *stage) {
    if (!stage->receiver) return;
    free_staging(stage, stage->receiver->ahead);
    ens_release(&stage->world->store.memory, stage->receiver, sizeof *stage->receiver);
}

ens_stage *ens_create_remote_stage(ens_rulebook *book, const ens_stage_desc *desc) {
    ens_stage *stage = ens_begin_stage(book, desc, (ens_world_desc){0});
    if (stage && desc && desc->viewer.id) {
        FAIL(stage->world, ENS_ERROR_INVALID, "a remote stage has no `viewer`: its feed has");
    } else if (stage && (stage->receiver = ens_allocate(&stage->world->store.memory, sizeof(Receiver)))) {
        stage->receiver->desc = ens_load_defaults(desc ? &desc->receiving : NULL);
        return stage;
    }
    ens_destroy_stage(stage);
    return NULL;
}

static void skip_tickets(Reader *in) {
    while (get_number(in)) get_number(in);
}

/* Checking a choice gives it a ticket of this world's, so the sender's go in afterwards. */
static void get_tickets(Reader in, Store *store) {
    Column *choices = &store->columns[CHOICE_COLUMN];
    for (uint32_t player; !has_failed(&in) && (player = get_below(&in, ENS_MAX_ENTITIES + 1));) {
        uint64_t ticket = get_number(&in);
        if (!ticket || !is_present(choices, player - 1)) {
            ens_malformed(&in, "a ticket is of no choice");
        } else if (write_value(store, choices, player - 1)) {
            choice_at(store, player - 1)->ticket = ticket;
        }
    }
}

/* Ends the action that is open in the intake's world. One that the piece brought is of no more use unless it is kept.
 */
static void close_ahead(Intake *intake, bool keep) {
    Staging *ahead = intake->ahead;
    ens_free_deltas(&intake->deltas);
    if (!ahead) return;
    if (ahead->world && ahead->world->savepoints.count) ens_close_action(ahead->world, keep);
    if (ahead->world) ahead->world->store.reporter.last.status = ENS_OK;
    if (!keep && ahead != intake->receiver->ahead) free_staging(intake->stage, ahead);
}

static void open_ahead(Intake *intake, Staging *ahead) {
    intake->ahead = ahead;
    if (!ahead) return;
    ahead->bytes_read = intake->receiver->bytes;
    intake->deltas.store = &ahead->world->store;
    ens_open_action(ahead->world);
}

static void take_state(Intake *intake, Reader in) {
    ens_world *world = intake->stage->world;
    Reader tickets = in;
    skip_tickets(&in);
    close_ahead(intake, false);
    Staging *ahead = intake->ahead = has_failed(&in) ? NULL : ens_allocate(&world->store.memory, sizeof *ahead);
    if (!ahead) return;
    ahead->desc = intake->receiver->desc;
    if (!ens_stage_as_it_was(ahead, world, in.at, bytes_left(&in))) return;
    open_ahead(intake, ahead);
    get_tickets(tickets, &ahead->world->store);
    if (!journal_gather(&ahead->world->store)) journal_cut(&ahead->world->store);
    if (!failure_of(world) && !failure_of(ahead->world))
        ens_append_cue(&intake->cues, ens_make_state_cue(intake->stage, ahead->world));
}

static void take_cue(Intake *intake, Reader in) {
    ens_world *ahead = intake->ahead->world;
    Store *store = &ahead->store;
    Decoder decoder = decoder_for(intake->ahead, store, &(RecordedFrame){.start = in.at, .end = in.end});
    uint32_t from = store->journal.records.count;
    ArenaMark payloads = arena_mark(&ahead->payloads);
    uint64_t cause = get_number(&decoder.in), tick = get_number(&decoder.in);
    ens_beat beat = ens_get_beat(&decoder, 0, &ahead->payloads);
    if (tick > ENS_MAX_TICKS) ens_malformed(&decoder.in, "a tick is out of range");
    Reader tickets = decoder.in;
    skip_tickets(&decoder.in);
    ens_get_changes(&decoder, NULL);
    free_decoder(&decoder);
    if (failure_of(ahead) || !ens_check_records(ahead, from)) return;
    get_tickets(tickets, store);
    if (journal_gather(store)) return;
    ens_add_journal_deltas(&intake->deltas, from);
    ens_seal_deltas(&intake->deltas);
    if (!failure_of(ahead))
        ens_append_cue(&intake->cues, ens_make_cue(intake->stage, &intake->deltas, &beat, (int64_t)tick, cause));
    ens_clear_deltas(&intake->deltas);
    journal_cut(store);
    arena_rewind(&ahead->payloads, payloads);
}

static bool has_failed_intake(const Intake *intake) {
    return failure_of(intake->stage->world) ||
           (intake->ahead && intake->ahead->world && failure_of(intake->ahead->world));
}

static void take_frames(Intake *intake, Reader in, uint64_t *checksum) {
    if (!intake->ahead && !ens_get_preamble(&in, FEED_MAGIC, intake->receiver->desc.max_bytes)) return;
    while ((bytes_left(&in) || !intake->ahead) && !has_failed_intake(intake)) {
        Reader body;
        Framing framing = ens_get_frame(&in, checksum, &body);
        unsigned kind = framing == FRAME_IS_WHOLE ? get_below(&body, FEED_CUE + 1) : 0;
        ens_entity viewer = {kind ? get_number(&body) : 0};
        if (framing != FRAME_IS_WHOLE) {
            ens_report(in.reporter, ENS_ERROR_CORRUPT, "it is %s",
                       framing == FRAME_IS_CUT ? "cut short" : "damaged, repeated or out of order");
        } else if (kind == FEED_STATE) {
            take_state(intake, body);
        } else if (kind == FEED_CUE && intake->ahead) {
            take_cue(intake, body);
        } else {
            ens_malformed(&in, "a frame is of no known kind, or comes before any state");
        }
        if (intake->cues.last && !has_failed_intake(intake)) intake->cues.last->viewer = viewer;
    }
}

/* The stage's world hears of a failure once, with what it was doing. */
static ens_status take_piece(ens_stage *stage, const unsigned char *bytes, size_t size) {
    Receiver *receiver = stage->receiver;
    Reporter *reporter = &stage->world->store.reporter;
    Reporter own = *reporter;
    Intake intake = {stage, receiver, NULL, {0}, {0}};
    uint64_t checksum = receiver->checksum;
    reporter->logger.log = ens_log_nothing;
    begin_catching(reporter);
    open_ahead(&intake, receiver->ahead);
    take_frames(&intake, (Reader){bytes, bytes + size, reporter}, &checksum);
    if (intake.ahead && intake.ahead->world && failure_of(intake.ahead->world)) {
        const ens_error *error = ens_last_error(intake.ahead->world);
        FAIL(stage->world, error->status, "%s", error->message);
    }
    bool is_taken = ens_queue_cues(stage, intake.cues);
    close_ahead(&intake, is_taken);
    ens_error error = reporter->last;
    *reporter = own;
    if (!is_taken) return FAIL(stage->world, error.status, "cannot take a piece of the feed: %s", error.message);
    if (intake.ahead != receiver->ahead) free_staging(stage, receiver->ahead);
    receiver->ahead = intake.ahead;
    receiver->checksum = checksum;
    return ENS_OK;
}

ens_status ens_receive(ens_stage *stage, const void *bytes, size_t size) {
    ens_world *world = stage->world;
    Receiver *receiver = stage->receiver;
    ens_status status = ens_need_rest(world, __func__);
    if (status || (!size && receiver)) return status;
    if (!receiver || !bytes)
        return FAIL(world, ENS_ERROR_INVALID, "ens_receive needs a remote stage, and bytes that are not NULL");
    if (size > receiver->desc.max_bytes)
        return FAIL(world, ENS_ERROR_LIMIT, "cannot take a piece of the feed: it is larger than `max_bytes`, %zu",
                    receiver->desc.max_bytes);
    bool is_first = !receiver->ahead;
    size_t before = receiver->bytes;
    receiver->bytes = MIN(before + size, (size_t)ENS_MAX_ENTITIES);
    if ((status = take_piece(stage, bytes, size))) return receiver->bytes = before, status;
    if (is_first) ens_show(stage, 1);
    ens_limit_stage(stage);
    return ENS_OK;
}
