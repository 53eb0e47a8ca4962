/* Beats as portable bytes. */
#include "history/recording.h"

enum { RESOLVED, SKIPPED, CANCELLED };

void ens_put_beat(Encoder *encoder, const ens_beat *beat) {
    const ens_rulebook *book = encoder->store->book;
    const Writer *out = &encoder->out;
    const Type *event = beat->payload ? type_by_key(book, beat->event.key) : NULL;
    put_number(out, beat->kind);
    put_number(out, beat->outcome == ENS_REFUSED ? SKIPPED : beat->outcome == ENS_CANCELLED ? CANCELLED : RESOLVED);
    put_signed(out, beat->cause - (int64_t)beat->earlier_cause);
    put_number(out, label_of_name(book, beat->rule));
    put_number(out, beat->entity.id);
    ens_put_string(out, beat->reason);
    put_number(out, event ? event->number : 0);
    if (!event) return;
    ens_put_rows(encoder, event, beat->payload, 1);
    for (const ens_contribution *hook = beat->contributions; hook; hook = hook->next) {
        put_number(out, label_of_name(book, hook->rule));
        put_number(out, hook->entity.id);
        put_number(out, hook->holder.id);
        ens_put_rows(encoder, event, hook->before, 1);
        ens_put_rows(encoder, event, hook->after, 1);
    }
    put_number(out, 0);
}

/* Without an arena it passes over a value, which then needs no place in the rulebook. */
static const void *get_payload(Decoder *decoder, uint32_t label, Arena *arena) {
    SavedType event = decoder->legend->types[label];
    if (arena) ens_place_label(decoder, &decoder->legend->tables[TYPE_LABELS], label);
    if (event.kind != ENS_TYPE_EVENT) ens_malformed(&decoder->in, "a beat's event is no event");
    char *payload =
        arena && event.place ? ens_arena_copy(&decoder->store->memory, arena, NULL, event.place->desc.size) : NULL;
    if (!payload) event.place = NULL, event.is_exact = false;
    ens_get_rows(decoder, &event, payload, 1);
    return payload;
}

/* A rule's name is only a note, so one that has no place is no loss. */
static const char *name_at(const Decoder *decoder, uint32_t label) {
    uint32_t place = decoder->legend->tables[RULE_LABELS].places[label];
    return place < NO_PLACE ? rule_name(decoder->store->book, place) : NULL;
}

static const char *get_reason(Decoder *decoder, Arena *arena) {
    uint32_t size = get_count(&decoder->in, 1);
    const unsigned char *bytes = get_bytes(&decoder->in, size);
    char *reason = arena && size && bytes ? ens_arena_copy(&decoder->store->memory, arena, bytes, size) : NULL;
    if (reason) ens_finish_line(reason, size + 1, false);
    return reason;
}

static void get_contributions(Decoder *decoder, uint32_t event, Arena *arena, const ens_contribution **link) {
    Reader *in = &decoder->in;
    for (uint32_t rule; (rule = get_below(in, decoder->legend->tables[RULE_LABELS].count)) && !has_failed(in);) {
        ens_contribution hook = {.rule = name_at(decoder, rule), .entity = {get_number(in)}};
        hook.holder.id = get_number(in);
        hook.before = get_payload(decoder, event, arena);
        hook.after = get_payload(decoder, event, arena);
        ens_contribution *kept = hook.rule && hook.before && hook.after
                                     ? ens_arena_copy(&decoder->store->memory, arena, &hook, sizeof hook)
                                     : NULL;
        if (!kept) continue;
        *link = kept;
        link = &kept->next;
    }
}

ens_beat ens_get_beat(Decoder *decoder, int64_t position, Arena *arena) {
    static const ens_status outcomes[] = {[RESOLVED] = ENS_OK, [SKIPPED] = ENS_REFUSED, [CANCELLED] = ENS_CANCELLED};
    Reader *in = &decoder->in;
    const SavedLabels *tables = decoder->legend->tables;
    ens_beat beat = {.kind = (ens_beat_kind)get_below(in, ENS_BEAT_RETRACTION + 1), .cause = -1};
    beat.outcome = outcomes[get_below(in, COUNT_OF(outcomes))];
    if (!beat.kind || get_signed(in) >= position)
        ens_malformed(in, "a beat is of no known kind, or comes before its cause");
    beat.rule = name_at(decoder, get_below(in, tables[RULE_LABELS].count));
    beat.entity.id = get_number(in);
    beat.reason = get_reason(decoder, arena);
    uint32_t event = get_below(in, tables[TYPE_LABELS].count);
    if (!event) return beat;
    if ((beat.payload = get_payload(decoder, event, arena))) beat.event = decoder->legend->types[event].place->handle;
    get_contributions(decoder, event, arena, &beat.contributions);
    return beat;
}
