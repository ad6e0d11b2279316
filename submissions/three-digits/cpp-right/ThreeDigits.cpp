#include <cstdlib>
#include <fstream>
#include <iostream>
#include <map>
#include <set>
#include <string>

using std::string;

struct Node {
    string digits, path;
    int changed, depth;
};

const int LIMIT = 1000;
string start, goal, expanded;
std::set<string> forbidden;
int expansions = 0;
char method;

int estimate(const string &digits) {
    int total = 0;
    for (int i = 0; i < 3; i++) total += std::abs(digits[i] - goal[i]);
    return total;
}

// Every strategy is an ordering of the fringe.
std::pair<int, int> order(const Node &node, int serial) {
    if (method == 'B') return {0, serial};
    if (method == 'D' || method == 'I') return {-node.depth, serial};
    return {estimate(node.digits) + (method == 'A' ? node.depth : 0), -serial};
}

string search(int maxDepth) {
    std::map<std::pair<int, int>, Node> fringe{{{0, 0}, {start, start, -1, 0}}};
    std::set<std::pair<string, int>> closed;
    int serial = 0;
    while (!fringe.empty() && expansions < LIMIT) {
        Node node = fringe.begin()->second;
        fringe.erase(fringe.begin());
        if (!closed.insert({node.digits, node.changed}).second) continue;
        expanded += (expansions++ ? "," : "") + node.digits;
        if (node.digits == goal) return node.path;
        if (method == 'H') fringe.clear();
        for (int move = 0; move < 6 && node.depth != maxDepth; move++) {
            int place = move / 2;
            string next = node.digits;
            next[place] += move % 2 ? 1 : -1;
            if (place == node.changed || next[place] < '0' || next[place] > '9') continue;
            if (forbidden.count(next)) continue;
            if (method == 'H' && estimate(next) >= estimate(node.digits)) continue;
            Node child{next, node.path + "," + next, place, node.depth + 1};
            fringe[order(child, ++serial)] = child;
        }
    }
    return "";
}

int main(int, char **argv) {
    method = argv[1][0];
    std::ifstream file(argv[2]);
    file >> start >> goal >> std::ws;
    for (string state; std::getline(file, state, ',');) forbidden.insert(state);
    string path = search(method == 'I' ? 0 : -1);
    for (int depth = 1; method == 'I' && path.empty() && expansions < LIMIT; depth++)
        path = search(depth);
    std::cout << (path.empty() ? "No solution found." : path) << "\n" << expanded << "\n";
}
