cases:
  - {name: long, call: 'median([n * 37 % 1001 for n in range(1001)])', hidden: true}
  - {name: negative, call: 'median([-2, -8, 4, -6, 0])', hidden: true}
  - {name: no-modes, call: 'modes([])', hidden: true}
