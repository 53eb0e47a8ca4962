#include "words.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void append(Words *words, const char *format, ...) {
    size_t used = strlen(words->text);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(words->text + used, sizeof words->text - used, format, arguments);
    va_end(arguments);
}

const char *kind_name(const ens_world *view, ens_prefab kind) {
    const char *name = ens_prefab_name(ens_world_rulebook(view), kind);
    return name ? name : "a card";
}

const char *name_of(const ens_world *view, ens_entity entity) {
    if (ens_read_has(view, entity, Player)) return ens_read(view, entity, Player, seat) == FIRST_SEAT ? "Ann" : "Bob";
    return kind_name(view, ens_read(view, entity, Card, kind));
}

Words full_name_of(const ens_world *view, ens_entity entity) {
    Words words = {""};
    if (ens_has(view, entity, Card)) append(&words, "%s's ", name_of(view, owner_of(view, entity)));
    append(&words, "%s", name_of(view, entity));
    return words;
}

Words describe_card(const ens_world *view, ens_entity card) {
    const Card *face = ens_get(view, card, Card);
    Words words = {""};
    append(&words, "%s (%d mana", name_of(view, card), face->cost);
    if (ens_has(view, card, Minion))
        append(&words, ", %d/%d", ens_get(view, card, Minion)->attack, ens_get(view, card, Health)->hp);
    append(&words, ")%s%s", face->text.id ? " " : "", ens_text_chars(view, face->text));
    return words;
}
