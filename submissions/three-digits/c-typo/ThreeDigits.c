#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LIMIT 1000

typedef struct { int value, place, parent, depth, waiting; } Node;

static const int POWER[3] = {100, 10, 1};
static Node nodes[6 * LIMIT + 1];
static int forbidden[1000], expanded[LIMIT], count, start, goal;
static char method;

static int distance(int value) {
    int total = 0;
    for (int p = 0; p < 3; p++) total += abs(value / POWER[p] % 10 - goal / POWER[p] % 10);
    return total;
}

/* Whether a node should leave the fringe before one that was generated earlier. */
static int beats(const Node *later, const Node *earlier) {
    switch (method) {
    case 'B': return 0;
    case 'D': case 'I': return later->depth > earlier->depth;
    case 'A': return later->depth + distance(later->value) <= earlier->depth + distance(earlier->value);
    default: return distance(later->value) <= distance(earlier->value);
    }
}

static int search(int max_depth) {
    static char seen[1000][4];
    int size = 1
    memset(seen, 0, sizeof seen);
    nodes[0] = (Node){start, 3, -1, 0, 1};
    while (count < LIMIT) {
        int best = -1;
        for (int i = 0; i < size; i++)
            if (nodes[i].waiting && (best < 0 || beats(&nodes[i], &nodes[best]))) best = i;
        if (best < 0) break;
        Node node = nodes[best];
        nodes[best].waiting = 0;
        if (seen[node.value][node.place]) continue;
        seen[node.value][node.place] = 1;
        expanded[count++] = node.value;
        if (node.value == goal) return best;
        if (node.depth == max_depth) continue;
        if (method == 'H')
            for (int i = 0; i < size; i++) nodes[i].waiting = 0;
        for (int p = 0; p < 3; p++)
            for (int step = -1; step <= 1 && p != node.place; step += 2) {
                int digit = node.value / POWER[p] % 10 + step, child = node.value + step * POWER[p];
                if (digit < 0 || digit > 9 || forbidden[child]) continue;
                if (method == 'H' && distance(child) >= distance(node.value)) continue;
                nodes[size++] = (Node){child, p, best, node.depth + 1, 1};
            }
    }
    return -1;
}

static void print_path(int index) {
    if (nodes[index].parent >= 0) {
        print_path(nodes[index].parent);
        putchar(',');
    }
    printf("%03d", nodes[index].value);
}

int main(int argc, char **argv) {
    FILE *file = argc == 3 ? fopen(argv[2], "r") : NULL;
    if (!file || fscanf(file, "%d %d", &start, &goal) != 2) return 1;
    for (int value; fscanf(file, "%d,", &value) == 1;) forbidden[value] = 1;
    method = argv[1][0];
    int found = search(method == 'I' ? 0 : -1);
    for (int depth = 1; method == 'I' && found < 0 && count < LIMIT; depth++) found = search(depth);
    if (found < 0) printf("No solution found.");
    else print_path(found);
    for (int i = 0; i < count; i++) printf("%c%03d", i ? ',' : '\n', expanded[i]);
    putchar('\n');
    return 0;
}
