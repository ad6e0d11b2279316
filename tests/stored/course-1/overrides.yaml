three-digits:
  ada:
    cases:
      example/D: {score: 0.75, reason: The answer is written in the source}
