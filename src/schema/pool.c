#include "schema/pool.h"

#include "base/names.h"
#include "ensue/values.h"
#include "schema/parcels.h"

static Interned *entry_at(const Pool *pool, uint32_t number) { return &pool->entries.items[number - 1]; }

static uint64_t id_of(const Pool *pool, uint32_t number) {
    return (uint64_t)entry_at(pool, number)->generation << 32 | number;
}

static uint32_t *bucket_of(const Pool *pool, uint64_t hash) {
    return &pool->buckets.items[hash & (pool->buckets.count - 1)];
}

static Interned *find_own(const Pool *pool, uint64_t id) {
    uint32_t number = (uint32_t)id;
    if (number == 0 || number > pool->entries.count || id_of(pool, number) != id) return NULL;
    return entry_at(pool, number)->bytes ? entry_at(pool, number) : NULL;
}

const Interned *ens_pool_find(const Pool *pool, uint64_t id) {
    return find_own(id >> 32 == 0 && pool->constants ? pool->constants : pool, id);
}

static uint64_t search(const Pool *pool, const Interned *wanted, const void *bytes) {
    if (!pool || !pool->buckets.count) return 0;
    for (uint32_t number = *bucket_of(pool, wanted->hash); number; number = entry_at(pool, number)->next) {
        const Interned *entry = entry_at(pool, number);
        if (entry->hash == wanted->hash && entry->kind == wanted->kind && entry->size == wanted->size &&
            memcmp(entry->bytes, bytes, entry->size) == 0) {
            return id_of(pool, number);
        }
    }
    return 0;
}

static void link_entry(Pool *pool, uint32_t number) {
    uint32_t *bucket = bucket_of(pool, entry_at(pool, number)->hash);
    entry_at(pool, number)->next = *bucket;
    *bucket = number;
}

static bool reserve_entry(Pool *pool) {
    if (pool->first_free) return true;
    uint32_t count = pool->entries.count + 1;
    if (!array_reserve(pool->memory, &pool->entries, 1) ||
        !array_reserve(pool->memory, &pool->unheld, count - pool->unheld.count)) {
        return false;
    }
    if (count > pool->buckets.count) {
        uint32_t more = MAX(pool->buckets.count, 8);
        if (!array_reserve(pool->memory, &pool->buckets, more)) return false;
        pool->buckets.count += more;
        memset(pool->buckets.items, 0, pool->buckets.count * sizeof(uint32_t));
        for (uint32_t number = 1; number < count; number++) {
            if (entry_at(pool, number)->bytes) link_entry(pool, number);
        }
    }
    pool->entries.items[pool->entries.count++] = (Interned){0};
    pool->first_free = count;
    return true;
}

static void list_unheld(Pool *pool, Interned *entry, uint32_t number) {
    if (entry->listed) return;
    entry->listed = true;
    pool->unheld.items[pool->unheld.count++] = number;
}

void ens_pool_hold(Pool *pool, uint64_t id) {
    Interned *entry = id >> 32 ? find_own(pool, id) : NULL;
    if (entry) entry->holders++;
}

void ens_pool_drop(Pool *pool, uint64_t id) {
    Interned *entry = id >> 32 ? find_own(pool, id) : NULL;
    if (entry && entry->holders && --entry->holders == 0) list_unheld(pool, entry, (uint32_t)id);
}

void ens_hold_id(void *pool, char *id) { ens_pool_hold(pool, load_word(id)); }
void ens_drop_id(void *pool, char *id) { ens_pool_drop(pool, load_word(id)); }

void ens_keep_id(void *context, char *id) {
    Pool *pool = context;
    Interned *entry = load_word(id) >> 32 ? find_own(pool, load_word(id)) : NULL;
    if (entry && entry->keepers++ == 0) pool->kept += entry->size;
    ens_hold_id(pool, id);
}

void ens_unkeep_id(void *context, char *id) {
    Pool *pool = context;
    Interned *entry = load_word(id) >> 32 ? find_own(pool, load_word(id)) : NULL;
    if (entry && entry->keepers && --entry->keepers == 0) pool->kept -= entry->size;
    ens_drop_id(pool, id);
}

