/* A small game for views to look at: a brawl in a tavern. */
#ifndef ENSUE_TESTS_TAVERN_H
#define ENSUE_TESTS_TAVERN_H

#include "support.h"

enum { TILES = 600 };

ENS_COMPONENT(Health, (int32_t, hp, 10), (int32_t, max, 10));
ENS_COMPONENT(Seat, (int32_t, table), ENS_ARRAY(uint8_t, mugs, 4));
ENS_COMPONENT(Aura, (int32_t, bonus, 1));
ENS_COMPONENT(Armour, (int32_t, block, 2));
ENS_COMPONENT(Name, (ens_text, text));
ENS_COMPONENT(Floor, ENS_ARRAY(uint8_t, tiles, TILES));
ENS_TAG(Shielded);
ENS_TAG(Barred);
ENS_SINGLETON(Till, (int32_t, gold));

ENS_EVENT(Punch, (ens_entity, source), (ens_entity, target), (int32_t, amount));
ENS_EVENT(Pay, (int32_t, gold));
ENS_EVENT(Whisper, (ens_entity, audience), (ens_text, words));
ENS_EVENT(Toast, ENS_ARRAY(ens_entity, hosts, 2), ENS_LIST(ens_entity, guests));

static inline void bar(ens_call *call) { ens_refuse(call, "barred"); }
static inline void inspire(ens_call *call) {
    ens_event(call, Punch)->amount += ens_get(call->world, call->entity, Aura)->bonus;
}
static inline void halve(ens_call *call) { ens_event(call, Punch)->amount /= 2; }

static inline void block(ens_call *call) {
    const Armour *armour = ens_find(call->world, call->holder, Armour);
    if (armour) ens_event(call, Punch)->amount -= armour->block;
}

static inline void wound(ens_call *call) {
    ens_edit(call->world, call->entity, Health)->hp -= ens_event(call, Punch)->amount;
}

static inline void fall(ens_call *call) { ens_destroy(call->world, call->entity); }
static inline void ring_up(ens_call *call) {
    ens_edit(call->world, ENS_WORLD, Till)->gold += ens_event(call, Pay)->gold;
}

static inline void define_tavern(ens_rulebook *book) {
    ens_define(book, Health, Seat, Aura, Armour, Name, Floor, Shielded, Barred, Till, Punch, Pay, Whisper, Toast);
    ens_index(book, Seat, "table");
    ens_guard(book, Punch, bar, .role = "source", ENS_WITH(Barred));
    ens_hook(book, Punch, inspire, ENS_WITH(Aura));
    ens_hook(book, Punch, halve, .role = "target", ENS_WITH(Shielded));
    ens_hook(book, Punch, block, .role = "target", .bundle = "armour");
    ens_reduce(book, Punch, wound, .role = "target", ENS_WITH(Health));
    ens_reduce(book, Pay, ring_up);
    ens_watch(book, Health, fall, .field = "hp", ENS_FALLS_TO(0));
}

static inline ens_world *open_tavern(Game *game) {
    define_tavern(game->book);
    return start_with(game, (ens_world_desc){.history_actions = 100});
}

/* A copy of a list, kept by the changes that its binding is told. */
enum { MOST_MEMBERS = 1024 };

typedef struct Mirror {
    ens_entity members[MOST_MEMBERS];
    uint32_t count;
    int inserts, removals, moves;
} Mirror;

static inline void mirror_change(const ens_view *view) {
    Mirror *mirror = view->user;
    const ens_list_change *change = view->change;
    ens_entity *members = mirror->members;
    if (change->notice != ENS_ENTERED) {
        assert_true(change->from < mirror->count);
        assert_same(members[change->from], change->entity);
        memmove(members + change->from, members + change->from + 1, (--mirror->count - change->from) * sizeof *members);
    }
    if (change->notice != ENS_LEFT) {
        assert_true(change->to <= mirror->count && mirror->count < MOST_MEMBERS);
        memmove(members + change->to + 1, members + change->to, (mirror->count++ - change->to) * sizeof *members);
        members[change->to] = change->entity;
    }
    mirror->inserts += change->notice == ENS_ENTERED;
    mirror->removals += change->notice == ENS_LEFT;
    mirror->moves += change->notice == ENS_CHANGED;
}

static inline bool mirrors(const Mirror *mirror, ens_query query) {
    uint32_t count = 0, same = 0;
    for (; ens_next(&query); count++) same += count < mirror->count && mirror->members[count].id == query.entity.id;
    return count == mirror->count && same == count;
}

#endif
