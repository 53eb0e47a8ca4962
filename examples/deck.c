/* A deck of cards: children keep their order, seeded dice shuffle them, and they die with their parent. */
#include <ensue/ensue.h>

#include <stdio.h>

ENS_ENUM(Suit, SWORDS, CUPS);
ENS_COMPONENT(Card, (Suit, suit), (int32_t, rank));
ENS_EVENT(Draw, (ens_entity, deck), (ens_entity, hand));

enum { HAND_LIMIT = 3 };

static void may_draw(ens_call *call) {
    const Draw *draw = ens_event(call, Draw);
    if (ens_child_count(call->world, draw->deck) == 0) {
        ens_refuse(call, "the deck is empty");
    } else if (ens_child_count(call->world, draw->hand) == HAND_LIMIT) {
        ens_refuse(call, "the hand is full");
    }
}

static void draw_card(ens_call *call) {
    const Draw *draw = ens_event(call, Draw);
    ens_set_parent(call->world, ens_child_at(call->world, draw->deck, 0), draw->hand, ENS_NONE);
}

static void show(const ens_world *world, const char *title, ens_query cards) {
    printf("%-9s", title);
    while (ens_next(&cards)) {
        const Card *card = ens_get(world, cards.entity, Card);
        printf(" %d-%s", card->rank, ens_enum_name(Suit, card->suit));
    }
    printf("\n");
}

int main(void) {
    ens_rulebook *book = ens_create_rulebook(NULL);
    ens_define(book, Card, Draw);
    ens_define_dice(book, "shuffle");
    ens_guard(book, Draw, may_draw);
    ens_reduce(book, Draw, draw_card);

    ens_world *world = ens_create_world(book, &(ens_world_desc){.seed = 7});
    ens_entity deck = ens_spawn(world), hand = ens_spawn(world);
    for (int32_t rank = 1; rank <= 6; rank++) {
        ens_entity card = ens_spawn(world, (Card, .suit = rank % 2 ? SWORDS : CUPS, .rank = rank));
        ens_set_parent(world, card, deck, ENS_NONE);
    }
    ens_shuffle(world, "shuffle", deck);
    show(world, "deck:", ens_children(world, deck));

    while (ens_emit(world, Draw, .deck = deck, .hand = hand) == ENS_OK) show(world, "hand:", ens_children(world, hand));
    printf("refused: %s\n", ens_last_error(world)->message);
    show(world, "by rank:", ens_children(world, hand, .order_by = "Card.rank"));

    ens_destroy(world, deck);
    show(world, "in play:", ens_select(world, ENS_WITH(Card)));

    ens_destroy_world(world);
    ens_destroy_rulebook(book);
    return 0;
}

/* Output:
deck:     5-SWORDS 3-SWORDS 4-CUPS 1-SWORDS 2-CUPS 6-CUPS
hand:     5-SWORDS
hand:     5-SWORDS 3-SWORDS
hand:     5-SWORDS 3-SWORDS 4-CUPS
refused: the hand is full
by rank:  3-SWORDS 4-CUPS 5-SWORDS
in play:  3-SWORDS 4-CUPS 5-SWORDS
*/
