/* Random play in the parlour. Open deeds depend only on what Alice sees, and secret ones change none of that. So two
 * games with the same open numbers look the same to her, whatever their secret numbers and dice. */
#ifndef ENSUE_TESTS_PROPERTY_VIEWERS_DEEDS_H
#define ENSUE_TESTS_PROPERTY_VIEWERS_DEEDS_H

#include "../../parlour.h"
#include "../seeds.h"

ENS_TAG(Stranger); /* a card that Alice never sees */
ENS_TAG(Spare);    /* one that she has yet to see */
ENS_EVENT(Turn, (ens_entity, actor), (int32_t, motive));
ENS_EVENT(Scheme, (ens_entity, vault), (bool, asks));

/* A world's user pointer. */
typedef struct Dealer {
    ens_world *world;
    Parlour at;
    Random open, secret;
    int32_t backs; /* cards are numbered, so that a deed can choose among those that are in no zone */
    bool is_wild;  /* it has no twin, so its deeds may give anything away */
    bool is_ticking, is_verbose;
} Dealer;

typedef void Deed(Dealer *dealer);

enum { MOST_CARDS = 256 };

typedef struct Cards {
    ens_entity items[MOST_CARDS];
    int count;
} Cards;

static inline ens_sight sight_by(const Dealer *dealer, ens_entity entity) {
    return ens_alive(dealer->world, entity) ? who_sees(dealer->world, dealer->at.alice, entity, NULL)
                                            : ENS_SEES_NOTHING;
}

static inline ens_entity one_of(const Cards *cards, Random *random) {
    int position = below(random, cards->count);
    return cards->count ? cards->items[position] : ENS_NONE;
}

static inline ens_entity any_of(ens_query query, Random *random) {
    Cards cards = {.count = 0};
    while (ens_next(&query)) {
        if (cards.count < MOST_CARDS) cards.items[cards.count++] = query.entity;
    }
    return one_of(&cards, random);
}

/* A zone that Alice sees, or none. */
static inline ens_entity any_place(const Dealer *dealer, Random *random) {
    const Parlour *at = &dealer->at;
    const ens_entity places[] = {at->deck, at->deck, at->board, at->hand, at->bobs_hand, ENS_NONE};
    return places[below(random, COUNT_OF(places))];
}

static inline Cards seen_in(const Dealer *dealer, ens_entity place) {
    ens_world *world = dealer->world;
    Cards cards = {.count = 0};
    ens_query q = place.id ? ens_children(world, place) : ens_select(world, ENS_WITH(Card), .order_by = "Card.back");
    while (ens_next(&q)) {
        if (ens_parent(world, q.entity).id == place.id && sight_by(dealer, q.entity) && cards.count < MOST_CARDS)
            cards.items[cards.count++] = q.entity;
    }
    return cards;
}

static inline ens_entity seen_card(Dealer *dealer) {
    if (dealer->is_wild) return any_of(ens_select(dealer->world, ENS_WITH(Card)), &dealer->open);
    Cards cards = seen_in(dealer, any_place(dealer, &dealer->open));
    return one_of(&cards, &dealer->open);
}

static inline ens_entity seen_card_or_player(Dealer *dealer) {
    ens_entity card = seen_card(dealer);
    return card.id && !one_in(&dealer->open, 3) ? card : one_in(&dealer->open, 2) ? dealer->at.alice : dealer->at.bob;
}

/* Sets all that only full sight shows. */
static inline void paint_face(ens_world *world, ens_entity card, Random *random) {
    static const char *const names[] = {"", "ace", "knave", "queen of the long name"};
    int face = below(random, 1000);
    ens_set(world, card, Card, rank, face % 13);
    ens_set(world, card, Card, name, ens_make_text(world, names[face % COUNT_OF(names)]));
    assert_ok(face % 3 ? ens_remove(world, card, Cursed) : ens_add(world, card, Cursed));
    if (!ens_has(world, card, Notes)) return;
    Notes *notes = ens_edit(world, card, Notes);
    memset(notes->marks, 0, sizeof notes->marks);
    notes->marks[face % sizeof notes->marks] = 1;
}

/* Secret deeds. */

static inline ens_entity any_stranger(Dealer *dealer) {
    return any_of(ens_select(dealer->world, ENS_WITH(Stranger)), &dealer->secret);
}

