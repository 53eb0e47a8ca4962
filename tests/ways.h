/* Runs a test once for each way of writing. */
#ifndef ENSUE_TESTS_WAYS_H
#define ENSUE_TESTS_WAYS_H

#include "support.h"

typedef enum Way { BY_SET, BY_EDIT, BY_RUN, BY_PAGE, BY_CHANGESET, BY_SCAN, WAY_COUNT } Way;

/* The running test's way. */
static Way way;

static inline int set_up_way(void **state) {
    way = *(const Way *)*state;
    return set_up(state);
}

#define ONE_WAY(test, which)                                            \
    {                                                                   \
#test " " #which, test, set_up_way, tear_down, &(Way) { which } \
    }

/* A singleton is in no query, so it has no runs or pages. */
#define SINGLETON_WAY_TESTS(test) \
    ONE_WAY(test, BY_SET), ONE_WAY(test, BY_EDIT), ONE_WAY(test, BY_CHANGESET), ONE_WAY(test, BY_SCAN)
#define WAY_TESTS(test) SINGLETON_WAY_TESTS(test), ONE_WAY(test, BY_RUN), ONE_WAY(test, BY_PAGE)

/* Call it for each type that the test writes. */
#define allow_way(book, Type) assert_ok(way == BY_SCAN ? ens_scan(book, Type) : ENS_OK)

/* Borrows every run or page, and writes to the one entity. */
static inline void write_in_query(Way how, ens_world *world, ens_entity entity, ens_type type, size_t offset,
                                  size_t size, const void *bytes) {
    size_t stride = ens_describe(ens_world_rulebook(world), type)->size;
    ens_query q = ens_select_raw(world, &(ens_query_desc){.with = {{type}}});
    while (how == BY_RUN ? ens_next_run(&q) : ens_next_page(&q)) {
        char *values = ens_run_edit_raw(&q, type);
        for (int32_t i = 0; i < q.count; i++) {
            int32_t row = how == BY_RUN ? i : q.rows[i];
            if (ens_run_entity(&q, row).id == entity.id) memcpy(values + (size_t)row * stride + offset, bytes, size);
        }
    }
}

static inline void write_bytes(Way how, ens_world *world, ens_entity entity, ens_type type, size_t offset, size_t size,
                               const void *bytes) {
    if (how == BY_SET) {
        ens_set_raw(world, entity, type, offset, size, bytes);
    } else if (how == BY_EDIT) {
        memcpy((char *)ens_edit_raw(world, entity, type) + offset, bytes, size);
    } else if (how == BY_CHANGESET) {
        ens_changes *changes = ens_create_changes(world);
        if (ens_changes_set_raw(changes, entity, type, offset, size, bytes) == ENS_OK) ens_apply(world, changes);
        ens_destroy_changes(changes);
    } else if (how == BY_SCAN) {
        /* A component never moves, so this stands for a pointer that was kept from an earlier ens_edit. */
        memcpy((char *)ens_get_raw(world, entity, type) + offset, bytes, size);
    } else {
        write_in_query(how, world, entity, type, offset, size, bytes);
    }
}

/* As ens_set, in the test's way. `Field` is the field's C type. */
#define put(world, entity, Type, field, Field, value) \
    write_bytes(way, world, entity, ENS_TYPE(Type), offsetof(Type, field), sizeof(Field), (Field[]){value})

#endif
