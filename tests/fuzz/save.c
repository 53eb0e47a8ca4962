/* Fuzzes ens_load, behind a good size and checksum. */
#include "trial.h"

/* The description takes most of a small save, and the state after it has more to get wrong. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    size_t kept = seed % 4 && size < max_size ? size / 2 : 0;
    return kept + LLVMFuzzerMutate(data + kept, size - kept, max_size - kept);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!size) return 0;
    Trial trial = begin_trial(data, size);
    seal_save(trial.file, trial.size);
    ens_status status = ens_load(trial.world, trial.file, trial.size, &trial.desc);
    if (status) {
        require_refusal(&trial, status);
    } else {
        require_sound_state(trial.world, true);
    }
    end_trial(&trial);
    return 0;
}
