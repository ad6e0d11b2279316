from grader.api import Finding, Judgement, Verdict


def check(case, expected, output):
    if output.strip().isalpha():
        return Judgement(Verdict.REVIEW, 0, (Finding("in-words", "It is not in digits."),))
    return output == expected
