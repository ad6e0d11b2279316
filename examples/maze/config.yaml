# A course's own assignment. docs/your-own-assignment.md explains each part.
assignments:
  maze:
    main: Maze
    reference: reference/maze.py
    checker: checkers/maze.py
    mistakes: reference/maze-mistakes
    generator: reference/maze_cases.py
