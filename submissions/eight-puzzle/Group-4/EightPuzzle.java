import java.nio.file.*;
import java.util.*;

public class EightPuzzle {
    static String goal;

    static int estimate(int kind, String board) {
        int misplaced = 0, distance = 0;
        for (int at = 0; at < 9; at++) {
            int home = goal.indexOf(board.charAt(at));
            if (board.charAt(at) == '0' || home == at) continue;
            misplaced++;
            distance += Math.abs(at / 3 - home / 3) + Math.abs(at % 3 - home % 3);
        }
        return new int[] {0, misplaced, distance, 35 * misplaced + 20 * distance}[kind - 1];
    }

    static class Node {
        final String board;
        final Node parent;
        final int cost, total;

        Node(String board, Node parent, int kind) {
            this.board = board;
            this.parent = parent;
            cost = parent == null ? 0 : parent.cost + 1;
            total = cost + estimate(kind, board);
        }
    }

    static Node search(int kind, String start, Set<String> generated) {
        PriorityQueue<Node> open = new PriorityQueue<>(Comparator.comparingInt(n -> n.total));
        Set<String> closed = new HashSet<>();
        open.add(new Node(start, null, kind));
        generated.add(start);
        while (!open.isEmpty()) {
            Node node = open.poll();
            if (!closed.add(node.board)) continue;
            if (node.board.equals(goal)) return node;
            int blank = node.board.indexOf('0');
            for (int at = 0; at < 9; at++) {
                if (Math.abs(at / 3 - blank / 3) + Math.abs(at % 3 - blank % 3) != 1) continue;
                char[] cells = node.board.toCharArray();
                cells[blank] = cells[at];
                cells[at] = '0';
                String child = new String(cells);
                generated.add(child);
                if (!closed.contains(child)) open.add(new Node(child, node, kind));
            }
        }
        return null;
    }

    static String solve(int kind, String start) {
        long began = System.nanoTime();
        Set<String> generated = new HashSet<>();
        Node end = search(kind, start, generated);
        System.out.println("=== Heuristic " + kind + " ===");
        System.out.println("Initial configuration: " + Arrays.toString(start.toCharArray()));
        System.out.println("Target configuration: " + Arrays.toString(goal.toCharArray()));
        System.out.printf(Locale.US, "Solution %s after visiting %,d configurations.%n",
                end == null ? "NOT found" : "found", generated.size());
        String cells = "-\t-\t-";
        if (end != null) {
            List<String> path = new ArrayList<>();
            for (Node node = end; node != null; node = node.parent) path.add(node.board);
            System.out.println("The path has " + path.size() + " states and costs " + end.cost + ".");
            System.out.println("Path: " + String.join(" <- ", path));
            cells = path.size() + "\t" + String.join(" <- ", path) + "\t" + end.cost;
        }
        return "h" + kind + "\t" + generated.size() + "\t" + cells + "\t"
                + (System.nanoTime() - began) / 1000000;
    }

    public static void main(String[] args) throws Exception {
        String tiles = new String(Files.readAllBytes(Paths.get(args[1])))
                .replace('B', '0').replaceAll("[^0-8]", "");
        String start = tiles.substring(0, 9);
        goal = "123456780";
        if (!args[0].equals("all")) {
            solve(args[0].charAt(1) - '0', start);
            return;
        }
        StringBuilder table = new StringBuilder("Heuristic\tVisited\tPath states\tPath\tCost\tTime (ms)");
        for (int kind = 4; kind >= 1; kind--) table.append("\n").append(solve(kind, start));
        System.out.println(table);
    }
}
