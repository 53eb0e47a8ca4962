/* Fuzzes ens_start_replay and ens_replay_next, behind good sizes and checksums. Recorded hashes stop most changes
 * under the edition that made the file, and are not checked under the others. */
#include "parts.h"

enum { BLOCK_HEADER = 5 };

static size_t find_parts(const uint8_t *file, size_t size, Part *parts) {
    size_t count = 0;
    for (size_t frame = PREAMBLE, body; count < MAX_PARTS && (body = body_size(file, size, frame));
         frame += frame_size(body)) {
        size_t at = frame + FRAME_HEADER + 1, end = frame + FRAME_HEADER + body - HASH;
        if (file[at - 1] != ACTION_FRAME) {
            if (at < end) parts[count++] = (Part){at, end - at, frame, 0};
            continue;
        }
        for (size_t length; count < MAX_PARTS && end - at >= BLOCK_HEADER; at += BLOCK_HEADER + length) {
            length = (size_t)get_little(file + at + 1, 4);
            if (length > end - at - BLOCK_HEADER) break;
            if (length) parts[count++] = (Part){at + BLOCK_HEADER, length, frame, at + 1};
        }
    }
    return count;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    return mutate_part(find_parts, data, size, max_size, seed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!size) return 0;
    Trial trial = begin_trial(data, size);
    ens_world *world = trial.world;
    seal_recording(trial.file, trial.size);
    ens_status status = ens_start_replay(world, trial.file, trial.size, &trial.desc);
    if (status) {
        require_refusal(&trial, status);
    } else {
        while (ens_replay_next(world)) continue;
        ens_replay_info info = ens_read_replay(world);
        REQUIRE(world, (info.status == ENS_OK) == (info.played == info.count));
        require_sound_state(world, false);
    }
    end_trial(&trial);
    return 0;
}
