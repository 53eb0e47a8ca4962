/* Game search: walks the whole tree of tic-tac-toe by act and undo, then plays by Monte Carlo search on clones. */
#include <ensue/ensue.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { CELLS = 9, LINES = 8 };

ENS_ENUM(Side, NOBODY, X, O);
ENS_SINGLETON(Board, ENS_ARRAY(Side, cells, CELLS), (Side, turn, X));
ENS_EVENT(Move, (int32_t, cell));
ENS_EVENT(GameOver, (Side, winner));

/* The rules. They know nothing of searching. */

static const Board *board_of(const ens_world *world) { return ens_get(world, ENS_WORLD, Board); }

static void need_free_cell(ens_call *call) {
    int32_t cell = ens_event(call, Move)->cell;
    if (cell < 0 || cell >= CELLS || board_of(call->world)->cells[cell] != NOBODY) ens_refuse(call, "no free cell");
}

static void mark_cell(ens_call *call) {
    Board *board = ens_edit(call->world, ENS_WORLD, Board);
    board->cells[ens_event(call, Move)->cell] = board->turn;
    board->turn = board->turn == X ? O : X;
}

static Side owner_of_a_line(const Side *cells) {
    static const int lines[LINES][3] = {{0, 1, 2}, {3, 4, 5}, {6, 7, 8}, {0, 3, 6},
                                        {1, 4, 7}, {2, 5, 8}, {0, 4, 8}, {2, 4, 6}};
    for (int i = 0; i < LINES; i++) {
        Side side = cells[lines[i][0]];
        if (side != NOBODY && side == cells[lines[i][1]] && side == cells[lines[i][2]]) return side;
    }
    return NOBODY;
}

/* Returns how many there are. */
static int32_t list_free_cells(const ens_world *world, int32_t out[CELLS]) {
    const Board *board = board_of(world);
    int32_t count = 0;
    for (int32_t cell = 0; cell < CELLS; cell++) {
        if (board->cells[cell] == NOBODY) out[count++] = cell;
    }
    return count;
}

static void end_if_decided(ens_call *call) {
    int32_t moves[CELLS];
    Side winner = ens_event(call, GameOver)->winner = owner_of_a_line(board_of(call->world)->cells);
    if (winner != NOBODY || list_free_cells(call->world, moves) == 0) ens_end(call);
}

/* Just after the last move, whose last beat is the ending. */
static Side winner_of(const ens_world *world) {
    ens_action action = ens_last_action(world);
    return ((const GameOver *)action.beats[action.count - 1].payload)->winner;
}

static void require(bool has_worked) {
    if (!has_worked) abort();
}

static void play(ens_world *world, int32_t cell) { require(ens_emit(world, Move, .cell = cell) == ENS_OK); }

/* The whole tree, in one world. */

enum { TABLE_SIZE = 1 << 14 };

typedef struct Census {
    int nodes, games, positions, wins[O + 1];
    uint64_t seen[TABLE_SIZE]; /* a set of hashes, with 0 for a gap */
} Census;

static void note_position(Census *census, uint64_t hash) {
    size_t at = hash % TABLE_SIZE;
    while (census->seen[at] && census->seen[at] != hash) at = (at + 1) % TABLE_SIZE;
    census->positions += !census->seen[at];
    census->seen[at] = hash;
    require(census->positions < TABLE_SIZE);
}

// NOLINTNEXTLINE(misc-no-recursion): a game has nine moves at most
static void walk(ens_world *world, Census *census) {
    census->nodes++;
    note_position(census, ens_hash(world)); /* it goes by content, so the order of the moves makes no difference */
    if (ens_ended(world)) {
        census->games++;
        census->wins[winner_of(world)]++;
        return;
    }
    int32_t moves[CELLS], count = list_free_cells(world, moves);
    for (int32_t i = 0; i < count; i++) {
        play(world, moves[i]);
        walk(world, census);
        ens_undo(world); /* this lifts an ending too */
    }
}

static void count_the_tree(ens_world *world) {
    static Census census;
    ens_mark(world); /* the history starts here */
    walk(world, &census);
    printf("%d nodes, %d games, %d distinct hashes\n", census.nodes, census.games, census.positions);
    printf("X wins %d, O wins %d, and %d are drawn\n", census.wins[X], census.wins[O], census.wins[NOBODY]);
}

/* Monte Carlo search: tries each move in many random games, and takes the one that does best. */

enum { THREADS = 2, PLAYOUTS = 200 };

