assignment: three-digits
cases:
  - {name: example, start: 320, goal: 110, algorithms: [D]}
