/* Values and differences, in words. */
#ifndef ENSUE_HISTORY_LINE_H
#define ENSUE_HISTORY_LINE_H

#include "history/history.h"

/* One line, built in pieces. It has yet to be made safe for a terminal. */
typedef struct Line {
    char *text;
    size_t size, used; /* `used` passes `size` if something did not fit */
} Line;

void ens_add_words(Line *line, const char *format, ...) ENS_PRINTF_(2, 3);
void ens_add_element(Line *line, const Store *store, const Type *type, const ens_field_desc *field,
                     const char *element);

/* Says where two stores with one rulebook first differ, as "Health.hp of entity 3:1 is 7, but 5 THERE". It looks first
 * where some of our swaps are, in their order. Returns false if they are the same. */
bool ens_add_difference(Line *line, Store *ours, Store *theirs, const Swaps *swaps, Stretch some, const char *there);

#endif
