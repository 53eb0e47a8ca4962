/* An allocator that counts, checks the sizes that it is told, and fails on request. */
#ifndef ENSUE_TESTS_TALLY_H
#define ENSUE_TESTS_TALLY_H

#include "support.h"

typedef struct Tally {
    size_t bytes, blocks; /* in use */
    size_t requests;      /* allocations and resizes, failed ones included */
    size_t fail_from;     /* the first request to fail, counted from 1; 0 for none */
    size_t fail_to;       /* the last */
    size_t failures;
} Tally;

typedef union TallyHeader {
    size_t size;
    max_align_t alignment;
} TallyHeader;

static inline void *tally_reallocate(void *block, size_t old_size, size_t new_size, void *user) {
    Tally *tally = user;
    TallyHeader *header = block ? (TallyHeader *)block - 1 : NULL;
    assert_int_equal(old_size, header ? header->size : 0);
    assert_true(block || new_size);
    if (!new_size) {
        tally->bytes -= old_size;
        tally->blocks--;
        free(header);
        return NULL;
    }
    if (++tally->requests >= tally->fail_from && tally->requests <= tally->fail_to) {
        tally->failures++;
        return NULL;
    }
    header = realloc(header, sizeof *header + new_size);
    assert_non_null(header);
    header->size = new_size;
    if (new_size > old_size) memset((char *)(header + 1) + old_size, 0xA5, new_size - old_size);
    tally->bytes += new_size - old_size;
    tally->blocks += !block;
    return header + 1;
}

static inline ens_allocator tally_allocator(Tally *tally) { return (ens_allocator){tally_reallocate, tally}; }

/* Starts a world whose memory alone is counted. The tally outlives the test, as the world does. */
static inline Tally *start_counted(Game *game) {
    static Tally tally;
    ens_destroy_world(game->world);
    game->world = NULL;
    tally = (Tally){0};
    start_with(game, (ens_world_desc){.allocator = tally_allocator(&tally)});
    return &tally;
}

#endif
