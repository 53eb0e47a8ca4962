/* A hub with no world, and the small views that tests of cells share. */
#ifndef ENSUE_TESTS_LABELS_H
#define ENSUE_TESTS_LABELS_H

#include "support.h"

/* The running test's hub, whose errors are its Game's. */
static ens_hub *hub;

static inline int set_up_hub(void **state) {
    if (set_up(state)) return -1;
    hub = ens_create_hub(&(ens_hub_desc){.logger = {note_error, *state}});
    return hub ? 0 : -1;
}

static inline int tear_down_hub(void **state) {
    ens_destroy_hub(hub);
    return tear_down(state);
}

#define HUB_TEST(test) cmocka_unit_test_setup_teardown(test, set_up_hub, tear_down_hub)

static inline ens_cell number(int32_t value) { return ens_create_cell(hub, int32_t, value, ENS_NO_SCOPE); }
static inline int32_t get(ens_cell cell) { return ens_cell_get(hub, cell, int32_t); }
static inline ens_status set(ens_cell cell, int32_t value) { return ens_cell_set(hub, cell, int32_t, value); }

/* The user pointer of a view: what it reads, and what has become of it. */
typedef struct Label {
    ens_cell cell, other;
    int32_t shown;
    int runs, releases;
} Label;

static inline Label *count_run(const ens_view *view) {
    Label *label = view->user;
    label->runs++;
    return label;
}

static inline void count(const ens_view *view) { count_run(view); }
static inline void count_release(void *user) { ((Label *)user)->releases++; }

static inline void show(const ens_view *view) {
    Label *label = count_run(view);
    label->shown = get(label->cell);
}

static inline void twice(const ens_view *view) { ens_return(view, int32_t, 2 * get(count_run(view)->cell)); }

static inline void sum(const ens_view *view) {
    Label *label = count_run(view);
    int32_t first = get(label->cell);
    ens_return(view, int32_t, first + get(label->other));
}

#define assert_label(label, value, times)       \
    do {                                        \
        assert_int_equal((label).shown, value); \
        assert_int_equal((label).runs, times);  \
    } while (0)

#endif
