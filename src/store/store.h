/* The store: columns of components, indexed by slot, and the journal that sees every write to them.
 *
 * A write has two halves. The first reserves memory and touches the journal; it can fail, but changes no state. The
 * second changes the state and cannot fail. So a write that does all its touching first is atomic. One that cannot
 * does its work in a step (see journal.h). */
#ifndef ENSUE_STORE_STORE_H
#define ENSUE_STORE_STORE_H

#include "base/sort.h"
#include "schema/schema.h"
#include "store/cells.h"

typedef struct Store Store;
typedef struct Space Space;
typedef struct Derived Derived;

typedef struct Column {
    ens_column_ head;

    /* Bitsets by slot, in one allocation with `present` and `touched`. */
    uint64_t *flipped; /* it arrived or left in the changes last read */
    uint64_t *ghosts;  /* its entity was destroyed with it, and the slot is still held */
    uint64_t *parted;  /* of an unusual column: it was touched before the journal was last parted */

    bool has_flips;
    bool unusual; /* large or shadowed */
    bool sealed;
    Cells values;
    Cells *shadow; /* each value as of the last cut, if the type is scanned or the world audited */
    Derived *derived;
    const Type *type;
    const Stage *stages, *only_watchers; /* its plan's, two loads nearer */
    Space *space;

    /* For the head of a ring: ends its members, before their owner is destroyed. */
    bool (*untie)(Store *store, uint32_t slot);
} Column;

struct Space {
    ens_slot_ *slots; /* `limit` of them, which no column goes past */
    Column *alive;
    uint64_t *free;     /* slots that a spawn may take: not in use, held or retired */
    uint64_t *any_free; /* a bit for each word of `free` that is not zero */
    uint32_t limit;
    uint32_t first_any_free; /* no earlier word of `any_free` has a bit */
    Array(Column *) columns; /* all but `alive` and singletons */
    bool has_readers;        /* some column that a plain destroy takes away is tracked or has derived data */
};

typedef ens_record_ Record;

typedef struct Block {
    void *start;
    size_t size;
} Block;

/* A copy of a run or of a large value, taken when it was lent. It shrinks to what changed when the loan ends. */
typedef struct Image {
    Block buffer;
    struct Patch *patch; /* in the buffer */
    uint64_t ticket;     /* the query step that ends it, or 0 */
    uint64_t opened;     /* the latest ticket at the time */
    uint32_t record;
    Stretch units;
    uint64_t owned[PAGE_WORDS]; /* the rows of a run that had no record yet */
} Image;

/* The net change of one component over some records. */
typedef struct Change {
    Column *column;
    const char *before; /* the defaults if it was added */
    char *after;        /* the column's own; the last value if it was removed */
    uint32_t slot;
    uint16_t alike; /* in the first of some changes to one column: how many they are */
    uint8_t notice; /* ENS_ADDED, ENS_REMOVED, or ENS_CHANGED, though the two values may be equal */
} Change;

typedef ens_journal_ Journal;

/* The bits of a journal's `written`. */
enum {
    WRITTEN = 1, /* something was written since the last flush, whether journaled or not */
    WANTED = 2   /* since the last read, a column was written whose net changes are wanted */
};

typedef struct HeldSlot {
    Space *space;
    uint32_t slot;
} HeldSlot;

typedef Array(ens_entity) Entities;

/* The buffer of a query in progress. */
typedef struct Cursor {
    const ens_query *owner; /* compared and never followed, since the query may have been abandoned; NULL if free */
    uint64_t ticket;
    bool in_rule;
    Entities entities;
    uint16_t *rows;
} Cursor;

typedef struct Index Index;

/* What a view or a predicate can depend on. */
typedef enum ReadingKind {
    READ_FIELD,     /* some bytes of one entity's component, and whether it has that */
    READ_COMPONENT, /* anything of one column at one slot */
    READ_ENTITY,    /* anything at one slot; its column is ENTITY_COLUMN */
    READ_MEMBERS,   /* which slots have a column */
    READ_COLUMN,    /* anything of a column */
    READ_FAMILY     /* anything of a column at the children of one slot */
} ReadingKind;

typedef struct Reading {
    ReadingKind kind;
    uint16_t column;
    uint64_t id; /* a field's entity, or a slot */
    Stretch bytes;
} Reading;

typedef struct Reads {
    bool (*follow)(void *context, const Reading *reading); /* NULL while nobody does; false for a mere peek */
    void *context;
    bool all; /* components and queries too */
} Reads;

