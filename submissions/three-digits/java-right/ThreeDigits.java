import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.*;

public class ThreeDigits {
    static final int LIMIT = 1000;
    static final List<String> expanded = new ArrayList<>();
    static final Set<String> forbidden = new HashSet<>();
    static String start, goal;
    static char method;

    static int rank(Node node) {
        return node.distanceTo(goal) + (method == 'A' ? node.depth : 0);
    }

    static Node search(int maxDepth) {
        List<Node> fringe = new ArrayList<>();
        Set<Integer> seen = new HashSet<>();
        fringe.add(new Node(start, 3, null));
        while (!fringe.isEmpty() && expanded.size() < LIMIT) {
            Node node = fringe.remove(0);
            if (!seen.add(Integer.parseInt(node.digits) * 4 + node.changed)) continue;
            expanded.add(node.digits);
            if (node.digits.equals(goal)) return node;
            if (node.depth == maxDepth) continue;
            List<Node> children = node.children(forbidden);
            if (method == 'B') {
                fringe.addAll(children);
            } else if (method == 'D' || method == 'I') {
                fringe.addAll(0, children);
            } else {
                if (method == 'H') fringe.clear();
                for (Node child : children) {
                    if (method == 'H' && rank(child) >= rank(node)) continue;
                    int at = 0;
                    while (at < fringe.size() && rank(fringe.get(at)) < rank(child)) at++;
                    fringe.add(at, child);
                }
            }
        }
        return null;
    }

    public static void main(String[] args) throws Exception {
        method = args[0].charAt(0);
        List<String> lines = Files.readAllLines(Paths.get(args[1]));
        start = lines.get(0);
        goal = lines.get(1);
        if (lines.size() > 2) forbidden.addAll(Arrays.asList(lines.get(2).split(",")));
        Node found = search(method == 'I' ? 0 : -1);
        for (int depth = 1; method == 'I' && found == null && expanded.size() < LIMIT; depth++) {
            found = search(depth);
        }
        System.out.println(found == null ? "No solution found." : found.path());
        System.out.println(String.join(",", expanded));
    }
}
