# These are for marking. Anyone who has this package can read them, so write your own each term.
assignment: three-digits
cases:
  - name: open-field
    start: 472
    goal: 361
    hidden: true

  - name: detour
    start: 264
    goal: 273
    forbidden: [274, 263, 364]
    hidden: true

  - name: corner-nines
    start: 999
    goal: 887
    forbidden: [989]
    hidden: true

  - name: zeros
    start: 001
    goal: 020
    forbidden: [011, 100]
    hidden: true

  - name: already-there
    start: 070
    goal: 070
    forbidden: [071]
    algorithms: [D, G]
    hidden: true

  # IDS is left out of these two: the handout does not say when it stops in a closed region.
  - name: walled-in
    start: 909
    goal: 444
    forbidden: [809, 919, 908]
    algorithms: [B, G, A]
    hidden: true

  - name: small-pocket
    start: 000
    goal: 555
    forbidden: [001, 011, 020, 101, 111, 120, 200, 210]
    algorithms: [B, D, G, A]
    hidden: true

  - name: goal-walled
    start: 731
    goal: 444
    forbidden: [344, 544, 434, 454, 443, 445]
    algorithms: [G, H]
    hidden: true

  - name: far-corners
    start: 000
    goal: 999
    algorithms: [G, A]
    hidden: true

  # The goal would be the 1001st expansion.
  - name: one-too-far-b
    start: 455
    goal: 421
    algorithms: [B]
    hidden: true

  - name: one-too-far-d
    start: 984
    goal: 529
    algorithms: [D]
    hidden: true

  - name: one-too-far-i
    start: 143
    goal: 071
    algorithms: [I]
    hidden: true

  # The start's digits come round again, with other children.
  - name: start-again
    start: 011
    goal: 113
    forbidden: [001, 002, 012, 110, 111]
    algorithms: [B, D]
    hidden: true

  # Duplicates are dropped when they leave the fringe, not when they are generated.
  - name: late-duplicates
    start: 110
    goal: 030
    forbidden: [011, 013, 020, 101, 121, 130, 210, 220]
    algorithms: [D, G, A]
    hidden: true

  # IDS drops a duplicate even when it is shallower than the first.
  - name: shallower-duplicate
    start: 080
    goal: 270
    forbidden: [170, 181]
    algorithms: [I]
    hidden: true

  - name: not-shortest
    start: 091
    goal: 194
    forbidden: [090, 190, 191]
    algorithms: [B, I]
    hidden: true

  - name: hill-tie
    start: 547
    goal: 436
    forbidden: [946]
    algorithms: [H]
    hidden: true
