# Students may see these.
assignment: eight-puzzle
cases:
  # The cost is 0, and the path has one state.
  - name: depth-0
    start: |
      T1 T2 T3
      T4 T5 T6
      T7 T8 B
    goal: |
      T1 T2 T3
      T4 T5 T6
      T7 T8 B
    heuristics: [h1, h3]

  - name: depth-1
    start: |
      T1 T2 T3
      T4 T5 T6
      T7 B T8
    goal: |
      T1 T2 T3
      T4 T5 T6
      T7 T8 B
    heuristics: [h1, h2, h3]

  - name: depth-5
    start: |
      T4 T1 T3
      B T2 T5
      T7 T8 T6
    goal: |
      T1 T2 T3
      T4 T5 T6
      T7 T8 B
    heuristics: [h1, h2, h3, h4, all]

  # From about here on, no count is right for two heuristics.
  - name: depth-12
    start: |
      T1 T6 T2
      T7 B T4
      T5 T8 T3
    goal: |
      T1 T2 T3
      T4 T5 T6
      T7 T8 B

  # Counting the blank as a tile often gives a path of 16 moves. The best has 14.
  - name: depth-14
    start: |
      T7 T4 T3
      T1 T2 T6
      T5 T8 B
    goal: |
      T1 T2 T3
      T4 T5 T6
      T7 T8 B
    heuristics: [h2, h3]

  # The goal comes from the file.
  - name: spiral-goal
    start: |
      T8 T1 T4
      T7 B T5
      T6 T2 T3
    goal: |
      T1 T2 T3
      T8 B T4
      T7 T6 T5

  # The handout's example has no solution, so the search takes all 181,440 states.
  - name: handout-example
    start: |
      T6 T7 T3
      T8 T4 T2
      T1 B T5
    goal: |
      T1 T2 T3
      T4 T5 T6
      T7 T8 B
    heuristics: [h3]
