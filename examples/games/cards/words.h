/* Names and descriptions, as far as a view has them. */
#ifndef CARDS_WORDS_H
#define CARDS_WORDS_H

#include "duel.h"

/* A line of text as a value. What does not fit is left off. */
typedef struct Words {
    char text[512];
} Words;

__attribute__((format(printf, 2, 3))) void append(Words *words, const char *format, ...);

/* "Wolf" */
const char *kind_name(const ens_world *view, ens_prefab kind);

/* "Ann" or "Wolf"; or "a card" for one that has only a back. */
const char *name_of(const ens_world *view, ens_entity entity);

/* "Ann" or "Ann's Wolf" */
Words full_name_of(const ens_world *view, ens_entity entity);

/* "Keg (1 mana, 1/1) On death, deals 2 to each enemy minion." */
Words describe_card(const ens_world *view, ens_entity card);

#endif
