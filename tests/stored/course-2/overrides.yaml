double:
  ada:
    items: {report: {score: 2}}
    comments: [{file: Double.py, line: 1, text: Neat.}]
  bob:
    items: {report: {score: 0, reason: There is none}}
    review: {verdict: fail, reason: It prints a constant}
  cy:
    items: {report: {score: 0, reason: There is none}}
    review: {verdict: pass, reason: four is 4}
  dee:
    items: {report: {score: 0, reason: There is none}}
    repair:
      edits: [{file: Double.py, old: "import no_such_module\n", new: ""}]
      deduction: 10
      reason: An unused import
  eve:
    mark: {score: 0, reason: It prints a constant}