struct Store {
    ens_world_ head;
    Journal journal;
    Column *columns; /* by type number */
    const ens_rulebook *book;
    Memory memory;
    size_t allocated;
    size_t large_added;       /* bytes of large components, ever */
    size_t max_journal_bytes; /* for one action */
    size_t bytes_before;      /* what had been taken when the action began */
    Array(Change) changes;    /* as last read from the journal */
    Arena change_values;
    bool has_flips;
    uint32_t open_images; /* the rest of `images` are spare buffers */
    Array(Image) images;
    uint32_t whole_before; /* images whose records come before this position must not shrink */
    Array(Block) outgrown; /* earlier arrays of records, which changes may still point into */
    Space spaces[SPACE_COUNT];

    /* A destroyed entity's slot is held until the action ends. Outside an action it is held until the flush, if the
     * rulebook has anything that reads changes. That depends on the rulebook alone, so handles do too. */
    Array(HeldSlot) held;
    bool holds_slots;

    const ens_entity *excused; /* writes to this entity are dropped, and not refused, if it has been destroyed */
    bool excuses_all;          /* likewise for any entity that this action destroyed */
    Reads reads;
    Kernel kernel;
    bool audit;
    bool has_links, has_vetted, has_large;
    uint8_t tracks_all; /* reasons for which every column is journaled, even outside an action */
    Array(Column *) shadowed;
    Array(Column *) with_derived;
    Column *busy;   /* a list that has every column with stale slots or loans */
    Index *indexes; /* as in the rulebook */
    Slabs slabs;
    Pool pool;
    Array(Cursor) cursors;
    uint32_t open_cursors;
    uint64_t tickets;
    ens_changes *changesets;

    /* For use within one call of the store. */
    Pairs pairs;
    Numbers doomed;
    Entities found, spawned;
    Words copy, translations;

    Arena scratch_memory;
    char *scratch;
    size_t scratch_size;
    Reporter reporter;
};

_Static_assert(offsetof(Store, journal) == sizeof(ens_world_), "inlined writes look for the journal there");

/* Reading can fill caches and report errors, so even a read-only world is a writable store. */
static inline Store *store_of(const ens_world *world) { return (Store *)(void *)world; }
static inline ens_world *world_of(Store *store) { return (ens_world *)(void *)store; }

/* `store` has its memory, reporter, book, kernel and audit set, and is otherwise zero. Free it even if this fails. */
bool ens_store_init(Store *store);
void ens_store_free(Store *store);

/* Gives back the buffers that only an action needs. Call it between actions. */
void ens_store_trim(Store *store);

/* A column's `tracked` has these bits too. */
enum { TRACKED_FOR_ITSELF = 1, TRACKED_FOR_HISTORY = 2, TRACKED_FOR_CHOICE = 4 };

/* Sets one reason in `tracks_all`. Call it while no write awaits a flush. */
void ens_track_all(Store *store, uint8_t reason, bool on);

#define REPORT(store, ...) ens_report(&(store)->reporter, __VA_ARGS__)

#define HANDLE_FORMAT    "%u:%u"
#define HANDLE_PARTS(id) (unsigned)(uint32_t)(id), (unsigned)((id) >> 32)

static inline Vetter vetter_of(Store *store) { return (Vetter){store->book, &store->pool, &store->reporter}; }

/* Zeroed memory to return in place of a value. A write gets it when memory has run out, so room is reserved for every
 * component that the world has. For anything larger it is NULL if it cannot be allocated. */
void *ens_scratch(Store *store, size_t size);
bool ens_reserve_scratch(Store *store, size_t size);

/* Following reads. */

/* Returns whether something now depends on it. That must not see the destroyed, whose going is no change. */
static inline bool note_read(const Store *store, Reading reading) {
    return UNLIKELY(store->reads.follow) && store->reads.follow(store->reads.context, &reading);
}

static inline void note_slot(const Store *store, ReadingKind kind, uint16_t column, uint64_t id) {
    note_read(store, (Reading){.kind = kind, .column = column, .id = (uint32_t)id});
}

#define note_field(store, column, entity, Struct, member) \
    note_read(store, (Reading){READ_FIELD,                \
                               column,                    \
                               (entity).id,               \
                               {offsetof(Struct, member), offsetof(Struct, member) + sizeof(((Struct *)0)->member)}})

static inline void note_children(const Store *store, uint64_t parent) {
    note_slot(store, READ_COMPONENT, CHILDREN_COLUMN, parent);
    note_slot(store, READ_FAMILY, CHILD_COLUMN, parent);
}

