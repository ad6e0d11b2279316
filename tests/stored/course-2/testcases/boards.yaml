assignment: eight-puzzle
cases: [{name: near, start: "123745086", goal: "123456780", heuristics: h3}]
