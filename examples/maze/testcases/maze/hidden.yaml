# From: grader generate --assignment maze --seed 1 --count 8
assignment: maze
cases:
  - name: h-07e046
    group: bfs
    arguments: [bfs, maze.txt]
    files:
      maze.txt: |
        #.~.~..#.
        S.....#.#
        #~~#.#.~~
        ..~G.~..#
    hidden: true

  - name: h-b239ac
    group: bfs
    arguments: [bfs, maze.txt]
    files:
      maze.txt: |
        ##G#
        #.~.
        #...
        ~..S
    hidden: true

  - name: h-893640
    group: bfs
    arguments: [bfs, maze.txt]
    files:
      maze.txt: |
        .~..#~G.
        #~...~.#
        .~#.~..~
        ~~.~~.#S
    hidden: true

  - name: h-ffc2af
    group: bfs
    arguments: [bfs, maze.txt]
    files:
      maze.txt: |
        ....G#
        ~#.#~.
        .#~S#.
    hidden: true

  - name: h-17275f
    group: ucs
    arguments: [ucs, maze.txt]
    files:
      maze.txt: |
        ~.~.#
        ~.~~#
        ~~#.~
        .G..#
        .~#~~
        S#.~~
    hidden: true

  - name: h-fb1d18
    group: ucs
    arguments: [ucs, maze.txt]
    files:
      maze.txt: |
        ..G
        ###
        #.S
        ...
    hidden: true

  - name: h-bc3fd0
    group: ucs
    arguments: [ucs, maze.txt]
    files:
      maze.txt: |
        ..~.#....
        ~.~#~#~~~
        S.~#~.~~G
        .~#..#.#.
        .~~...~#~
        ..~..~.~.
    hidden: true

  - name: h-f3fd37
    group: ucs
    arguments: [ucs, maze.txt]
    files:
      maze.txt: |
        ~#..~#..
        ~~.....#
        S.#~G#~~
    hidden: true
