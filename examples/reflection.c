/* Types described at run time, as a mod or an editor would: define one, watch it, and print any entity. */
#include <ensue/ensue.h>

#include <stdio.h>
#include <string.h>

ENS_COMPONENT(Health, (int32_t, hp, 10));

static void print_field(const ens_field_desc *field, const char *component) {
    int32_t integer;
    float real;
    if (field->kind == ENS_FIELD_INT32) {
        memcpy(&integer, component + field->offset, sizeof integer);
        printf(" %s=%d", field->name, integer);
    } else if (field->kind == ENS_FIELD_FLOAT) {
        memcpy(&real, component + field->offset, sizeof real);
        printf(" %s=%g", field->name, (double)real);
    }
}

/* Declared and described types look alike from here. */
static void inspect(const ens_world *world, ens_entity entity) {
    const ens_rulebook *book = ens_world_rulebook(world);
    for (uint32_t i = 0; ens_type_at(book, i).key; i++) {
        ens_type type = ens_type_at(book, i);
        const ens_type_desc *desc = ens_describe(book, type);
        const char *component = desc->kind == ENS_TYPE_COMPONENT ? ens_find_raw(world, entity, type) : NULL;
        if (!component) continue;
        printf("%s", desc->name);
        for (uint32_t f = 0; f < desc->field_count; f++) print_field(&desc->fields[f], component);
        printf("\n");
    }
}

static void report_change(ens_call *call) {
    for (ens_range range = {0}; ens_next_range(call, &range);) {
        printf("%s changed, from", call->type.name);
        print_field(range.field, ens_before_raw(call, call->type));
        printf(" to");
        print_field(range.field, ens_after_raw(call, call->type));
        printf("\n");
    }
}

int main(void) {
    ens_rulebook *book = ens_create_rulebook(NULL);
    ens_define(book, Health);

    /* With no size given, the rulebook lays the fields out. */
    ens_field_desc fields[] = {{.name = "oil", .kind = ENS_FIELD_INT32, .initial = &(int32_t){100}},
                               {.name = "radius", .kind = ENS_FIELD_FLOAT, .initial = &(float){2.5F}}};
    ens_type lantern = ens_define_type(book, &(ens_type_desc){.name = "Lantern", .fields = fields, .field_count = 2});
    ens_define_rule(book,
                    &(ens_rule_desc){.step = ENS_STEP_WATCH, .type = lantern, .run = report_change, .name = "report"});

    ens_world *world = ens_create_world(book, NULL);
    ens_entity miner = ens_spawn(world, (Health));
    ens_add_raw(world, miner, &(ens_value){.type = lantern});
    ens_flush(world);
    inspect(world, miner);

    const ens_field_desc *oil = &ens_describe(book, lantern)->fields[0];
    ens_set_raw(world, miner, lantern, oil->offset, sizeof(int32_t), &(int32_t){75});
    ens_flush(world);

    ens_destroy_world(world);
    ens_destroy_rulebook(book);
    return 0;
}

/* Output:
Health hp=10
Lantern oil=100 radius=2.5
Lantern changed, from oil=100 to oil=75
*/
