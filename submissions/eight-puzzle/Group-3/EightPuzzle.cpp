#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <queue>
#include <set>
#include <string>
#include <tuple>
#include <vector>
using namespace std;

string start, goal;

int estimate(int kind, const string &board) {
    int total = 0;
    for (int at = 0; at < 9 && kind > 1; at++) {
        int home = goal.find(board[at]);
        int distance = abs(at / 3 - home / 3) + abs(at % 3 - home % 3);
        total += kind == 2 ? distance > 0 : distance;
    }
    return kind == 4 ? 50 * total : total;
}

int parity(const string &board) {
    int inversions = 0;
    for (int i = 0; i < 9; i++)
        for (int j = i + 1; j < 9; j++) inversions += board[j] != ' ' && board[i] > board[j];
    return inversions % 2;
}

bool search(int kind, string &moves, int &expanded) {
    if (parity(start) != parity(goal)) return false;
    priority_queue<tuple<int, string, string>> open;
    set<string> closed;
    open.emplace(0, start, "");
    for (;;) {
        string board = get<1>(open.top());
        moves = get<2>(open.top());
        open.pop();
        if (board == goal) return true;
        if (!closed.insert(board).second) continue;
        expanded++;
        int blank = board.find(' ');
        const int steps[] = {-3, 3, -1, 1};
        for (int move = 0; move < 4; move++) {
            int at = blank + steps[move];
            if (at < 0 || at > 8 || (move > 1 && at / 3 != blank / 3)) continue;
            string child = board;
            swap(child[at], child[blank]);
            int total = moves.size() + 1 + estimate(kind, child);
            open.emplace(-total, child, moves + "UDLR"[move]);
        }
    }
}

void draw(const char *title, const string &board) {
    printf("%s\n+---+---+---+\n", title);
    for (int at = 0; at < 9; at += 3)
        printf("| %c | %c | %c |\n+---+---+---+\n", board[at], board[at + 1], board[at + 2]);
}

string solve(int kind) {
    clock_t began = clock();
    string moves;
    int expanded = 0;
    bool solved = search(kind, moves, expanded);
    printf("\nh%d\nSolved: %s\n", kind, solved ? "True" : "False");
    draw("Start", start);
    draw("Goal", goal);
    printf("Nodes expanded\n%d\n", expanded);
    int cost = moves.size();
    if (solved) printf("Nodes in path = %d, cost = %d\nMoves: %s\n", cost + 1, cost, moves.c_str());
    string row = "h" + to_string(kind) + "  " + to_string(expanded) + "  ";
    row += solved ? to_string(cost + 1) + "  " + moves + "  " + to_string(cost) : "-  -  -";
    return row + "  " + to_string(double(clock() - began) / CLOCKS_PER_SEC);
}

int main(int, char **argv) {
    ifstream file(argv[2]);
    for (string word; file >> word;) {
        string &board = start.size() < 9 ? start : goal;
        if (word == "B") board += ' ';
        if (word[0] == 'T') board += word[1];
    }
    if (argv[1][0] == 'h') {
        solve(argv[1][1] - '0');
        return 0;
    }
    vector<string> rows;
    for (int kind = 1; kind <= 4; kind++) rows.push_back(solve(kind));
    puts("\nHeuristic  Expanded  Nodes in path  Moves  Cost  Seconds");
    for (const string &row : rows) puts(row.c_str());
}
