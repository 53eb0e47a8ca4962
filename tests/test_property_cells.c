/* Random graphs of cells, computed values and bindings, against recomputing everything after each write. Every run of a
 * callback checks that it had cause to run, and that all it reads is current. */
#include "property/seeds.h"

enum { DEFAULT_SEEDS = 400, STEPS = 150, NODES = 28, INPUTS = 4, SWITCH = 0 };

typedef enum Kind { CELL, COMPUTED, BINDING } Kind;

typedef struct Graph Graph;

typedef struct Node {
    Graph *graph;
    Kind kind;
    ens_cell cell;
    ens_token token;
    int made; /* its place in the order of making */

    /* The first input picks among the rest. There is one set for each position of the switch. */
    int inputs[2][INPUTS];
    int32_t modulus;
    bool is_explicit;
    int target, victim; /* the cell that a binding writes, and the binding that it replaces; 0 for none */

    int32_t truth;
    bool has_run;
    int read[INPUTS], read_count;
    int32_t saw[INPUTS];
} Node;

struct Graph {
    uint64_t seed;
    Random random;
    ens_hub *hub;
    Node nodes[NODES];
    bool reverses; /* while the switch is odd, computed values read later ones, not earlier */
    bool meddles;  /* bindings write cells and replace bindings */
    int batches, made, released;
    int asked;    /* the node that the host is reading, or 0 */
    int last_run; /* the `made` of the latest binding to run in this step */
    int reruns, writes, replacements;
};