static bool holds_ids(const Interned *list) { return list->kind == ENS_FIELD_TEXT || list->kind == PARCELS; }

static void visit_items(const Pool *pool, const Interned *list, IdVisitor *visit, void *context) {
    for (size_t at = 0; list->kind == ENS_FIELD_TEXT && at < list->size; at += sizeof(ens_text))
        visit(context, list->bytes + at);
    for (Parcels at = parcels_in(pool, list); next_parcel(&at);) {
        if (at.value) visit_value(at.type, at.value, visit, context);
    }
}

uint64_t ens_pool_intern(Pool *pool, uint8_t kind, const void *bytes, size_t size) {
    if (size == 0) return 0;
    Interned wanted = {.hash = ens_hash_bytes(bytes, size), .size = (uint32_t)size, .kind = kind};
    uint64_t id = search(pool->constants, &wanted, bytes);
    if (!id) id = search(pool, &wanted, bytes);
    if (id) return id;

    if (!reserve_entry(pool)) return 0;
    wanted.bytes = ens_allocate(pool->memory, size + 1);
    if (!wanted.bytes) return 0;
    memcpy(wanted.bytes, bytes, size);
    pool->made += size;
    uint32_t number = pool->first_free;
    Interned *entry = entry_at(pool, number);
    pool->first_free = entry->next;
    wanted.generation = pool->constants ? entry->generation + 1 : 0;
    *entry = wanted;
    link_entry(pool, number);
    list_unheld(pool, entry, number);
    visit_items(pool, entry, ens_hold_id, pool);
    return id_of(pool, number);
}

typedef struct Import {
    Pool *pool;
    const Pool *from;
    uint64_t *known;
    bool failed;
} Import;

// NOLINTBEGIN(misc-no-recursion): a parcel can hold a list, and that a text
static void import_item(void *context, char *item) {
    Import *import = context;
    uint64_t id = load_word(item), imported = ens_pool_import(import->pool, import->from, id, import->known);
    import->failed |= id && !imported;
    store_bits(item, sizeof id, imported);
}

static uint64_t import_entry(Pool *pool, const Pool *from, const Interned *entry, uint64_t *known) {
    if (!holds_ids(entry)) return ens_pool_intern(pool, entry->kind, entry->bytes, entry->size);

    Interned copy = {.bytes = ens_allocate(pool->memory, entry->size), .size = entry->size, .kind = entry->kind};
    if (!copy.bytes) return 0;
    memcpy(copy.bytes, entry->bytes, copy.size);
    Import import = {pool, from, known, false};
    visit_items(pool, &copy, import_item, &import);
    uint64_t id = import.failed ? 0 : ens_pool_intern(pool, copy.kind, copy.bytes, copy.size);
    ens_release(pool->memory, copy.bytes, copy.size);
    return id;
}

uint64_t ens_pool_import(Pool *pool, const Pool *from, uint64_t id, uint64_t *known) {
    const Interned *entry = id >> 32 ? find_own(from, id) : NULL;
    if (!entry) return id;
    uint64_t unknown = 0, *imported = known ? &known[(uint32_t)id - 1] : &unknown;
    if (!*imported) *imported = import_entry(pool, from, entry, known);
    return *imported;
}
// NOLINTEND(misc-no-recursion)

void ens_pool_collect(Pool *pool) {
    while (pool->unheld.count) {
        uint32_t number = pool->unheld.items[--pool->unheld.count];
        Interned *entry = entry_at(pool, number);
        entry->listed = false;
        if (entry->holders) continue;
        visit_items(pool, entry, ens_drop_id, pool);
        uint32_t *link = bucket_of(pool, entry->hash);
        while (*link != number) link = &entry_at(pool, *link)->next;
        *link = entry->next;
        ens_release(pool->memory, entry->bytes, entry->size + 1);
        entry->bytes = NULL;
        if (entry->generation == ENS_MAX_REUSE) continue;
        entry->next = pool->first_free;
        pool->first_free = number;
    }
}

