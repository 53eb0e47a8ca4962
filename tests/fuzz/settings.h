/* A fuzzer's input is one byte of settings, and then a file. */
#ifndef ENSUE_TESTS_FUZZ_SETTINGS_H
#define ENSUE_TESTS_FUZZ_SETTINGS_H

enum {
    EDITION_BITS = 3, /* of the rulebook that reads the file */
    ALLOWS_LOSS = 4,
    KEEPS_HISTORY = 8,

    /* For feeds. */
    JOINS_PIECES = 16, /* two frames at a time */
    SKIPS = 32
};

#endif
