/* Cues set the pace and the indent, listeners tell the events, and bindings keep the labels. */
#include "display.h"

#include <stdarg.h>

/* Labels. Each is written again when something that it read has changed. */

static void label_life(const ens_view *view) {
    Side *side = view->user;
    side->life = (Words){""};
    append(&side->life, "%s %d", name_of(view->world, side->player), ens_read(view->world, side->player, Health, hp));
}

/* "Wolf 3/2, Keg 1/1"; or "2 cards" if only their backs show. */
static Words list_cards(const ens_world *view, ens_entity zone) {
    Words list = {""};
    unsigned backs = 0;
    for (ens_query q = ens_read_query(ens_children(view, zone)); ens_next(&q);) {
        bool has_face = ens_read(view, q.entity, Card, kind).id != 0;
        backs += !has_face;
        if (has_face) append(&list, "%s%s", *list.text ? ", " : "", name_of(view, q.entity));
        if (ens_read_has(view, q.entity, InPlay))
            append(&list, " %d/%d", ens_read(view, q.entity, Minion, attack), ens_read(view, q.entity, Health, hp));
    }
    if (backs) append(&list, "%s%u card%s", *list.text ? ", " : "", backs, backs == 1 ? "" : "s");
    return *list.text ? list : (Words){"nothing"};
}

static void label_hand(const ens_view *view) {
    Side *side = view->user;
    side->hand = list_cards(view->world, ens_read(view->world, side->player, Zones, hand));
}

static void label_board(const ens_view *view) {
    Side *side = view->user;
    side->board = list_cards(view->world, ens_read(view->world, side->player, Zones, board));
}

void show_table(const Display *display) {
    const ens_world *view = ens_stage_world(display->stage);
    for (const Side *side = display->sides; side < display->sides + SEATS; side++)
        (void)fprintf(display->out, "| %s has %d life, holds %s, and fields %s.\n", name_of(view, side->player),
                      ens_get(view, side->player, Health)->hp, side->hand.text, side->board.text);
}

/* Events. The stage shows the world as the event left it, however far ahead the real one is. */

__attribute__((format(printf, 2, 3))) static void tell(const ens_view *view, const char *format, ...) {
    const Display *display = view->user;
    va_list arguments;
    va_start(arguments, format);
    (void)fprintf(display->out, "%*s", 2 * display->depths[view->cue->id % RECENT_CUES], "");
    (void)vfprintf(display->out, format, arguments);
    (void)fputc('\n', display->out);
    va_end(arguments);
}

static int32_t hp_of(const ens_view *view, ens_entity entity) { return ens_read(view->world, entity, Health, hp); }

/* Labels follow a cue only once its listeners have heard it, so this reads the hands for itself. */
static void tell_deal(const ens_view *view) {
    const Side *sides = ((const Display *)view->user)->sides;
    for (const Side *side = sides; side < sides + SEATS; side++)
        tell(view, "%s is dealt %s.", name_of(view->world, side->player),
             list_cards(view->world, zones_of(view->world, side->player)->hand).text);
}

static void tell_turn(const ens_view *view) {
    const Side *sides = ((const Display *)view->user)->sides;
    const Turn *turn = ens_get(view->world, ENS_WORLD, Turn);
    tell(view, "Turn %d: %s, with %d mana. Life: %s, %s.", turn->number, name_of(view->world, turn->player),
         ens_read(view->world, turn->player, Player, mana), sides[FIRST_SEAT].life.text, sides[SECOND_SEAT].life.text);
}

static void tell_use(const ens_view *view, ens_entity player, const char *verb, ens_entity card) {
    tell(view, "%s %s %s.", name_of(view->world, player), verb, name_of(view->world, card));
}

static void tell_draw(const ens_view *view) {
    const Draw *draw = ens_heard(view, Draw);
    if (draw->card.id) tell_use(view, draw->player, "draws", draw->card);
    if (!draw->card.id) tell(view, "%s has no card left to draw.", name_of(view->world, draw->player));
}

static void tell_play(const ens_view *view) {
    tell_use(view, ens_heard(view, Play)->player, "plays", ens_heard(view, Play)->card);
}

static void tell_pick(const ens_view *view) {
    tell_use(view, ens_heard(view, Pick)->player, "picks", ens_heard(view, Pick)->card);
}

static void tell_discard(const ens_view *view) {
    tell_use(view, ens_heard(view, Discard)->player, "discards", ens_heard(view, Discard)->card);
}

