#include "prompt.h"
#include "preview.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static Words describe_move(const ens_world *view, Move move) {
    Words words = {""};
    switch (move.kind) {
    case MOVE_PLAY: append(&words, "Play %s", describe_card(view, move.card).text); break;
    case MOVE_PICK: append(&words, "Pick %s", describe_card(view, move.card).text); break;
    case MOVE_DISCARD: append(&words, "Discard %s", describe_card(view, move.card).text); break;
    case MOVE_ATTACK: append(&words, "Attack with %s", name_of(view, move.card)); break;
    case MOVE_END_TURN: append(&words, "End the turn"); break;
    }
    Words preview = preview_move(view, move);
    if (*preview.text) append(&words, " -> %s", preview.text);
    return words;
}

static void show_menu(const Display *display, const Moves *moves) {
    const ens_world *view = ens_stage_world(display->stage);
    show_table(display);
    (void)fprintf(display->out, "| Your move, with %d mana:\n", ens_get(view, player_to_move(view), Player)->mana);
    for (int i = 0; i < moves->count; i++)
        (void)fprintf(display->out, "| %2d. %s\n", i + 1, describe_move(view, moves->items[i]).text);
}

/* Reads a whole line, and keeps it in lower case, without the space around it. The last needs no newline. */
static bool read_line(FILE *in, Words *line) {
    *line = (Words){""};
    bool has_gap = false;
    int byte = getc(in);
    if (byte == EOF) return false;
    for (; byte != EOF && byte != '\n'; byte = getc(in)) {
        if (!isspace(byte)) append(line, "%s%c", has_gap ? " " : "", isprint(byte) ? tolower(byte) : '?');
        has_gap = isspace(byte) && *line->text;
    }
    return true;
}

/* Its first letter will do. */
static bool says(const char *line, const char *word) { return !strcmp(line, word) || (line[0] == word[0] && !line[1]); }

/* The move that the line names, or NULL. */
static const Move *find_move(const Moves *moves, const char *line) {
    const Move *last = &moves->items[moves->count - 1];
    if (says(line, "end")) return last->kind == MOVE_END_TURN ? last : NULL;
    char *end = NULL;
    long number = strtol(line, &end, 10);
    return !*end && number >= 1 && number <= moves->count ? &moves->items[number - 1] : NULL;
}

bool ask_for_move(const Display *display, FILE *in, Move *move) {
    Moves moves;
    list_moves(ens_stage_world(display->stage), &moves);
    show_menu(display, &moves);
    bool can_end = find_move(&moves, "end") != NULL;
    for (Words line;;) {
        (void)fprintf(display->out, "| Type a number from 1 to %d, %sor \"quit\".\n", moves.count,
                      can_end ? "\"end\" " : "");
        if (fflush(display->out) != 0 || !read_line(in, &line) || says(line.text, "quit")) return false;
        const Move *found = find_move(&moves, line.text);
        if (!found) continue;
        *move = *found;
        return true;
    }
}
