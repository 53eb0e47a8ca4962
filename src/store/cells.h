/* Cells: a value for each slot, at an address that never changes.
 *
 * Slots are grouped in pages: 0 to 64, 256 and 1024, so that small worlds stay small, and then 1024 each. A page is one
 * array. Pages are cut from slabs that double, which keeps neighbours next to each other. A large value has a box of
 * its own instead, cut from the same slabs. Every value can be read to the end of its last word. */
#ifndef ENSUE_STORE_CELLS_H
#define ENSUE_STORE_CELLS_H

#include "base/memory.h"

enum { PAGE = 1024, PAGE_WORDS = PAGE / 64 };

static inline uint32_t page_start(uint32_t slot) {
    return slot >= PAGE ? slot / PAGE * PAGE : slot >= 256 ? 256 : slot >= 64 ? 64 : 0;
}

static inline uint32_t page_end(uint32_t slot) {
    return slot >= 256 ? slot / PAGE * PAGE + PAGE : slot >= 64 ? 256 : 64;
}

/* In halves, because gcc clears a larger block with a string instruction that is slow to start. */
static inline void clear_page_words(uint64_t *words) {
    memset(words, 0, PAGE / 16);
    memset(words + PAGE_WORDS / 2, 0, PAGE / 16);
}

/* How many slots a table needs for this one. It is the end of a page, and never shrinks as the slot grows. */
uint32_t ens_slots_to_cover(uint32_t slot);

typedef struct Cells {
    char **blocks; /* for each 64 slots: their values, or the addresses of their boxes; NULL if there are none yet */
    char **pages;  /* likewise for each whole page of small values, in a table small enough to stay in the cache */
    uint32_t limit;
    uint32_t size;
    uint32_t paged;       /* slots in the blocks that exist */
    uint32_t units;       /* blocks or boxes in all of its slabs */
    uint32_t spare_units; /* those not yet used, at `spare` */
    bool boxed;
    bool single; /* it only ever has slot 0 */
    char *spare;
    char *free_boxes;
} Cells;

typedef struct Slab {
    void *allocation;
    char *start;
    const Cells *cells;
    uint32_t units;
} Slab;

/* Owns the memory of a world's cells. */
typedef struct Slabs {
    const Memory *memory;
    Array(Slab) by_address;
} Slabs;

static inline Cells make_cells(uint32_t size) { return (Cells){.size = size, .boxed = size > ENS_LARGE_SIZE}; }

static inline char **box_at(const Cells *cells, uint32_t slot) {
    return (char **)(void *)cells->blocks[slot / 64] + slot % 64;
}

HOT_INLINE char *cell_at(const Cells *cells, uint32_t slot) {
    return UNLIKELY(cells->boxed) ? *box_at(cells, slot) : cells->blocks[slot / 64] + (size_t)(slot % 64) * cells->size;
}

HOT_INLINE bool has_cell(const Cells *cells, uint32_t slot) {
    return slot < cells->limit && cells->blocks[slot / 64] && (!cells->boxed || *box_at(cells, slot));
}

/* Any slot will do. It must not wait for a miss of its own, so it finds the value through `pages`. */
HOT_INLINE void prefetch_cell(const Cells *cells, uint32_t slot) {
    const char *page = slot / PAGE < cells->limit / PAGE ? cells->pages[slot / PAGE] : NULL;
    if (!page) return;
    PREFETCH(page + (size_t)(slot % PAGE) * cells->size);
    PREFETCH(&cells->blocks[slot / 64]);
}

/* A box ends with room for a pointer. It links the free boxes, and is otherwise NULL unless the journal is reading. */
static inline char **note_of(const Cells *cells, char *box) {
    return (char **)(void *)(box + round_up(cells->size, 8));
}
static inline char **box_note(const Cells *cells, uint32_t slot) { return note_of(cells, *box_at(cells, slot)); }

/* Gives the slot a cell. A new one is zero. */
bool ens_cells_add(Slabs *slabs, Cells *cells, uint32_t slot);

static inline bool reserve_cell(Slabs *slabs, Cells *cells, uint32_t slot) {
    return has_cell(cells, slot) || ens_cells_add(slabs, cells, slot);
}

/* Takes back the slot's box, if it has one. */
void ens_cells_free_box(Cells *cells, uint32_t slot);

/* The cells that hold this address, and the slot; or NULL. The slot may no longer be in use. */
const Cells *ens_cells_holding(const Slabs *slabs, const void *address, uint32_t *slot);

/* Free the slabs first. */
void ens_slabs_free(Slabs *slabs);
void ens_cells_free(const Slabs *slabs, Cells *cells);

#endif