void ens_pool_free(Pool *pool) {
    for (uint32_t i = 0; i < pool->entries.count; i++) {
        ens_release(pool->memory, pool->entries.items[i].bytes, pool->entries.items[i].size + 1);
    }
    array_free(pool->memory, &pool->entries);
    array_free(pool->memory, &pool->buckets);
    array_free(pool->memory, &pool->unheld);
}

static uint64_t refuse(const Pool *pool, ens_status status, const char *problem) {
    ens_report(pool->memory->reporter, status, "%s", problem);
    return 0;
}

const Interned *ens_pool_read(const Pool *pool, uint64_t id, uint8_t kind) {
    const Interned *entry = ens_pool_find(pool, id);
    if (entry && entry->kind == kind) return entry;
    if (entry) {
        ens_report(pool->memory->reporter, ENS_ERROR_WRONG_TYPE, "a value that holds %s was read as %s",
                   ens_kind_name(entry->kind), ens_kind_name(kind));
    } else {
        ens_report(pool->memory->reporter, ENS_ERROR_STALE, "the %s is stale: nothing held it when an action ended",
                   kind == TEXT_BYTES ? "text" : "list");
    }
    return NULL;
}

uint64_t ens_pool_text(Pool *pool, const char *bytes, size_t length) {
    if (!bytes && length) return refuse(pool, ENS_ERROR_INVALID, "a text cannot be made from NULL");
    if (length == ENS_TERMINATED) length = strlen(bytes);
    if (length > ENS_MAX_VALUE) return refuse(pool, ENS_ERROR_LIMIT, "a text is longer than ENS_MAX_VALUE");
    return ens_pool_intern(pool, TEXT_BYTES, bytes, length);
}

/* Makes equal items equal bytes, and refuses stale texts. */
static bool prepare_items(const Pool *pool, ens_field_kind kind, char *items, size_t count) {
    size_t size = kind_size(kind);
    for (char *item = items; item < items + count * size; item += size) {
        ens_canonicalise(kind, item);
        if (kind == ENS_FIELD_TEXT && load_word(item) && !ens_pool_read(pool, load_word(item), TEXT_BYTES))
            return false;
    }
    return true;
}

uint64_t ens_pool_splice(Pool *pool, ens_field_kind kind, uint64_t list, size_t position, size_t removed,
                         const void *items, size_t count) {
    if (!is_item_kind(kind)) return refuse(pool, ENS_ERROR_WRONG_TYPE, "a list's items can be of any kind but a list");
    if (!items && count) return refuse(pool, ENS_ERROR_INVALID, "a list cannot be made from NULL");
    const Interned *old = list ? ens_pool_read(pool, list, (uint8_t)kind) : NULL;
    if (list && !old) return 0;
    size_t item = kind_size(kind), length = old ? old->size / item : 0;
    if (position > length || removed > length - position) {
        ens_report(pool->memory->reporter, ENS_ERROR_INVALID, "a list of %zu has no %zu items at position %zu", length,
                   removed, position);
        return 0;
    }
    if (count > ENS_MAX_VALUE / item - (length - removed)) {
        return refuse(pool, ENS_ERROR_LIMIT, "a list is longer than ENS_MAX_VALUE");
    }
    size_t head = position * item, tail = (length - position - removed) * item, size = head + count * item + tail;
    uint64_t small[32];
    char *bytes = size <= sizeof small ? (char *)small : ens_allocate(pool->memory, size);
    if (!bytes) return 0;
    if (count) memcpy(bytes + head, items, count * item);
    if (old) {
        memcpy(bytes, old->bytes, head);
        memcpy(bytes + size - tail, old->bytes + old->size - tail, tail);
    }
    uint64_t id =
        prepare_items(pool, kind, bytes + head, count) ? ens_pool_intern(pool, (uint8_t)kind, bytes, size) : 0;
    if (size > sizeof small) ens_release(pool->memory, bytes, size);
    return id;
}
