/* A small card game with secrets, for the tests of viewers and feeds. Alice is the viewer. */
#ifndef ENSUE_TESTS_PARLOUR_H
#define ENSUE_TESTS_PARLOUR_H

#include "support.h"

/* In the order of ens_sight. */
ENS_ENUM(Secrecy, HIDDEN, FACE_DOWN, FACE_UP);

ENS_COMPONENT(Player, (int32_t, life, 20), (int32_t, plan, -1));
ENS_COMPONENT(Zone, (ens_entity, owner), (Secrecy, to_owner), (Secrecy, to_others)); /* how its children are seen */
ENS_COMPONENT(Veil, (Secrecy, secrecy));                                             /* overrides the zone */
ENS_COMPONENT(Card, (int32_t, back), (int32_t, rank, -1), (ens_text, name));
ENS_COMPONENT(Aim, (ens_entity, target), ENS_LIST(ens_entity, others), (ens_timer, fuse), (ens_attachment, charm));
ENS_COMPONENT(Notes, (int32_t, page), ENS_ARRAY(uint8_t, marks, 300));
ENS_TAG(Tapped);
ENS_TAG(Cursed);
ENS_TAG(Seer); /* a viewer that has it sees all */
ENS_SINGLETON(Round, (int32_t, number), (int32_t, omen, -1));

ENS_EVENT(Strike, (ens_entity, target), (ens_entity, source), (int32_t, amount), (ens_text, cry));
ENS_EVENT(Pick, (ens_entity, card), (int32_t, number));
ENS_EVENT(Victory, (int32_t, margin));

/* Each type's public fields, or NULL for all of them. The types that are not here have none. */
static const struct {
    const char *type, *fields;
} public_parts[] = {{"Player", "life"},  {"Zone", NULL},    {"Card", "back"},
                    {"Aim", NULL},       {"Notes", "page"}, {"Tapped", NULL},
                    {"Round", "number"}, {"Victory", NULL}, {"Strike", "target, source, amount"}};

enum { PUBLIC_TYPES = sizeof public_parts / sizeof *public_parts };

/* `user` may point to a count of the calls. */
static inline ens_sight who_sees(const ens_world *world, ens_entity viewer, ens_entity entity, void *user) {
    if (user) ++*(int *)user;
    if (entity.id == viewer.id || ens_has(world, viewer, Seer)) return ENS_SEES_ALL;
    if (entity.id == ENS_WORLD.id || ens_has(world, entity, Player)) return ENS_SEES_PUBLIC;
    const Veil *veil = ens_find(world, entity, Veil);
    const Zone *zone = veil ? NULL : ens_find(world, ens_parent(world, entity), Zone);
    if (zone) return (ens_sight)(zone->owner.id == viewer.id ? zone->to_owner : zone->to_others);
    return veil ? (ens_sight)veil->secrecy : ENS_SEES_ALL;
}

static inline void refuse_no_harm(ens_call *call) {
    if (ens_event(call, Strike)->amount < 0) ens_refuse(call, "it does no harm");
}

static inline void ward_off(ens_call *call) {
    if (--ens_event(call, Strike)->amount == 0) ens_cancel(call);
}

static inline void lose_life(ens_call *call) {
    ens_edit(call->world, call->entity, Player)->life -= ens_event(call, Strike)->amount;
}

static inline void read_omen(ens_call *call) {
    ens_edit(call->world, ENS_WORLD, Round)->omen = ens_roll(call->world, NULL, 1000);
}

static inline void end_at_death(ens_call *call) {
    for (ens_query q = ens_select(call->world, ENS_WITH(Player)); ens_next(&q);) {
        if (ens_get(call->world, q.entity, Player)->life <= 0) ens_end(call);
    }
}

static inline void define_parlour_types(ens_rulebook *book) {
    ens_define(book, Player, Zone, Veil, Card, Aim, Notes, Tapped, Cursed, Seer, Round, Strike, Pick, Victory);
}

/* All but its sight. */
static inline void define_parlour(ens_rulebook *book) {
    define_parlour_types(book);
    for (int i = 0; i < PUBLIC_TYPES; i++)
        ens_public_raw(book, ens_type_named(book, public_parts[i].type), public_parts[i].fields);
    ens_index(book, Card, "rank");
    ens_guard(book, Strike, refuse_no_harm);
    ens_hook(book, Strike, ward_off, .role = "target", .bundle = "ward");
    ens_reduce(book, Strike, lose_life, .role = "target", ENS_WITH(Player));
    ens_after_hook(book, Strike, read_omen, .bundle = "spy");
    ens_ending(book, Victory, end_at_death);
}

typedef struct Parlour {
    ens_entity alice, bob;
    ens_entity deck, board, hand, bobs_hand;
    ens_entity vault; /* hidden, with all that is in it */
} Parlour;

static inline Parlour furnish_parlour(ens_world *world) {
    Parlour at = {.vault = ens_spawn(world, (Zone), (Veil))};
    at.alice = ens_spawn(world, (Player, .plan = 1));
    at.bob = ens_spawn(world, (Player, .plan = 2));
    at.deck = ens_spawn(world, (Zone, .to_others = FACE_DOWN));
    at.board = ens_spawn(world, (Zone, .to_others = FACE_UP));
    at.hand = ens_spawn(world, (Zone, .owner = at.alice, .to_owner = FACE_UP, .to_others = FACE_DOWN));
    at.bobs_hand = ens_spawn(world, (Zone, .owner = at.bob, .to_owner = FACE_UP, .to_others = FACE_DOWN));
    return at;
}

/* A new card, last in its zone. */
static inline ens_entity deal(ens_world *world, ens_entity zone, int32_t rank) {
    ens_entity card = ens_spawn(world, (Card, .rank = rank, .name = ens_make_text(world, "knave")));
    assert_ok(ens_set_parent(world, card, zone, ENS_NONE));
    return card;
}

static inline void show_all(ens_stage *stage) {
    for (const ens_cue *cue; (cue = ens_next_cue(stage, 0));) assert_ok(ens_show(stage, cue->id));
}

/* Gives the stage what a feed's buffer has, and empties that. */
static inline void pass_on(ens_buffer *buffer, ens_stage *stage) {
    assert_ok(ens_receive(stage, buffer->bytes, buffer->size));
    buffer->size = 0;
}

#endif
