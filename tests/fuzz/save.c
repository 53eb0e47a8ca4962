/* Fuzzes ens_load, behind a good size and checksum. */
#include "trial.h"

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
