#include "history/frames.h"

#include "history/soundness.h"
#include "rules/pause.h"

enum { LEAST_FRAME = 1 + sizeof(uint64_t) };

static bool refuse_damage(const Reader *in, uint64_t frames) {
    if (!frames) return !ens_report(in->reporter, ENS_ERROR_CORRUPT, "it is damaged at its start");
    return !ens_report(in->reporter, ENS_ERROR_CORRUPT, "it is damaged after action %llu",
                       (unsigned long long)frames - 1);
}

bool ens_open_frames(Reader *in, size_t max_bytes, ens_replay_info *info) {
    if (!ens_get_preamble(in, RECORDING_MAGIC, max_bytes)) return false;
    uint64_t frames = 0, checksum = 0;
    Reader rest = *in;
    for (info->cut_short = true; info->cut_short; frames += info->cut_short) {
        Reader body;
        Framing framing = ens_get_frame(&rest, &checksum, &body);
        if (framing == FRAME_IS_CUT) break;
        unsigned kind = framing == FRAME_IS_WHOLE && bytes_left(&body) >= LEAST_FRAME ? *body.at : 0;
        if (frames ? kind < FRAME_STATE || kind > FRAME_END : kind != FRAME_STATE) return refuse_damage(in, frames);
        info->cut_short = kind != FRAME_END;
    }
    if (!frames)
        return !ens_report(in->reporter, ENS_ERROR_CORRUPT, "it is cut short before the end of its first state");
    if (!info->cut_short && bytes_left(&rest)) return ens_malformed(in, "it goes on after its end");
    info->count = frames - 1;
    in->end = rest.at;
    return true;
}

bool ens_next_frame(Reader *in, RecordedFrame *frame) {
    if (!bytes_left(in)) return false;
    const unsigned char *body = in->at + FRAME_HEADER,
                        *end = body + load_little(in->at, sizeof(uint32_t)) - sizeof(uint64_t);
    *frame = (RecordedFrame){*body, body + 1, end, load_little(end, sizeof(uint64_t))};
    in->at = end + 2 * sizeof(uint64_t);
    return frame->kind != FRAME_END;
}

unsigned ens_next_block(Reader *blocks, Decoder *decoder) {
    if (!has_more(blocks)) return 0;
    unsigned kind = get_below(blocks, BLOCK_BEATS + 1);
    decoder->in.at = get_bytes(blocks, get_fixed(blocks, sizeof(uint32_t)));
    decoder->in.end = blocks->at;
    decoder->known.count = 0;
    if (!kind) ens_malformed(blocks, "a block is of no known kind");
    return has_failed(blocks) ? 0 : kind;
}

static const Rule *get_rule(Decoder *decoder) {
    uint32_t label = get_label(decoder, RULE_LABELS);
    return label == DROPPED ? NULL : rule_at(decoder->store->book, label);
}

static void get_payload(Decoder *decoder, Input *input, Words *room) {
    const SavedType *type = get_type(decoder);
    if (type->kind != ENS_TYPE_EVENT) ens_malformed(&decoder->in, "an input is no event");
    if (type->place && !array_reserve(&decoder->store->memory, room, type->place->desc.size / 8 + 1)) return;
    input->event = type->place;
    input->payload = room->items;
    ens_get_rows(decoder, type, (char *)room->items, 1);
}

RecordedInput ens_get_input(Decoder *decoder, Words *room) {
    Reader *in = &decoder->in;
    Input input = {.kind = (InputKind)get_below(in, INPUT_CANCEL + 1)};
    bool in_transaction = get_below(in, 2);
    switch (input.kind) {
    case INPUT_WRITES: input.admitted = get_below(in, 2); break;
    case INPUT_EVENT: get_payload(decoder, &input, room); break;
    case INPUT_TICK:
        input.tick = (int64_t)get_number(in);
        if (input.tick < 0 || input.tick > ENS_MAX_TICKS) ens_malformed(in, "a tick is out of range");
        break;
    case INPUT_SYSTEM: input.system = get_rule(decoder); break;
    case INPUT_ANSWER:
    case INPUT_CANCEL:
        input.player = get_below(in, ENS_MAX_ENTITIES);
        input.option = get_below(in, UINT32_MAX);
        break;
    default: ens_malformed(in, "an input is of no known kind");
    }
    if (input.kind != INPUT_WRITES && bytes_left(in)) ens_malformed(in, "an input goes on after its end");
    return (RecordedInput){input, in_transaction};
}

static void follow_block(Decoder *decoder, unsigned kind, Words *room) {
    Reader *in = &decoder->in;
    if (kind == BLOCK_BEATS) {
        get_number(in);
        for (int64_t position = 0; has_more(in); position++) ens_get_beat(decoder, position, NULL);
    } else if (kind == BLOCK_CHANGES) {
        get_signed(in);
        get_below(in, decoder->legend->tables[RULE_LABELS].count);
    } else {
        ens_get_input(decoder, room);
    }
    ens_get_changes(decoder, NULL);
}

ens_status ens_follow_frame(Staging *staging, ens_world *world, const RecordedFrame *frame) {
    Decoder decoder = decoder_for(staging, &world->store, frame);
    ens_open_action(world);
    ens_hold_backlog_slots(world, false);
    if (frame->kind == FRAME_JUMP) {
        get_signed(&decoder.in);
        ens_get_changes(&decoder, NULL);
    } else {
        Reader blocks = decoder.in;
        for (unsigned kind; (kind = ens_next_block(&blocks, &decoder));) follow_block(&decoder, kind, &world->input);
    }
    free_decoder(&decoder);
    if (!failure_of(world) && ens_check_records(world, 0)) journal_gather(&world->store);
    return ens_close_action(world, true);
}