static inline void slip_in(Dealer *dealer, ens_entity card) {
    ens_entity place = one_in(&dealer->secret, 3) ? dealer->at.vault : any_place(dealer, &dealer->secret);
    ens_entity before = place.id ? any_of(ens_children(dealer->world, place), &dealer->secret) : ENS_NONE;
    if (card.id && card.id != before.id) ens_set_parent(dealer->world, card, place, before);
}

static inline ens_entity new_stranger(Dealer *dealer) { return ens_spawn(dealer->world, (Card), (Veil), (Stranger)); }
static inline void add_spare(Dealer *dealer) { ens_spawn(dealer->world, (Card), (Veil), (Spare)); }
static inline void add_stranger(Dealer *dealer) { slip_in(dealer, new_stranger(dealer)); }
static inline void move_stranger(Dealer *dealer) { slip_in(dealer, any_stranger(dealer)); }
static inline void kill_stranger(Dealer *dealer) { ens_destroy(dealer->world, any_stranger(dealer)); }
static inline void shuffle_vault(Dealer *dealer) { ens_shuffle(dealer->world, NULL, dealer->at.vault); }

static inline void swap_face(Dealer *dealer) {
    ens_entity card = any_of(ens_select(dealer->world, ENS_WITH(Card)), &dealer->secret);
    if (card.id && sight_by(dealer, card) != ENS_SEES_ALL) paint_face(dealer->world, card, &dealer->secret);
}

static inline void change_plans(Dealer *dealer) {
    ens_edit(dealer->world, dealer->at.bob, Player)->plan = below(&dealer->secret, 100);
    ens_edit(dealer->world, ENS_WORLD, Round)->omen = ens_roll(dealer->world, NULL, 100);
}

static inline void light_fuse(Dealer *dealer) {
    ens_world *world = dealer->world;
    ens_entity card = any_of(ens_select(world, ENS_WITH(Aim)), &dealer->secret);
    int after = 1 + below(&dealer->secret, 4);
    ens_timer fuse = ens_schedule(world, (Scheme, .vault = dealer->at.vault), .owner = card, .after = after);
    if (!card.id) return;
    ens_set(world, card, Aim, fuse, fuse);
    if (!ens_get(world, card, Aim)->target.id) ens_set(world, card, Aim, target, dealer->at.vault);
}

static inline void plant_spy(Dealer *dealer) {
    ens_entity subject = any_of(ens_select(dealer->world), &dealer->secret);
    ens_attachment charm = ens_attach(dealer->world, subject, "spy", dealer->at.vault);
    if (ens_has(dealer->world, subject, Aim)) ens_set(dealer->world, subject, Aim, charm, charm);
}

static inline void do_secret_deeds(Dealer *dealer) {
    static Deed *const deeds[] = {add_spare,     add_stranger, add_stranger, move_stranger, kill_stranger,
                                  shuffle_vault, swap_face,    change_plans, light_fuse,    plant_spy};
    while (one_in(&dealer->secret, 2)) deeds[below(&dealer->secret, COUNT_OF(deeds))](dealer);
}

/* Open deeds. One that may turn a card up gives it the same face in both games. */

static inline void lay(Dealer *dealer, ens_entity card) {
    ens_entity place = any_place(dealer, &dealer->open);
    Cards neighbours = seen_in(dealer, place);
    ens_entity before = place.id && one_in(&dealer->open, 2) ? one_of(&neighbours, &dealer->open) : ENS_NONE;
    if (!card.id || card.id == before.id) return;
    ens_set_parent(dealer->world, card, place, before);
    ens_remove(dealer->world, card, Veil);
    ens_set(dealer->world, card, Card, back, ++dealer->backs);
    paint_face(dealer->world, card, &dealer->open);
}

static inline void add_card(Dealer *dealer) { lay(dealer, ens_spawn(dealer->world, (Card))); }
static inline void move_card(Dealer *dealer) { lay(dealer, seen_card(dealer)); }
static inline void kill_card(Dealer *dealer) { ens_destroy(dealer->world, seen_card(dealer)); }
static inline void count_round(Dealer *dealer) { ens_edit(dealer->world, ENS_WORLD, Round)->number++; }

/* Alice cannot tell whether it was there before. */
static inline void bring_out_spare(Dealer *dealer) {
    ens_entity card = any_of(ens_select(dealer->world, ENS_WITH(Spare)), &dealer->secret);
    if (!card.id) card = ens_spawn(dealer->world, (Card));
    ens_remove(dealer->world, card, Spare);
    lay(dealer, card);
}