#define CHECK(graph, condition)                                                                     \
    do {                                                                                            \
        if (!(condition)) fail_msg("seed %llu: %s", (unsigned long long)(graph)->seed, #condition); \
    } while (0)

typedef int32_t Reader(Node *node, int input);

static int32_t work_out(Node *node, Reader *read) {
    bool is_reversed = node->graph->reverses && node->kind == COMPUTED && read(node, SWITCH) % 2;
    const int *inputs = node->inputs[is_reversed];
    int32_t sum = read(node, inputs[0]);
    if (sum % 3 == 0) return read(node, inputs[1]) % node->modulus;
    sum += read(node, inputs[2]);
    if (sum % 2) sum += read(node, inputs[3]);
    return sum % node->modulus;
}

static int32_t read_truth(Node *node, int input) { return node->graph->nodes[input].truth; }

static bool is_switched(const Graph *graph) { return graph->reverses && graph->nodes[SWITCH].truth % 2; }

static void recompute_everything(Graph *graph) {
    for (int i = 0; i < NODES; i++) {
        Node *node = &graph->nodes[is_switched(graph) ? NODES - 1 - i : i];
        if (node->kind == COMPUTED) node->truth = work_out(node, read_truth);
    }
}

static int32_t read_cell(Node *node, int input) {
    Graph *graph = node->graph;
    int32_t value = ens_cell_get(graph->hub, graph->nodes[input].cell, int32_t);
    CHECK(graph, value == graph->nodes[input].truth);
    if (node->is_explicit && node->read_count) return value;
    node->read[node->read_count] = input;
    node->saw[node->read_count++] = value;
    return value;
}

static bool is_out_of_date(const Node *node) {
    for (int i = 0; i < node->read_count; i++) {
        if (node->graph->nodes[node->read[i]].truth != node->saw[i]) return true;
    }
    return !node->has_run;
}

static int32_t run_node(Node *node) {
    CHECK(node->graph, is_out_of_date(node));
    node->graph->reruns += node->has_run;
    node->has_run = true;
    node->read_count = 0;
    return work_out(node, read_cell);
}

static void write_cell(Graph *graph, int number, int32_t value) {
    Node *node = &graph->nodes[number];
    int32_t amount = value - node->truth;
    node->truth = value;
    recompute_everything(graph);
    assert_ok(one_in(&graph->random, 3) ? ens_cell_add(graph->hub, node->cell, int32_t, amount)
                                        : ens_cell_set(graph->hub, node->cell, int32_t, value));
}

static void compute(const ens_view *view) {
    Node *node = view->user;
    CHECK(node->graph, !node->graph->batches || node->graph->asked);
    ens_return(view, int32_t, run_node(node));
}

static void replace(Graph *graph, int number);

static void show(const ens_view *view) {
    Node *node = view->user;
    Graph *graph = node->graph;
    CHECK(graph, !graph->batches && view->token.id && (graph->meddles || node->made > graph->last_run));
    graph->last_run = node->made;
    int32_t result = run_node(node);
    const Node *peeked = &graph->nodes[node->inputs[1][0]];
    CHECK(graph, ens_cell_peek(graph->hub, peeked->cell, int32_t) == peeked->truth);
    graph->writes += node->target != 0;
    if (node->target) write_cell(graph, node->target, result);
    if (node->victim && result == 0) replace(graph, node->victim);
}

static void count_release(void *user) { ((Node *)user)->graph->released++; }

/* One of this kind between two places, or the switch if a few tries find none. */
static int pick(Graph *graph, Kind kind, int first, int end) {
    for (int tries = 0; tries < 6 && first < end; tries++) {
        int number = first + below(&graph->random, end - first);
        if (graph->nodes[number].kind == kind) return number;
    }
    return SWITCH;
}

static void choose_formula(Graph *graph, int number) {
    Node *node = &graph->nodes[number];
    Random *random = &graph->random;
    for (int i = 0; i < INPUTS; i++) {
        node->inputs[0][i] = pick(graph, one_in(random, 3) ? CELL : COMPUTED, 0, number);
        node->inputs[1][i] = pick(graph, one_in(random, 3) ? CELL : COMPUTED, number + 1, NODES);
    }
    node->modulus = 2 + below(random, 6);
    node->has_run = false;
    node->read_count = 0;
    if (node->kind != BINDING) return;
    node->is_explicit = one_in(random, 5);
    node->target = graph->meddles && one_in(random, 2) ? pick(graph, CELL, number + 1, NODES) : 0;
    node->victim = graph->meddles && one_in(random, 4) ? pick(graph, BINDING, number + 1, NODES) : 0;
}

static void make(Graph *graph, int number) {
    Node *node = &graph->nodes[number];
    node->made = graph->made += node->kind != CELL;
    if (node->kind == CELL) {
        node->cell = ens_create_cell(graph->hub, int32_t, node->truth, ENS_NO_SCOPE);
    } else if (node->kind == COMPUTED) {
        node->cell = ens_compute(graph->hub, int32_t, compute, .user = node, .release = count_release);
    } else {
        ens_cell only = node->is_explicit ? graph->nodes[node->inputs[0][0]].cell : (ens_cell){0};
        node->token = ens_bind(graph->hub, show, .user = node, .release = count_release, .cell = only);
    }
}

static bool is_named(const Graph *graph, int number) {
    for (const Node *node = graph->nodes; node < graph->nodes + NODES; node++) {
        for (int i = 0; i < INPUTS && node->kind != CELL; i++) {
            if (node->inputs[0][i] == number || node->inputs[1][i] == number) return true;
        }
    }
    return number == SWITCH;
}

/* What a formula names must live on, since reading it would be an error. */
static void replace(Graph *graph, int number) {
    Node *node = &graph->nodes[number];
    if (is_named(graph, number)) return;
    ens_dispose_raw(graph->hub, node->kind == BINDING ? node->token.id : node->cell.id);
    graph->replacements++;
    choose_formula(graph, number);
    recompute_everything(graph);
    make(graph, number);
}

static void ask(Graph *graph, int number) {
    graph->asked = number;
    CHECK(graph, ens_cell_get(graph->hub, graph->nodes[number].cell, int32_t) == graph->nodes[number].truth);
    graph->asked = 0;
}

static void play_step(Graph *graph) {
    int choice = below(&graph->random, 20);
    graph->last_run = 0;
    if (choice < 10) {
        int cell = pick(graph, CELL, 0, NODES);
        write_cell(graph, cell, below(&graph->random, 6));
    } else if (choice < 13) {
        ask(graph, pick(graph, COMPUTED, 0, NODES));
    } else if (choice < 16) {
        replace(graph, below(&graph->random, NODES));
    } else if (choice < 17 || !graph->batches) {
        graph->batches++;
        ens_begin_batch(graph->hub);
    } else {
        graph->batches--;
        assert_ok(ens_end_batch(graph->hub));
    }
    for (const Node *node = graph->nodes; node < graph->nodes + NODES && !graph->batches; node++)
        CHECK(graph, node->kind != BINDING || !is_out_of_date(node));
}

static void build(Graph *graph) {
    graph->reverses = one_in(&graph->random, 3);
    graph->meddles = !graph->reverses && one_in(&graph->random, 2);
    for (int i = 0; i < NODES; i++) {
        int choice = i < 2 ? 0 : below(&graph->random, 4);
        graph->nodes[i] = (Node){graph, .kind = choice == 0 ? CELL : choice == 1 ? BINDING : COMPUTED};
    }
    for (int i = 0; i < NODES; i++) choose_formula(graph, i);
    recompute_everything(graph);
    for (int i = 0; i < NODES; i++) {
        if (graph->nodes[i].kind != BINDING) make(graph, i);
    }
    ens_begin_batch(graph->hub);
    for (int i = NODES; i-- > 0;) {
        if (graph->nodes[i].kind == BINDING) make(graph, i);
    }
    assert_ok(ens_end_batch(graph->hub));
}

static void play_seed(void *state, uint64_t seed, bool verbose) {
    Graph *totals = state, graph = {seed, random_from(seed, 0), .hub = ens_create_hub(NULL)};
    if (verbose) print_error("seed %llu\n", (unsigned long long)seed);
    build(&graph);
    for (int step = 0; step < STEPS; step++) play_step(&graph);
    CHECK(&graph, ens_hub_error(graph.hub)->status == ENS_OK);
    ens_destroy_hub(graph.hub);
    CHECK(&graph, graph.released == graph.made);
    totals->reruns += graph.reruns > 0;
    totals->writes += graph.writes > 0;
    totals->replacements += graph.replacements > 0;
}

static void random_graphs_agree_with_recomputing_everything_and_rerun_nothing_needlessly(void **state) {
    (void)state;
    Graph totals = {0};
    if (play_seeds(play_seed, &totals, DEFAULT_SEEDS))
        assert_true(totals.reruns && totals.writes && totals.replacements);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_graphs_agree_with_recomputing_everything_and_rerun_nothing_needlessly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