static void tell_offer(const ens_view *view) {
    ens_entity player = ens_heard(view, Offer)->player;
    tell(view, "%s looks at %s.", name_of(view->world, player),
         list_cards(view->world, ens_read(view->world, player, Zones, offer)).text);
}

static void tell_demand(const ens_view *view) {
    ens_entity player = ens_heard(view, Demand)->player;
    bool has_cards = ens_child_count(view->world, ens_read(view->world, player, Zones, hand)) > 0;
    tell(view, "%s %s discard.", name_of(view->world, player), has_cards ? "must" : "has nothing to");
}

static void tell_attack(const ens_view *view) {
    const Attack *attack = ens_heard(view, Attack);
    tell(view, "%s attacks %s.", full_name_of(view->world, attack->card).text,
         full_name_of(view->world, attack->target).text);
}

static void tell_damage(const ens_view *view) {
    const Damage *damage = ens_heard(view, Damage);
    tell(view, "%s deals %d to %s, leaving %d.", name_of(view->world, damage->source), damage->amount,
         full_name_of(view->world, damage->target).text, hp_of(view, damage->target));
}

static void tell_fatigue(const ens_view *view) {
    const Fatigue *fatigue = ens_heard(view, Fatigue);
    tell(view, "Fatigue deals %d to %s, leaving %d.", fatigue->amount, name_of(view->world, fatigue->player),
         hp_of(view, fatigue->player));
}

static void tell_heal(const ens_view *view) {
    const Heal *heal = ens_heard(view, Heal);
    if (heal->amount > 0)
        tell(view, "%s heals %d, to %d.", name_of(view->world, heal->target), heal->amount, hp_of(view, heal->target));
}

static void tell_death(const ens_view *view) {
    tell(view, "%s dies.", full_name_of(view->world, ens_heard(view, Death)->card).text);
}

static void tell_summon(const ens_view *view) {
    const Summon *summon = ens_heard(view, Summon);
    tell(view, "%s joins %s.", kind_name(view->world, summon->kind), name_of(view->world, summon->player));
}

static void tell_ending(const ens_view *view) {
    tell(view, "%s wins.", name_of(view->world, ens_heard(view, DuelOver)->winner));
}

void open_display(Display *display, ens_stage *stage, FILE *out) {
    const ens_world *view = ens_stage_world(stage);
    *display = (Display){.stage = stage, .out = out};
    for (Seat seat = FIRST_SEAT; seat <= SECOND_SEAT; seat++) {
        Side *side = &display->sides[seat];
        side->player = player_at(view, seat);
        ens_bind(view, label_life, .user = side);
        ens_bind(view, label_hand, .user = side);
        ens_bind(view, label_board, .user = side);
    }
    ens_listen(view, Deal, tell_deal, .user = display);
    ens_listen(view, BeginTurn, tell_turn, .user = display);
    ens_listen(view, Draw, tell_draw, .user = display);
    ens_listen(view, Play, tell_play, .user = display);
    ens_listen(view, Pick, tell_pick, .user = display);
    ens_listen(view, Discard, tell_discard, .user = display);
    ens_listen(view, Offer, tell_offer, .user = display);
    ens_listen(view, Demand, tell_demand, .user = display);
    ens_listen(view, Attack, tell_attack, .user = display);
    ens_listen(view, Damage, tell_damage, .user = display);
    ens_listen(view, Fatigue, tell_fatigue, .user = display);
    ens_listen(view, Heal, tell_heal, .user = display);
    ens_listen(view, Death, tell_death, .user = display);
    ens_listen(view, Summon, tell_summon, .user = display);
    ens_listen(view, DuelOver, tell_ending, .user = display);
}

static int depth_of(const Display *display, const ens_cue *cue) {
    const ens_beat *beat = &cue->beat;
    if (ens_beat_event(beat, Deal) || ens_beat_event(beat, BeginTurn) || ens_beat_event(beat, DuelOver)) return 0;
    return 1 + (cue->cause ? display->depths[cue->cause % RECENT_CUES] : 0);
}

/* A game with animations would play each cue here, for as long as it likes, before showing it. */
void show_cues(Display *display) {
    for (const ens_cue *cue; (cue = ens_next_cue(display->stage, 0));) {
        display->depths[cue->id % RECENT_CUES] = depth_of(display, cue);
        if (ens_show(display->stage, cue->id) != ENS_OK) return;
    }
}