static inline void turn_card(Dealer *dealer) {
    ens_entity card = seen_card(dealer);
    Secrecy secrecy = (Secrecy)below(&dealer->open, FACE_UP + 1);
    if (!card.id) return;
    ens_add(dealer->world, card, Veil, .secrecy = secrecy);
    paint_face(dealer->world, card, &dealer->open);
}

static inline void mark_card(Dealer *dealer) {
    ens_world *world = dealer->world;
    ens_entity card = seen_card(dealer);
    if (!card.id) return;
    assert_ok(ens_has(world, card, Tapped) ? ens_remove(world, card, Tapped) : ens_add(world, card, Tapped));
    if (!ens_has(world, card, Notes)) ens_add(world, card, Notes);
    ens_edit(world, card, Notes)->page++;
    paint_face(world, card, &dealer->open);
}

static inline void take_aim(Dealer *dealer) {
    ens_entity card = seen_card(dealer), targets[3];
    for (int i = 0; i < COUNT_OF(targets); i++) targets[i] = seen_card_or_player(dealer);
    ens_list others = ens_make_list(dealer->world, ens_entity, targets + 1, (size_t)below(&dealer->open, 3));
    if (card.id) ens_add(dealer->world, card, Aim, .target = targets[0], .others = others);
}

static inline void drop_wards(ens_world *world, ens_entity subject) {
    ens_attachment found[MOST_CARDS];
    for (uint32_t i = 0, count = ens_attachments_of(world, subject, found, MOST_CARDS); i < count; i++) {
        if (strcmp(ens_read_attachment(world, found[i]).bundle, "ward") == 0) ens_detach(world, found[i]);
    }
}

static inline void cast_ward(Dealer *dealer) {
    ens_entity subject = seen_card_or_player(dealer);
    if (one_in(&dealer->open, 4)) drop_wards(dealer->world, subject);
    ens_attach(dealer->world, subject, "ward", seen_card_or_player(dealer));
}

/* Leaves nothing that would tell the deck's cards apart, even once they are turned up. */
static inline void even_out_deck(Dealer *dealer) {
    ens_world *world = dealer->world;
    Cards cards = seen_in(dealer, dealer->at.deck);
    for (ens_query q = ens_select(world); ens_next(&q);) {
        ens_remove(world, q.entity, Aim);
        drop_wards(world, q.entity);
    }
    for (int i = 0; i < cards.count; i++) {
        ens_set(world, cards.items[i], Card, back, 0);
        ens_remove(world, cards.items[i], Veil);
        ens_remove(world, cards.items[i], Tapped);
        ens_remove(world, cards.items[i], Notes);
    }
}

static inline void shuffle_deck(Dealer *dealer) {
    if (!dealer->is_wild) even_out_deck(dealer);
    ens_shuffle(dealer->world, NULL, dealer->at.deck);
}

static inline void turn_bobs_hand(Dealer *dealer) {
    Cards cards = seen_in(dealer, dealer->at.bobs_hand);
    Zone *zone = ens_edit(dealer->world, dealer->at.bobs_hand, Zone);
    zone->to_others = zone->to_others == FACE_UP ? FACE_DOWN : FACE_UP;
    for (int i = 0; i < cards.count; i++) paint_face(dealer->world, cards.items[i], &dealer->open);
}

static inline void book_turn(Dealer *dealer) {
    ens_schedule(dealer->world, (Turn, .actor = dealer->at.bob), .after = 1 + below(&dealer->open, 4));
}

/* Wild deeds. */

static inline void nest_card(Dealer *dealer) {
    ens_entity card = seen_card(dealer), parent = seen_card(dealer), above = parent;
    while (above.id && above.id != card.id) above = ens_parent(dealer->world, above);
    if (card.id && !above.id) ens_set_parent(dealer->world, card, parent, ENS_NONE);
}

static inline void shuffle_anything(Dealer *dealer) {
    ens_shuffle(dealer->world, NULL, any_of(ens_select(dealer->world), &dealer->open));
}

static inline void veil_zone(Dealer *dealer) {
    ens_entity zone = any_place(dealer, &dealer->open);
    if (zone.id) ens_add(dealer->world, zone, Veil, .secrecy = (Secrecy)below(&dealer->open, FACE_UP + 1));
}

