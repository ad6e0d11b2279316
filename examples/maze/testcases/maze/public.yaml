assignment: maze
cases:
  - name: corridor
    group: bfs
    arguments: [bfs, maze.txt]
    files: {maze.txt: "S...G\n"}

  - name: swamp
    group: bfs
    arguments: [bfs, maze.txt]
    files: &swamp
      maze.txt: |
        S~~G
        ....

  - name: swamp
    group: ucs
    arguments: [ucs, maze.txt]
    files: *swamp

  - name: open-field
    group: ucs
    arguments: [ucs, maze.txt]
    files:
      maze.txt: |
        S..
        ...
        ..G

  - name: walled-in
    group: bfs
    arguments: [bfs, maze.txt]
    files:
      maze.txt: |
        S#.
        .#G
