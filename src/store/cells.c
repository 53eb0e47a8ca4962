#include "store/cells.h"

/* Slabs stop doubling here, which bounds what a column can waste. */
enum { LARGEST_SLAB = 1 << 20, BOX_TABLE = 64 * sizeof(char *) };

uint32_t ens_slots_to_cover(uint32_t slot) {
    if (slot < PAGE) return page_end(slot);
    uint32_t step = PAGE;
    while (step <= slot / 2) step *= 2;
    if (step >= 64 * PAGE) step /= 4;
    return slot / step * step + step;
}

static size_t unit_size(const Cells *cells) {
    if (cells->boxed) return round_up(cells->size, 8) + 8;
    return cells->single ? round_up(cells->size, 8) : (size_t)cells->size * 64;
}

/* A slab is padding up to a cache line, its units, a spare word, and the first slot of each unit. */
static size_t slab_size(const Cells *cells, uint32_t units) { return LINE + (unit_size(cells) + 4) * units + 8; }

static uint32_t *first_slots(const Slab *slab) {
    return (uint32_t *)(void *)(slab->start + unit_size(slab->cells) * slab->units + 8);
}

/* How many slabs start at or below the address. */
static uint32_t slabs_up_to(const Slabs *slabs, const void *address) {
    uint32_t low = 0, high = slabs->by_address.count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if ((uintptr_t)slabs->by_address.items[middle].start <= (uintptr_t)address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static char *add_slab(Slabs *slabs, Cells *cells, uint32_t units) {
    if (!array_reserve(slabs->memory, &slabs->by_address, 1)) return NULL;
    char *allocation = ens_allocate(slabs->memory, slab_size(cells, units));
    if (!allocation) return NULL;
    char *start = allocation + (LINE - (uintptr_t)allocation % LINE) % LINE;
    uint32_t position = slabs_up_to(slabs, start);
    Slab *slab = slabs->by_address.items + position;
    memmove(slab + 1, slab, (slabs->by_address.count++ - position) * sizeof *slab);
    *slab = (Slab){allocation, start, cells, units};
    cells->units += units;
    return start;
}

static char *take_units(Slabs *slabs, Cells *cells, uint32_t count) {
    if (!cells->boxed && count < PAGE_WORDS) return add_slab(slabs, cells, count);
    if (!cells->spare_units) {
        uint32_t units = MAX(MIN(cells->units, (uint32_t)(LARGEST_SLAB / unit_size(cells))) / count, 1) * count;
        cells->spare = add_slab(slabs, cells, units);
        if (!cells->spare) return NULL;
        cells->spare_units = units;
    }
    char *taken = cells->spare;
    cells->spare += count * unit_size(cells);
    cells->spare_units -= count;
    return taken;
}

static void note_slots(const Slabs *slabs, const char *units, uint32_t count, uint32_t slot) {
    const Slab *slab = &slabs->by_address.items[slabs_up_to(slabs, units) - 1];
    uint32_t *firsts = first_slots(slab) + (size_t)(units - slab->start) / unit_size(slab->cells);
    for (uint32_t i = 0; i < count; i++) firsts[i] = slot + 64 * i;
}

static size_t tables_size(uint32_t limit) { return (limit / 64 + limit / PAGE) * sizeof(char *); }

static bool cover(const Slabs *slabs, Cells *cells, uint32_t slot) {
    if (slot < cells->limit) return true;
    uint32_t limit = ens_slots_to_cover(slot);
    char **blocks = ens_allocate(slabs->memory, tables_size(limit));
    if (!blocks) return false;
    if (cells->blocks) {
        memcpy(blocks, cells->blocks, cells->limit / 64 * sizeof *blocks);
        memcpy(blocks + limit / 64, cells->pages, cells->limit / PAGE * sizeof *blocks);
    }
    ens_release(slabs->memory, cells->blocks, tables_size(cells->limit));
    cells->blocks = blocks;
    cells->pages = blocks + limit / 64;
    cells->limit = limit;
    return true;
}

static bool add_box(Slabs *slabs, Cells *cells, uint32_t slot) {
    if (!cells->blocks[slot / 64]) {
        cells->blocks[slot / 64] = ens_allocate(slabs->memory, BOX_TABLE);
        if (!cells->blocks[slot / 64]) return false;
        cells->paged += 64;
    }
    char *box = cells->free_boxes;
    if (box) {
        cells->free_boxes = *note_of(cells, box);
        memset(box, 0, unit_size(cells));
    } else {
        box = take_units(slabs, cells, 1);
        if (!box) return false;
    }
    note_slots(slabs, box, 1, slot);
    *box_at(cells, slot) = box;
    return true;
}

bool ens_cells_add(Slabs *slabs, Cells *cells, uint32_t slot) {
    if (!cover(slabs, cells, slot)) return false;
    if (cells->boxed) return add_box(slabs, cells, slot);
    uint32_t first = page_start(slot), count = (page_end(slot) - first) / 64;
    char *page = take_units(slabs, cells, count);
    if (!page) return false;
    note_slots(slabs, page, count, first);
    for (uint32_t i = 0; i < count; i++) cells->blocks[first / 64 + i] = page + i * unit_size(cells);
    if (first >= PAGE) cells->pages[first / PAGE] = page;
    cells->paged += count * 64;
    return true;
}

void ens_cells_free_box(Cells *cells, uint32_t slot) {
    if (!cells->boxed || !has_cell(cells, slot)) return;
    char **box = box_at(cells, slot);
    *note_of(cells, *box) = cells->free_boxes;
    cells->free_boxes = *box;
    *box = NULL;
}

const Cells *ens_cells_holding(const Slabs *slabs, const void *address, uint32_t *slot) {
    uint32_t position = slabs_up_to(slabs, address);
    if (!position) return NULL;
    const Slab *slab = &slabs->by_address.items[position - 1];
    const Cells *cells = slab->cells;
    size_t offset = (uintptr_t)address - (uintptr_t)slab->start, unit = unit_size(cells);
    if (offset / unit >= slab->units) return NULL;
    *slot = first_slots(slab)[offset / unit] + (uint32_t)(offset % unit / cells->size);
    return has_cell(cells, *slot) && (uintptr_t)address - (uintptr_t)cell_at(cells, *slot) < cells->size ? cells : NULL;
}

void ens_slabs_free(Slabs *slabs) {
    for (uint32_t i = 0; i < slabs->by_address.count; i++) {
        const Slab *slab = &slabs->by_address.items[i];
        ens_release(slabs->memory, slab->allocation, slab_size(slab->cells, slab->units));
    }
    array_free(slabs->memory, &slabs->by_address);
}

void ens_cells_free(const Slabs *slabs, Cells *cells) {
    for (uint32_t i = 0; cells->boxed && i < cells->limit / 64; i++)
        ens_release(slabs->memory, cells->blocks[i], BOX_TABLE);
    ens_release(slabs->memory, cells->blocks, tables_size(cells->limit));
}
