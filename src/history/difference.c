/* Naming the first place in which two worlds differ. */
#include "history/line.h"

typedef struct Comparison {
    Line *line;
    Store *ours, *theirs;
    const char *there;
} Comparison;

static uint32_t generation_at(const Space *space, uint32_t slot) {
    return slot < space->limit ? space->slots[slot].generation : 0;
}

static void add_owner(Line *line, const Column *column, uint32_t slot, uint32_t generation) {
    static const char nouns[SPACE_COUNT][12] = {"entity", "timer", "attachment"};
    if (slot) {
        ens_add_words(line, "%s %u:%u", nouns[column->type->space], (unsigned)slot, (unsigned)generation);
    } else {
        ens_add_words(line, "the world");
    }
}

static bool compare_fields(const Comparison *comparison, Column *ours, Column *theirs, uint32_t slot) {
    const Type *type = ours->type;
    Line *line = comparison->line;
    for (const ens_field_desc *field = type->desc.fields; field < type->desc.fields + type->desc.field_count; field++) {
        for (uint32_t i = 0; i < element_count(field); i++) {
            size_t at = field->offset + (size_t)i * kind_size(field->kind);
            const char *here = value_at(ours, slot) + at, *there = value_at(theirs, slot) + at;
            if (ens_element_content(comparison->ours, type, field, here) ==
                ens_element_content(comparison->theirs, type, field, there))
                continue;
            ens_add_words(line, "%s.%s", type->desc.name, field->name);
            if (field->count) ens_add_words(line, "[%u]", (unsigned)i);
            ens_add_words(line, " of ");
            add_owner(line, ours, slot, generation_at(ours->space, slot));
            ens_add_words(line, " is ");
            ens_add_element(line, comparison->ours, type, field, here);
            ens_add_words(line, ", but ");
            ens_add_element(line, comparison->theirs, type, field, there);
            ens_add_words(line, " %s", comparison->there);
            return true;
        }
    }
    return false;
}

static bool compare_slot(const Comparison *comparison, uint32_t number, uint32_t slot) {
    Column *ours = &comparison->ours->columns[number], *theirs = &comparison->theirs->columns[number];
    Line *line = comparison->line;
    uint32_t generation = generation_at(ours->space, slot), their_generation = generation_at(theirs->space, slot);
    bool is_here = is_present(ours, slot), is_there = is_present(theirs, slot);
    bool is_alive_here = is_present(ours->space->alive, slot);
    if (is_alive_here != is_present(theirs->space->alive, slot) || generation != their_generation) {
        bool is_ours = generation != their_generation ? generation > their_generation : is_alive_here;
        add_owner(line, ours, slot, MAX(generation, their_generation));
        ens_add_words(line,
                      generation != their_generation ? " was%s created, but was%s %s" : " is%s alive, but is%s %s",
                      is_ours ? "" : " not", is_ours ? " not" : "", comparison->there);
        return true;
    }
    if (is_here == is_there) return is_here && compare_fields(comparison, ours, theirs, slot);
    add_owner(line, ours, slot, generation);
    ens_add_words(line, " %s %s, but %s it %s", is_here ? "has" : "lacks", ours->type->desc.name,
                  is_here ? "lacks" : "has", comparison->there);
    return true;
}

static bool compare_columns(const Comparison *comparison, const Swaps *swaps, Stretch some, bool sealed) {
    const Store *ours = comparison->ours, *theirs = comparison->theirs;
    for (uint32_t i = some.first; i < some.end; i++) {
        const Swap *swap = &swaps->list.items[i];
        for (uint32_t row = 0; !sealed && !ours->columns[swap->column].sealed && row < swap->rows; row++) {
            if (compare_slot(comparison, swap->column, swap->slot + row)) return true;
        }
    }
    for (uint32_t number = 0; number < ours->book->types.count; number++) {
        const Column *column = &ours->columns[number];
        if (column->sealed != sealed || column->type->is_cache) continue;
        uint32_t end = MAX(column->head.limit, theirs->columns[number].head.limit);
        if (number < SPACE_COUNT) end = MAX(column->space->limit, theirs->spaces[number].limit);
        for (uint32_t slot = 0; slot < end; slot++) {
            bool matters =
                number < SPACE_COUNT || is_present(column, slot) || is_present(&theirs->columns[number], slot);
            if (matters && compare_slot(comparison, number, slot)) return true;
        }
    }
    return false;
}

/* The game's own types mean more to its author than the library's do. */
bool ens_add_difference(Line *line, Store *ours, Store *theirs, const Swaps *swaps, Stretch some, const char *there) {
    Comparison comparison = {line, ours, theirs, there};
    return compare_columns(&comparison, swaps, some, false) || compare_columns(&comparison, swaps, some, true);
}
