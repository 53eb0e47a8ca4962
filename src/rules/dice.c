/* Dice. A stream is SplitMix64 from a start that the seed and its name give, and its only state is how far it is. */
#include "rules/dice.h"

#include "ensue/history.h"
#include "store/ring.h"

typedef struct Stream {
    uint64_t start;
    uint64_t *drawn;
} Stream;

/* On failure it has reported why, and returns the status. */
static ens_status open_stream(Store *store, const char *call, const char *name, Stream *stream) {
    if (store->journal.lock)
        return REPORT(store, ENS_ERROR_READ_ONLY, "%s: %s cannot roll dice", call, store->journal.lock);
    const Dice *dice = name ? names_find(&store->book->dice_names, name) : &store->book->default_dice;
    if (!dice) return REPORT(store, ENS_ERROR_UNKNOWN_NAME, "%s: there are no dice named \"%s\"", call, name);
    stream->start = scramble(scramble(load_word(value_at(&store->columns[SEED_COLUMN], 0))) ^ dice->salt);
    stream->drawn = write_value(store, &store->columns[dice->column], 0);
    return stream->drawn ? ENS_OK : ENS_ERROR_MEMORY;
}

/* Lemire's method: a draw in the short, uneven part of the range is drawn again, so no side is favoured. */
static uint32_t draw(const Stream *stream, uint32_t sides) {
    for (;;) {
        uint64_t product = (scramble(stream->start + ++*stream->drawn * UINT64_C(0x9E3779B97F4A7C15)) >> 32) * sides;
        if ((uint32_t)product >= sides || (uint32_t)product >= (0 - sides) % sides) return (uint32_t)(product >> 32);
    }
}

int32_t ens_roll(ens_world *world, const char *dice, int32_t sides) {
    Stream stream = {0};
    if (sides < 1) return FAIL(world, ENS_ERROR_INVALID, "ens_roll: a die cannot have %d sides", (int)sides), 0;
    open_stream(&world->store, __func__, dice, &stream);
    return stream.drawn ? (int32_t)draw(&stream, (uint32_t)sides) : 0;
}

static ens_status shuffle(Store *store, const char *dice, ens_entity parent) {
    Stream stream = {0};
    ens_status status = open_stream(store, "ens_shuffle", dice, &stream);
    uint32_t count = ens_ring_list(store, CHILDREN, parent, NULL, 0);
    store->found.count = 0;
    if (!stream.drawn) return status;
    if (!array_reserve(&store->memory, &store->found, count)) return ENS_ERROR_MEMORY;
    ens_entity *left = store->found.items;
    for (ens_ring_list(store, CHILDREN, parent, left, count); count > 0; count--) {
        ens_entity *drawn = &left[draw(&stream, count)];
        if (!ens_move_child(store, slot_of(drawn->id), slot_of(parent.id), 0)) return ENS_ERROR_MEMORY;
        if (world_of(store)->viewers &&
            !push_pair(&store->memory, &world_of(store)->shuffled, store->journal.records.count, slot_of(drawn->id)))
            return ENS_ERROR_MEMORY;
        *drawn = left[count - 1];
    }
    return ENS_OK;
}

ens_status ens_shuffle(ens_world *world, const char *dice, ens_entity parent) {
    Store *store = &world->store;
    if (!is_alive(store, parent))
        return is_excused(store, parent) ? ENS_OK : ens_refuse_entity(store, __func__, parent);
    Mark mark = begin_atomic(store);
    ens_status status = shuffle(store, dice, parent);
    end_atomic(store, mark, !status);
    return status;
}

ens_status ens_reseed(ens_world *world, uint64_t seed) {
    Store *store = &world->store;
    if (store->journal.lock) return ens_refuse_write(store, __func__);
    void *stored = write_value(store, &store->columns[SEED_COLUMN], 0);
    if (stored) memcpy(stored, &seed, sizeof seed);
    return stored ? ENS_OK : ENS_ERROR_MEMORY;
}

uint64_t ens_count_rolls(Store *store) {
    const Numbers *columns = &store->book->dice_columns;
    uint64_t rolls = 0;
    for (uint32_t i = 0; i < columns->count; i++) rolls += load_word(value_at(&store->columns[columns->items[i]], 0));
    return rolls;
}

bool ens_rolled(const ens_world *world) { return ens_count_rolls(store_of(world)) != world->rolls_before; }
