# Students may see these. Expected outputs always come from the reference.
assignment: three-digits
cases:
  - name: handout-example
    start: 320
    goal: 110

  # States are text: 018 is not 18. The last forbidden state counts too.
  - name: leading-zeros
    start: 018
    goal: 007
    forbidden: [008, 019]

  # 9 does not go up to 0, and 0 does not go down to 9.
  - name: no-wrapping
    start: 090
    goal: 181
    forbidden: [080]

  - name: start-is-goal
    start: 123
    goal: 123
    algorithms: [B, I, A, H]

  # The fringe runs empty, and the second line is still needed.
  - name: dead-end
    start: 000
    goal: 555
    forbidden: [010, 001, 110, 101]
    algorithms: [B, D, G, H]

  # The search fails at 1000 expansions, over all of IDS's passes.
  - name: limit
    start: 345
    goal: 555
    forbidden: [455, 545, 554]
    algorithms: [D, I]

  # A forbidden goal is never entered.
  - name: goal-forbidden
    start: 320
    goal: 110
    forbidden: [110]
    algorithms: [B, A, H]

  # A node is a duplicate if its digits and its last-changed digit have both been expanded.
  - name: duplicates
    start: 199
    goal: 087
    forbidden: [088, 098, 178, 198, 287, 399]
    algorithms: [G, A]

  # Among equals, the node added last wins.
  - name: ties
    start: 910
    goal: 822
    forbidden: [812, 901]
    algorithms: [G, A, H]