/* One thread uses a world at a time, even to clone it. So each has its own copy of the position. */
typedef struct Searcher {
    pthread_t thread;
    ens_world *root, *playout;
    int first;   /* it tries this move, and every THREADS-th one after it */
    int *scores; /* by cell: wins less losses. They are shared, but each has one writer. */
} Searcher;

/* A player in a playout moves at random, unless a preview shows that a move ends the game. */
static int32_t pick_move(ens_world *world) {
    int32_t moves[CELLS] = {0}, count = list_free_cells(world, moves);
    for (int32_t i = 0; i < count; i++) {
        ens_begin_preview(world);
        play(world, moves[i]);
        bool ends = ens_ended(world);
        ens_end_preview(world);
        if (ends) return moves[i];
    }
    return moves[ens_roll(world, NULL, count)];
}

/* The seed alone decides the game, so the result does not depend on which thread plays it, or when. */
static Side play_out(Searcher *searcher, int32_t cell, uint64_t seed) {
    ens_world *world = searcher->playout;
    require(ens_clone_into(world, searcher->root) == ENS_OK);
    ens_reseed(world, seed); /* or every clone would roll the same */
    play(world, cell);
    while (!ens_ended(world)) play(world, pick_move(world));
    return winner_of(world);
}

static void *score_moves(void *argument) {
    Searcher *searcher = argument;
    Side side = board_of(searcher->root)->turn;
    int32_t moves[CELLS], count = list_free_cells(searcher->root, moves);
    for (int32_t i = searcher->first; i < count; i += THREADS) {
        for (uint64_t seed = 0; seed < PLAYOUTS; seed++) {
            Side winner = play_out(searcher, moves[i], seed);
            if (winner != NOBODY) searcher->scores[moves[i]] += winner == side ? 1 : -1;
        }
    }
    return NULL;
}

static void score_on_threads(ens_world *world, int scores[CELLS]) {
    Searcher searchers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        Searcher *searcher = &searchers[i];
        *searcher =
            (Searcher){.root = ens_clone(world, NULL), .playout = ens_clone(world, NULL), .first = i, .scores = scores};
        require(searcher->root && searcher->playout);
        require(pthread_create(&searcher->thread, NULL, score_moves, searcher) == 0);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(searchers[i].thread, NULL);
        ens_destroy_world(searchers[i].root);
        ens_destroy_world(searchers[i].playout);
    }
}

static void play_by_search(ens_world *world) {
    while (!ens_ended(world)) {
        int scores[CELLS] = {0};
        score_on_threads(world, scores);
        int32_t moves[CELLS] = {0}, count = list_free_cells(world, moves), best = moves[0];
        for (int32_t i = 1; i < count; i++) {
            if (scores[moves[i]] > scores[best]) best = moves[i];
        }

        printf("%s takes cell %d:", ens_enum_name(Side, board_of(world)->turn), best);
        play(world, best);
        for (int cell = 0; cell < CELLS; cell++)
            printf("%s%c", cell % 3 ? "" : " ", ".XO"[board_of(world)->cells[cell]]);
        printf(", scoring %+d in %d playouts\n", scores[best], PLAYOUTS);
    }
    const char *results[] = {[NOBODY] = "a draw", [X] = "X wins", [O] = "O wins"};
    puts(results[winner_of(world)]);
}

int main(void) {
    ens_rulebook *book = ens_create_rulebook(NULL);
    ens_define(book, Board, Move, GameOver);
    ens_guard(book, Move, need_free_cell);
    ens_reduce(book, Move, mark_cell);
    ens_ending(book, GameOver, end_if_decided);

    ens_world *world = ens_create_world(book, NULL);
    count_the_tree(world);
    play_by_search(world);

    ens_destroy_world(world);
    ens_destroy_rulebook(book);
    return 0;
}

/* Output:
549946 nodes, 255168 games, 5478 distinct hashes
X wins 131184, O wins 77904, and 46080 are drawn
X takes cell 4: ... .X. ..., scoring +140 in 200 playouts
O takes cell 2: ..O .X. ..., scoring -112 in 200 playouts
X takes cell 5: ..O .XX ..., scoring +192 in 200 playouts
O takes cell 3: ..O OXX ..., scoring -113 in 200 playouts
X takes cell 1: .XO OXX ..., scoring +166 in 200 playouts
O takes cell 7: .XO OXX .O., scoring -70 in 200 playouts
X takes cell 8: .XO OXX .OX, scoring +109 in 200 playouts
O takes cell 0: OXO OXX .OX, scoring +0 in 200 playouts
X takes cell 6: OXO OXX XOX, scoring +0 in 200 playouts
a draw
*/
