# Decisions about the sample cohort in submissions/. scripts/demo gives this file as --overrides.
three-digits:
  c-typo:
    review: {verdict: fail, reason: It does not compile because a semicolon is missing}
