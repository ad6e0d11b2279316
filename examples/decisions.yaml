# Decisions about the sample cohort in submissions/. scripts/demo gives this file as --overrides.
three-digits:
  c-typo:
    review: {verdict: fail, reason: It does not compile because a semicolon is missing}
eight-puzzle:
  Group-4:
    recipe:
      reading:
        reports: {all: [h4, h3, h2, h1]}
        numbers:
          cost: The path has 8 states and costs <n>.
          path_states: The path has <n> states and costs 7.
          count: Solution found after visiting <n> configurations.