/* Between these two, `all` is set, and even inlined reads are followed. */
typedef struct Diversion {
    Reads reads;
    ens_column_ *buckets[ENS_BUCKETS_];
} Diversion;

void ens_divert_reads(Store *store, Diversion *diversion);
void ens_restore_reads(Store *store, const Diversion *diversion);
COLD Column *ens_diverted_column(const Store *store, uint64_t key);

/* Slots and handles. */

static inline uint32_t slot_of(uint64_t id) { return (uint32_t)id; }
static inline uint64_t id_at(const Space *space, uint32_t slot) {
    return (uint64_t)space->slots[slot].generation << 32 | slot;
}
static inline ens_entity entity_at(const Store *store, uint32_t slot) {
    return (ens_entity){(uint64_t)store->head.slots[slot].generation << 32 | slot};
}

HOT_INLINE bool is_present(const Column *column, uint32_t slot) {
    return slot < column->head.limit && test_bit(column->head.present, slot);
}

/* The first present slot from `from` on, or NOWHERE. */
HOT_INLINE uint32_t next_present(const Column *column, uint32_t from) {
    for (; from < column->head.limit; from = from / PAGE * PAGE + PAGE) {
        if (!column->head.page_counts[from / PAGE]) continue;
        uint32_t words = MIN(from / PAGE * PAGE + PAGE, column->head.limit) / 64;
        uint32_t slot = find_bit(column->head.present, words, from, 0);
        if (slot < words * 64) return slot;
    }
    return NOWHERE;
}

static inline bool is_ghost(const Column *column, uint32_t slot) {
    return slot < column->head.limit && test_bit(column->ghosts, slot);
}

HOT_INLINE bool is_in_use(const Space *space, uint64_t id) {
    return is_present(space->alive, slot_of(id)) && space->slots[slot_of(id)].generation == id >> 32;
}

HOT_INLINE bool is_alive(const Store *store, ens_entity entity) {
    return ens_holds_(&store->head, store->head.alive, store->head.alive->limit, entity);
}

/* The lowest free slot, with room made for it, or NOWHERE on failure. It stays free until it is claimed. */
uint32_t ens_space_next(Store *store, Space *space);
bool ens_space_claim(Store *store, Space *space, uint32_t slot);

/* Ends the slot's occupant, with all of its components. It knows nothing of rings and links. */
bool ens_space_vacate(Store *store, Space *space, uint32_t slot);

/* Lets go of the slots held since there were `count`: for good, or because their occupants are about to come back. */
void ens_release_held(Store *store, uint32_t count, bool for_good);
void ens_space_set_free(Space *space, uint32_t slot, bool free);
void ens_space_free(Store *store, Space *space);

/* Makes room for a slot. */
bool ens_space_cover(Store *store, Space *space, uint32_t slot);

/* Call it after writing `free` directly. */
void ens_space_sum_up_free(Space *space);

/* Frees a slot unless it is in use or retired, whether or not it was held. */
static inline void refresh_free(Space *space, uint32_t slot) {
    ens_space_set_free(space, slot,
                       slot && !is_present(space->alive, slot) && space->slots[slot].generation < ENS_MAX_REUSE);
}

/* Runs the statement for each column that the slot may have. */
#define EACH_COLUMN(space, slot, column, statement)                                  \
    for (uint64_t bits = (space)->slots[slot].columns; bits;) {                      \
        for (uint32_t at = take_bit(&bits); at < (space)->columns.count; at += 32) { \
            Column *const column = (space)->columns.items[at];                       \
            statement;                                                               \
        }                                                                            \
    }

/* Columns. */

static inline bool is_read(const Column *column) { return column->head.writes & WANTED; }

/* A tag's value is an address that must not be followed. */
HOT_INLINE char *value_at(Column *column, uint32_t slot) {
    return column->values.size ? cell_at(&column->values, slot) : (char *)column;
}

/* For a column that is known to be neither a tag nor large. */
HOT_INLINE char *small_value_at(const Column *column, size_t slot) {
    return column->values.blocks[slot / 64] + slot % 64 * column->values.size;
}

/* A component's or singleton's column, or NULL. */
HOT_INLINE Column *column_by_key(const Store *store, uint64_t key) {
    ens_column_ *column = ens_column_of_(&store->head, key);
    return LIKELY(column->key) ? (Column *)column : ens_diverted_column(store, key);
}