static inline void change_eyes(Dealer *dealer) {
    ens_world *world = dealer->world;
    assert_ok(one_in(&dealer->open, 3) ? ens_add(world, dealer->at.alice, Seer)
                                       : ens_remove(world, dealer->at.alice, Seer));
}

/* Returns whether more may follow in this beat. A card that is face up before and after a shuffle keeps its handle. */
static inline bool do_open_deed(Dealer *dealer) {
    static Deed *const tame[] = {add_card,       add_card,        move_card, move_card, kill_card,
                                 count_round,    turn_card,       take_aim,  mark_card, shuffle_deck,
                                 turn_bobs_hand, bring_out_spare, cast_ward, book_turn};
    static Deed *const wild[] = {nest_card, nest_card, shuffle_anything, veil_zone, change_eyes};
    int deed = below(&dealer->open, COUNT_OF(tame) + (dealer->is_wild ? COUNT_OF(wild) : 0));
    if (dealer->is_verbose) print_error("  deed %d\n", deed);
    (deed < COUNT_OF(tame) ? tame[deed] : wild[deed - COUNT_OF(tame)])(dealer);
    return dealer->is_wild || tame[deed] != shuffle_deck;
}

static inline void do_deeds(Dealer *dealer) {
    do {
        do_secret_deeds(dealer);
    } while (do_open_deed(dealer) && one_in(&dealer->open, 3));
    do_secret_deeds(dealer);
}

/* Rules. */

static inline void ask_bob(Dealer *dealer, bool cancellable) {
    const Pick options[] = {{dealer->at.vault, 1}, {dealer->at.vault, 2}, {dealer->at.vault, 3}};
    ens_ask(dealer->world, Pick, options, .count = 1 + (uint32_t)below(&dealer->secret, COUNT_OF(options)),
            .player = dealer->at.bob, .cancellable = cancellable);
}

/* To cancel a tick takes the clock back to the last one in which anything ran, even in secret. */
static inline void ask_players(Dealer *dealer) {
    bool cancellable = one_in(&dealer->open, 2) && !dealer->is_ticking;
    int players = below(&dealer->open, 8);
    const Pick options[] = {{seen_card(dealer), 1}, {dealer->at.vault, 2}};
    if (players & 1)
        ens_ask(dealer->world, Pick, options, .count = 2, .player = dealer->at.alice, .cancellable = cancellable);
    if (players & 2) ens_ask(dealer->world, Pick, options, .count = 1, .cancellable = cancellable);
    if (players & 4) ask_bob(dealer, cancellable);
}

static inline void strike(Dealer *dealer) {
    Strike blow = {.source = dealer->at.bob, .target = seen_card_or_player(dealer)};
    blow.amount = below(&dealer->open, 12) - 1;
    blow.cry = ens_make_text(dealer->world, one_in(&dealer->secret, 2) ? "have at you" : "ha");
    ens_resolve(dealer->world, Strike, &blow);
}

static inline void take_turn(ens_call *call) {
    Dealer *dealer = ens_world_user(call->world);
    ens_event(call, Turn)->motive = below(&dealer->secret, 100);
    if (one_in(&dealer->secret, 3)) ens_emit_next(call->world, Scheme, .vault = dealer->at.vault);
    if (one_in(&dealer->secret, 3)) ens_emit(call->world, Strike, .target = dealer->at.alice, .amount = -1);
    if (one_in(&dealer->open, 3)) strike(dealer);
    do_deeds(dealer);
    if (one_in(&dealer->open, 3)) ens_emit(call->world, Turn, .actor = dealer->at.bob);
    if (one_in(&dealer->open, 5)) ask_players(dealer);
}

static inline void scheme(ens_call *call) {
    Dealer *dealer = ens_world_user(call->world);
    do_secret_deeds(dealer);
    if (one_in(&dealer->secret, 3)) ens_emit(call->world, Scheme, .vault = dealer->at.vault);
    if (ens_event(call, Scheme)->asks) ask_bob(dealer, true);
}

static inline void define_deeds(ens_rulebook *book) {
    define_parlour(book);
    ens_define(book, Stranger, Spare, Turn, Scheme);
    ens_public(book, Turn, "actor");
    ens_define_sight(book, .of_entity = who_sees);
    ens_reduce(book, Turn, take_turn);
    ens_reduce(book, Scheme, scheme);
}

#endif
