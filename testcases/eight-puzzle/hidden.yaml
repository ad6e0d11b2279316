# These ship with the package, so they are only examples. Give your course its own.
assignment: eight-puzzle
cases:
  - name: one-move
    start: |
      T3 T1 T2
      B T4 T5
      T6 T7 T8
    goal: |
      B T1 T2
      T3 T4 T5
      T6 T7 T8
    heuristics: [h2, h3]
    hidden: true

  # Each of these three exposes a counted blank, by its cost or by its count.
  - name: blank-trap-1
    start: |
      T3 T4 B
      T1 T5 T6
      T7 T8 T2
    goal: |
      T1 T2 T3
      T4 T5 T6
      T7 T8 B
    heuristics: [h1, h2, h3]
    hidden: true

  - name: blank-trap-2
    start: |
      T2 T6 T7
      B T1 T3
      T4 T8 T5
    goal: |
      T1 T2 T3
      T4 T5 T6
      T7 T8 B
    heuristics: [h1, h2, h3, h4]
    hidden: true

  - name: blank-trap-3
    start: |
      T4 T8 T2
      T1 T6 T7
      T3 T5 B
    goal: |
      B T1 T2
      T3 T4 T5
      T6 T7 T8
    heuristics: [h2, h3]
    hidden: true

  # The usual goal can't be reached from this start, but this goal can.
  - name: other-parity
    start: |
      T4 B T2
      T1 T7 T8
      T6 T5 T3
    goal: |
      T1 T2 T3
      T8 B T4
      T7 T6 T5
    heuristics: [h1, h2, h3, all]
    hidden: true

  - name: odd-goal
    start: |
      T3 T6 T7
      T5 T4 B
      T2 T1 T8
    goal: |
      T2 T5 T3
      T1 B T6
      T4 T7 T8
    hidden: true

  - name: depth-18
    start: |
      T4 T3 B
      T2 T7 T5
      T1 T6 T8
    goal: |
      T1 T2 T3
      T4 T5 T6
      T7 T8 B
    heuristics: [h1, h2, h3]
    hidden: true

  - name: depth-22
    start: |
      T2 T3 B
      T8 T6 T7
      T4 T1 T5
    goal: |
      T1 T2 T3
      T4 T5 T6
      T7 T8 B
    heuristics: [h3]
    hidden: true

  # The usual goal can be reached from this start, but this goal can't.
  - name: unreachable-goal
    start: |
      T4 T1 T3
      B T2 T5
      T7 T8 T6
    goal: |
      T1 T2 T3
      T8 B T4
      T7 T6 T5
    heuristics: [h1]
    hidden: true

  # These two have the same depth and the same h(start), but no right count in common.
  - name: same-depth-1
    start: |
      T3 T5 B
      T2 T8 T4
      T1 T7 T6
    goal: |
      T1 T2 T3
      T4 T5 T6
      T7 T8 B
    heuristics: [h2, h3]
    points: 3
    hidden: true

  - name: same-depth-2
    start: |
      T4 T1 T2
      T7 B T8
      T5 T3 T6
    goal: |
      T1 T2 T3
      T4 T5 T6
      T7 T8 B
    heuristics: [h2, h3]
    points: 3
    hidden: true
