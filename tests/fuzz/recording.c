/* Fuzzes ens_start_replay and ens_replay_next, behind good sizes and checksums. Recorded hashes stop most changes
 * under the edition that made the file, and are not checked under the others. */
#include "trial.h"

enum { BLOCK_HEADER = 5, MAX_PARTS = 256, MAX_GROWTH = 64 };

/* The contents of a frame or block, and where the sizes that count them are. A frame's contents have no `block`. */
typedef struct Part {
    size_t start, size, frame, block;
} Part;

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

/* Most mutations keep to one part, and leave those after it in step. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    Part parts[MAX_PARTS];
    uint8_t *file = data + 1;
    size_t count = size && size + MAX_GROWTH <= max_size ? find_parts(file, size - 1, parts) : 0;
    if (!count || seed % 8 == 0) return LLVMFuzzerMutate(data, size, max_size);

    Part part = parts[seed / 8 % count];
    uint8_t *start = file + part.start, *aside = start + part.size + MAX_GROWTH;
    size_t rest = size - 1 - part.start - part.size;
    memmove(aside, start + part.size, rest);
    size_t new_size = LLVMFuzzerMutate(start, part.size, part.size + MAX_GROWTH);
    memmove(start + new_size, aside, rest);
    put_little(file + part.frame, 4, get_little(file + part.frame, 4) + new_size - part.size);
    if (part.block) put_little(file + part.block, 4, new_size);
    return size + new_size - part.size;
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