HOT_INLINE bool holds(const Store *store, const Column *column, ens_entity entity) {
    return ens_holds_(&store->head, &column->head, column->head.limit, entity);
}

/* Reports why the type has no column, and returns the status. */
COLD ens_status ens_no_column(Store *store, ens_type type);

/* These report why a write is not possible, and return the status. */
COLD ens_status ens_refuse_write(Store *store, const char *call);
COLD ens_status ens_refuse_entity(Store *store, const char *call, ens_entity entity);

/* Whether this dead entity's slot is still held for it. */
static inline bool is_held(const Store *store, ens_entity entity) {
    const Space *space = &store->spaces[ENTITIES];
    uint32_t slot = slot_of(entity.id);
    return slot && slot < space->limit && id_at(space, slot) == entity.id && !test_bit(space->free, slot);
}

/* Whether a write to this dead entity should be dropped in silence. */
static inline bool is_excused(const Store *store, ens_entity entity) {
    return store->excused && is_held(store, entity) && (store->excuses_all || store->excused->id == entity.id);
}

/* Whether the entity is alive. If not, it reports that, unless the entity is excused. */
static inline bool may_use(Store *store, const char *call, ens_entity entity) {
    if (is_alive(store, entity)) return true;
    if (!is_excused(store, entity)) ens_refuse_entity(store, call, entity);
    return false;
}

/* Checks that callers may give this entity the column's component, or take it away. */
ens_status ens_may_hold(Store *store, const char *call, const Column *column, ens_entity entity);

static inline size_t page_counts_size(uint32_t limit) { return round_up(limit, PAGE) / PAGE * sizeof(uint16_t); }

bool ens_column_grow(Store *store, Column *column, uint32_t slot);
void ens_column_free(Store *store, Column *column);

HOT_INLINE bool is_reserved(const Column *column, uint32_t slot) {
    return column->values.size ? has_cell(&column->values, slot) : slot < column->head.limit;
}

HOT_INLINE bool reserve_slot(Store *store, Column *column, uint32_t slot) {
    return LIKELY(is_reserved(column, slot)) || ens_column_grow(store, column, slot);
}

HOT_INLINE void set_present(Column *column, uint32_t slot) {
    ens_set_present_(&column->head, column->space->slots, slot);
}
HOT_INLINE void set_absent(Column *column, uint32_t slot) { ens_set_absent_(&column->head, slot); }

HOT_INLINE void set_presence(Column *column, uint32_t slot, bool present) {
    if (present == test_bit(column->head.present, slot)) return;
    if (present) {
        set_present(column, slot);
    } else {
        set_absent(column, slot);
    }
}

/* Tells the shadow and the derived data of slots in one array that were changed behind the journal's back. */
void ens_note_overwritten(Column *column, Stretch slots);

/* Applies the links in a value that has been put back, whose targets may have died meanwhile. */
void ens_apply_links_of(Store *store, Column *column, uint32_t slot);

/* Gives back a large component's memory, unless it is present, can still be read, or has a record since the last cut.
 */
void ens_column_free_box(Column *column, uint32_t slot);

/* Prefetching, which pays only in a large world. Any slot will do. */

HOT_INLINE bool outgrows_cache(const Store *store) { return store->spaces[ENTITIES].limit > 4 * PAGE; }

HOT_INLINE void prefetch_value(const Column *column, uint32_t slot) {
    if (!column || slot >= column->head.limit) return;
    prefetch_cell(&column->values, slot);
    PREFETCH(&column->head.present[slot / 64]);
    PREFETCH(&column->head.touched[slot / 64]);
}

HOT_INLINE void prefetch_entity(const Store *store, uint32_t slot, const Column *column) {
    if (slot < store->spaces[ENTITIES].limit) PREFETCH(&store->head.slots[slot]);
    prefetch_value(column, slot);
}

/* Aspects. */

/* With `before`, it tests the entity as it was before the changes last read. */
HOT_INLINE bool matches_when(const Store *store, const Aspect *aspect, uint32_t slot, bool before) {
    uint32_t has = 0;
    for (unsigned i = aspect->end; i-- > 0;) {
        const Column *column = &store->columns[aspect->columns[i]];
        has = has << 1 | (slot < column->head.limit &&
                          test_bit(column->head.present, slot) != (before && test_bit(column->flipped, slot)));
    }
    return terms_match(aspect, has) && slot != 0;
}

HOT_INLINE bool matches(const Store *store, const Aspect *aspect, uint32_t slot) {
    return matches_when(store, aspect, slot, false);
}

#endif
