/* Who sees what. No other file keeps a secret: the bot and the display are given nothing that is hidden here. */
#include "duel.h"

/* A card goes by its zone, so moving it is what reveals or hides it. All else is in plain sight. */
static ens_sight sight_of(const ens_world *world, ens_entity viewer, ens_entity entity, void *user) {
    (void)user;
    const Card *card = ens_find(world, entity, Card);
    if (!card) return ENS_SEES_ALL;
    const Zone *zone = ens_find(world, ens_parent(world, entity), Zone);
    Secrecy secrecy = zone ? zone->secrecy : FACE_DOWN;
    bool shows_face = secrecy == FACE_UP || (secrecy == FOR_OWNER && card->owner.id == viewer.id);
    return shows_face ? ENS_SEES_ALL : ENS_SEES_PUBLIC;
}

void define_sight(ens_rulebook *book) {
    ens_define_sight(book, .of_entity = sight_of);

    /* The back of a card says whose it is. */
    ens_public(book, Card, "owner");

    /* An event that names a hidden card, or is another player's answer, shows only its public fields. One that names
     * the card gives away no more than can be seen of it. */
    ens_public(book, Draw, NULL);
    ens_public(book, Pick, NULL);
    ens_public(book, Discard, NULL);
}
