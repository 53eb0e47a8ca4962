#include "preview.h"

static int32_t amount_in(const void *blow) { return ((const Blow *)blow)->amount; }

static void append_blow(Words *words, const ens_world *view, Blow blow) {
    ens_evaluation report;
    if (ens_evaluate(view, Blow, &blow, &report) != ENS_OK) return;
    append(words, "%s%d to %s", *words->text ? "; " : "", blow.amount, full_name_of(view, blow.target).text);
    if (!report.contributions) return;

    append(words, " (%d", amount_in(report.contributions->before));
    for (const ens_contribution *aura = report.contributions; aura; aura = aura->next)
        append(words, ", %+d %s", amount_in(aura->after) - amount_in(aura->before), name_of(view, aura->entity));
    append(words, ")");
}

Words preview_move(const ens_world *view, Move move) {
    Blows blows = {0};
    if (move.kind == MOVE_ATTACK) blows = blows_of_attack(view, move.card, move.target);
    if (move.kind == MOVE_PLAY) blows = blows_of_spell(view, move.card, move.target);

    Words words = {""};
    for (int i = 0; i < blows.count; i++) append_blow(&words, view, blows.items[i]);
    return words;
}
