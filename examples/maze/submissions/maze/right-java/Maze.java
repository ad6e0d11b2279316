import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.*;

public class Maze {
    record Node(int row, int column, int cost, String route) {}

    public static void main(String[] args) throws Exception {
        List<String> rows = Files.readAllLines(Paths.get(args[1]));
        int mud = args[0].equals("ucs") ? 5 : 1;
        PriorityQueue<Node> fringe = new PriorityQueue<>(Comparator.comparingInt(Node::cost));
        for (int row = 0; row < rows.size(); row++) {
            int column = rows.get(row).indexOf('S');
            if (column >= 0) fringe.add(new Node(row, column, 0, ""));
        }
        boolean[][] expanded = new boolean[rows.size()][rows.get(0).length()];
        int[] down = {0, 0, 1, -1}, right = {-1, 1, 0, 0};
        while (!fringe.isEmpty()) {
            Node node = fringe.poll();
            if (rows.get(node.row).charAt(node.column) == 'G') {
                System.out.println(node.route);
                return;
            }
            if (expanded[node.row][node.column]) continue;
            expanded[node.row][node.column] = true;
            for (int move = 0; move < 4; move++) {
                int row = node.row + down[move], column = node.column + right[move];
                if (row < 0 || row >= rows.size()) continue;
                if (column < 0 || column >= rows.get(row).length()) continue;
                char cell = rows.get(row).charAt(column);
                if (cell == '#') continue;
                int cost = node.cost + (cell == '~' ? mud : 1);
                fringe.add(new Node(row, column, cost, node.route + "LRDU".charAt(move)));
            }
        }
        System.out.println("no route");
    }
}
