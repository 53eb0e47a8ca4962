/* Making a recording. */
#include "history/recording.h"

typedef struct Recorder {
    ChangeWriter changes; /* it writes to the recording's buffer */
    Sink *sink;
    ens_buffer own, input;
    Framer framer;
} Recorder;

static const Writer *writer_of(const Recorder *recorder) { return &recorder->changes.encoder.out; }

static void release(ens_world *world) {
    Recorder *recorder = world->history->recorder;
    if (recorder->sink) recorder->sink->close(recorder->sink, &world->store.memory);
    ens_free_buffer(&recorder->own);
    ens_free_buffer(&recorder->input);
    ens_release(&world->store.memory, recorder, sizeof *recorder);
    world->history->recorder = NULL;
    ens_update_observer(world);
}

static Recorder *begin_frame(ens_world *world, unsigned kind) {
    Recorder *recorder = world->history->recorder;
    begin_catching(&world->store.reporter);
    ens_open_frame(&recorder->framer, writer_of(recorder), kind);
    return recorder;
}

static void finish_frame(ens_world *world, bool is_last) {
    History *history = world->history;
    Recorder *recorder = history->recorder;
    ens_buffer *buffer = writer_of(recorder)->buffer;
    put_fixed(writer_of(recorder), sizeof(uint64_t), history->hash);
    ens_reset_encoder(&recorder->changes.encoder);
    ens_seal_frame(&recorder->framer, writer_of(recorder));
    if (!failure_of(world) && recorder->sink && recorder->sink->write(recorder->sink, &world->store.reporter, buffer))
        buffer->size = 0;
    if (is_last || failure_of(world)) release(world);
    history->recording_failure = end_catching(&world->store.reporter);
}

void ens_end_frame(ens_world *world) { finish_frame(world, false); }

/* Blocks. Each has its size first, and shares no text or list with another. */

static size_t begin_block(Encoder *encoder, unsigned kind) {
    put_number(&encoder->out, kind);
    put_room(&encoder->out, sizeof(uint32_t));
    return encoder->out.buffer->size;
}

static void end_block(Encoder *encoder, size_t start) {
    ens_buffer *buffer = encoder->out.buffer;
    ens_reset_encoder(encoder);
    if (!encoder->store->reporter.failure)
        store_little(buffer->bytes + start - sizeof(uint32_t), sizeof(uint32_t), buffer->size - start);
}

/* The host's writes are taken now, while the cells still have the last values of what it removed. */
static void put_input(ens_world *world, ChangeWriter *writer, const Input *input) {
    Store *store = &world->store;
    const Writer *out = &writer->encoder.out;
    put_number(out, input->kind);
    put_number(out, world->transactions > 0);
    switch (input->kind) {
    case INPUT_WRITES:
        put_number(out, input->admitted);
        if (!capture_since(store, &world->swaps, input->writes.first)) break;
        review_swaps(store, &world->swaps, (Place){0}, end_of(&world->swaps), (EditVisitor){ens_put_change, writer});
        break;
    case INPUT_EVENT:
        put_number(out, input->event->number);
        ens_put_rows(&writer->encoder, input->event, input->payload ? input->payload : input->event->defaults, 1);
        break;
    case INPUT_TICK: put_number(out, (uint64_t)input->tick); break;
    case INPUT_SYSTEM: put_number(out, rule_label(input->system)); break;
    case INPUT_ANSWER:
    case INPUT_CANCEL: put_number(out, input->player), put_number(out, input->option); break;
    }
}

void ens_note_input(ens_world *world, const Input *input) {
    Store *store = &world->store;
    ens_buffer *bytes = &world->history->recorder->input;
    ChangeWriter writer = {make_encoder(store, bytes), true};
    bytes->size = 0;
    size_t block = begin_block(&writer.encoder, BLOCK_INPUT);
    put_input(world, &writer, input);
    end_block(&writer.encoder, block);

    /* Admitted writes take the place of the same ones as the host made them. */
    if (input->admitted) world->inputs.count = 0;
    uint32_t end = store->journal.records.count;
    const void *kept =
        failure_of(world) ? NULL : ens_arena_copy(&store->memory, &world->payloads, bytes->bytes, bytes->size);
    NotedInput *noted = kept ? array_push(&store->memory, &world->inputs) : NULL;
    if (noted) *noted = (NotedInput){kept, bytes->size, {input->kind == INPUT_WRITES ? input->writes.first : end, end}};
}

