/* Fuzzes ens_receive, behind good sizes and checksums. A piece that is refused is left out, and the rest still come. */
#include "parts.h"

/* A state's description is the save fuzzer's business, so mutations go to its second half. */
static size_t find_parts(const uint8_t *file, size_t size, Part *parts) {
    size_t count = 0;
    for (size_t frame = PREAMBLE, body; count < MAX_PARTS && (body = body_size(file, size, frame));
         frame += frame_size(body)) {
        size_t kept = file[frame + FRAME_HEADER] == STATE_FRAME ? body / 2 : 1;
        parts[count++] = (Part){frame + FRAME_HEADER + kept, body - kept, frame, 0};
    }
    return count;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    return mutate_part(find_parts, data, size, max_size, seed);
}

/* Seals some frames, and returns where they end. Bytes that are no frame make the last piece. */
static size_t seal_piece(const Trial *trial, size_t start, int frames, uint64_t *checksum) {
    size_t end = start ? start : PREAMBLE;
    for (size_t body; frames > 0 && (body = body_size(trial->file, trial->size, end)); frames--) {
        if (trial->file[end + FRAME_HEADER] == STATE_FRAME) seal_feed_state(trial->file + end + FRAME_HEADER, body);
        *checksum = seal_frame(trial->file + end, body, *checksum);
        end += frame_size(body);
    }
    return frames ? trial->size : end;
}

static uint64_t digest_of(Trial *trial, ens_stage *stage) {
    REQUIRE(trial->world, ens_clone_stage_into(trial->world, stage) == ENS_OK);
    return ens_hash(trial->world) + ens_read_stage(stage).waiting;
}

static void receive_all(Trial *trial, ens_stage *stage, int frames) {
    uint64_t checksum = 0;
    for (size_t start = 0, end; start < trial->size; start = end) {
        uint64_t next = checksum;
        end = seal_piece(trial, start, frames, &next);
        uint64_t before = start ? 0 : digest_of(trial, stage);
        ens_stage_info info = ens_read_stage(stage);
        ens_status status = ens_receive(stage, trial->file + start, end - start);
        if (!status) {
            checksum = next;
            continue;
        }
        require_error(ens_stage_world(stage), status);
        REQUIRE(trial->world,
                ens_read_stage(stage).waiting == info.waiting && ens_read_stage(stage).bytes == info.bytes);
        if (start) continue;
        REQUIRE(trial->world, digest_of(trial, stage) == before);
        return;
    }
}

static void read_value(const ens_world *world, ens_type type, const void *value) {
    char text[200];
    if (value) check_line(ens_format_value(world, type, value, text, sizeof text), NULL);
}

static void read_beat(const ens_world *world, const ens_beat *beat) {
    read_value(world, beat->event, beat->payload);
    if (beat->reason) check_line(beat->reason, NULL);
    for (const ens_contribution *hook = beat->contributions; hook; hook = hook->next) {
        read_value(world, beat->event, hook->before);
        read_value(world, beat->event, hook->after);
    }
}

static void read_cue(const ens_world *world, const ens_cue *cue) {
    REQUIRE(world, cue->cause < cue->id);
    read_beat(world, &cue->beat);
    for (const ens_update *update = cue->updates; update < cue->updates + cue->update_count; update++) {
        if (!update->type.key || update->size != ens_describe(ens_world_rulebook(world), update->type)->size) continue;
        read_value(world, update->type, update->before);
        read_value(world, update->type, update->after);
    }
}

static void hear(const ens_view *view) { read_beat(view->world, view->beat); }
static void follow_hero(const ens_view *view) { read_entity(view->world, HERO); }

/* Always the last that it can, which is as far out of order as a stage allows. */
static void show_all(ens_stage *stage) {
    const ens_world *world = ens_stage_world(stage);
    while (ens_read_stage(stage).waiting) {
        const ens_cue *last = NULL;
        for (const ens_cue *cue = ens_next_cue(stage, 0); cue; cue = ens_next_cue(stage, cue->id)) {
            if (ens_can_show(stage, cue->id)) last = cue;
        }
        REQUIRE(world, last);
        read_cue(world, last);
        REQUIRE(world, ens_show(stage, last->id) == ENS_OK);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!size) return 0;
    Trial trial = begin_trial(data, size);
    ens_stage *stage = ens_create_remote_stage(rulebook_of((data[0] & EDITION_BITS) % EDITIONS),
                                               &(ens_stage_desc){.receiving = trial.desc});
    REQUIRE(trial.world, stage);
    const ens_world *shown = ens_stage_world(stage);
    receive_all(&trial, stage, data[0] & JOINS_PIECES ? 2 : 1);
    ens_listen_all(shown, hear);
    ens_bind(shown, follow_hero);
    if (data[0] & SKIPS) REQUIRE(shown, ens_skip(stage) == ENS_OK);
    show_all(stage);
    REQUIRE(trial.world, ens_clone_stage_into(trial.world, stage) == ENS_OK);
    require_sound_state(trial.world, false);
    ens_destroy_stage(stage);
    end_trial(&trial);
    return 0;
}