/* Redoes the swaps of some records, and writes their changes as a span's. */
static void put_changes(ens_world *world, Recorder *recorder, Stretch records, Pair span) {
    Encoder *encoder = &recorder->changes.encoder;
    const Place *places = world->history->draft.places.items;
    size_t block = begin_block(encoder, BLOCK_CHANGES);
    put_signed(&encoder->out, span_beat(span));
    put_number(&encoder->out, span_rule(span));
    ens_exchange(&world->store, &world->history->timeline.swaps, places[records.first], places[records.end],
                 (EditVisitor){ens_put_change, &recorder->changes});
    end_block(encoder, block);
}

/* The inputs and the changes, in the order in which they came. */
static void put_course(ens_world *world, Recorder *recorder) {
    Store *store = &world->store;
    Swaps *swaps = &world->history->timeline.swaps;
    const Draft *draft = &world->history->draft;
    Pair span = {0, (uint32_t)-1};
    ens_exchange(store, swaps, end_of(swaps), draft->places.items[0], (EditVisitor){0});
    for (uint32_t at = 0, inputs = 0, spans = 0; at < draft->records || inputs < world->inputs.count;) {
        uint32_t end = inputs < world->inputs.count ? world->inputs.items[inputs].writes.first : draft->records;
        if (end <= at) {
            const NotedInput *input = &world->inputs.items[inputs++];
            ens_put_bytes(writer_of(recorder), input->bytes, input->size);
            end = MAX(at, input->writes.end);
            ens_exchange(store, swaps, draft->places.items[at], draft->places.items[end], (EditVisitor){0});
        } else {
            while (spans < world->spans.count && world->spans.items[spans].key <= at)
                span = world->spans.items[spans++];
            if (spans < world->spans.count) end = (uint32_t)MIN(end, world->spans.items[spans].key);
            put_changes(world, recorder, (Stretch){at, end}, span);
        }
        at = end;
    }
}

void ens_record_action(ens_world *world) {
    Recorder *recorder = begin_frame(world, FRAME_ACTION);
    Encoder *encoder = &recorder->changes.encoder;
    size_t block = begin_block(encoder, BLOCK_BEATS);
    put_number(&encoder->out, (uint64_t)world->clock->tick);
    for (uint32_t i = 0; i < world->beats.count; i++) ens_put_beat(encoder, &world->beats.items[i]);
    end_block(encoder, block);
    put_course(world, recorder);
    ens_end_frame(world);
}

void ens_record_state(ens_world *world) {
    ens_hash(world);
    Recorder *recorder = begin_frame(world, FRAME_STATE);
    if (!world->history->hashes) FAIL(world, ENS_ERROR_MEMORY, "out of memory: the recording has stopped");
    ens_put_save(&world->store, writer_of(recorder)->buffer);
    ens_end_frame(world);
}

void ens_begin_jump(ens_world *world, int64_t actions) {
    put_signed(writer_of(begin_frame(world, FRAME_JUMP)), actions);
}
void ens_record_edit(Recorder *recorder, const Edit *edit) { ens_put_change(&recorder->changes, edit); }

static Recorder *create_recorder(ens_world *world) {
    if (ens_need_rest(world, "ens_record") || flush_writes(world) || !ens_history_of(world)) return NULL;
    if (!world->history->recorder) return ens_allocate(&world->store.memory, sizeof(Recorder));
    FAIL(world, ENS_ERROR_MISPLACED, "ens_record: the world is already being recorded");
    return NULL;
}

ens_status ens_start_recording(ens_world *world, ens_buffer *buffer, Sink *sink) {
    Recorder *recorder = create_recorder(world);
    if (!recorder) {
        if (sink) sink->close(sink, &world->store.memory);
        return world->store.reporter.last.status;
    }
    *recorder =
        (Recorder){.changes.encoder = make_encoder(&world->store, sink ? &recorder->own : buffer), .sink = sink};
    world->history->recorder = recorder;
    ens_update_observer(world);

    begin_catching(&world->store.reporter);
    writer_of(recorder)->buffer->size = 0;
    ens_put_preamble(writer_of(recorder), RECORDING_MAGIC);
    ens_record_state(world);
    world->history->recording_failure = ENS_OK;
    return end_catching(&world->store.reporter);
}

ens_status ens_record(ens_world *world, ens_buffer *buffer) {
    return buffer ? ens_start_recording(world, buffer, NULL)
                  : FAIL(world, ENS_ERROR_INVALID, "ens_record: the buffer is NULL");
}

void ens_end_recording(ens_world *world) {
    if (!world->history->recorder) return;
    begin_frame(world, FRAME_END);
    finish_frame(world, true);
}

ens_status ens_stop_recording(ens_world *world) {
    ens_status status = ens_need_rest(world, __func__);
    if (status || !world->history) return status;
    if (world->history->recorder) status = flush_writes(world);
    ens_end_recording(world);
    if (world->history->recording_failure) status = world->history->recording_failure;
    world->history->recording_failure = ENS_OK;
    return status;
}
