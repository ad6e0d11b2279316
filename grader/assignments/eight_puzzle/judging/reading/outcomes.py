"""Reads a message of success or failure, one clause at a time."""

import re

from grader.assignments.eight_puzzle.judging.reading.facts import Fact, Field, Strength

_CLAUSE_END = re.compile(r"[.,;!()]")
_NUMBER_OF = re.compile(r"\bno\.? of\b")
_VERB = re.compile(
    r"\b(?:(?P<failed>fail|un(?:solv|reach|success|able)|insol|impossible|infeasible"
    r"|exhausted|g[ai]v(?:e|ing) up"
    r"|(?:no|not +any) (?:\w+ ){0,2}(?:solution|path|route)(?!s? found))"
    r"|(?P<solved>succe|solved\b|pass(?:ed)?\b)"
    r"|(?P<found>found\b|find\b|reach(?:ed|ing)?\b|achieved|obtained|attained|got\b|matched)"
    r"|(?P<possible>solvable|solve\b|reachable|exists?\b|possible|already|there is a))"
)
_NEGATOR = re.compile(r"\b(?:no|not|never|without|none|before the|0)\b")
_LATE_NEGATOR = re.compile(r"nowhere|\bno (?:possible |valid )?(?:sol|path|route|goal)")
_SUBJECT = re.compile(r"\b(?:goal|sol|path|puzzle|route|result|answer|target|final|destination)")
_QUESTION = re.compile(r"\b(?:if|whether|checking|yet|so far|may|might)\b")
_OTHER_SUBJECT = re.compile(r"\b(?:file|input|read|load|pars|program|monoton|admissib|consisten)")
_OF_THE_SEARCH = r"solv|reach|solution|goal|a path|failure"
_NO_MESSAGE = re.compile(r"\b(?:file|read|load|pars|monoton)|\d|:$")
_YES_OR_NO = re.compile(r"\W*+(?:(true|yes|(?<= )y)|false|no|(?<= )n|nope)\W*+")
_ONE_OR_ZERO = re.compile(r"\W*+(?:(1)|0)\W*+")
_RESULT_LABEL = re.compile(r"^\W*+$|result|status|outcome|solution")
_NO_SOLUTION = re.compile(r"\W*+solution\W++(?:none|null)\W*+")

_Reading = tuple[bool, Strength]


def outcome_in(lower: str, line: str) -> Fact | None:
    for clause in _CLAUSE_END.split(_NUMBER_OF.sub("number of", lower)):
        if reading := _labelled(clause):
            return Fact(Field.OUTCOME, reading[0], line, reading[1])
    return None


def may_be_an_outcome(lower: str) -> bool:
    """For a line that we can't read, such as "Hurray!"."""
    return not (_NO_MESSAGE.search(lower) or _QUESTION.search(lower))


def _labelled(clause: str) -> _Reading | None:
    """In "Solved: False" the value answers the label. In "Result: solved" it stands alone."""
    label, _, value = re.sub("[=?]", ":", clause).rpartition(":")
    is_flag = label.rstrip("\"' ").endswith(("success", "solved", "found", "solvable", "result"))
    if answer := _YES_OR_NO.fullmatch(value) or (is_flag and _ONE_OR_ZERO.fullmatch(value)):
        asked = _plain(label)
        if not asked and _RESULT_LABEL.search(label):
            asked = True, Strength.PLAIN if label else Strength.INDIRECT
        return (asked[0] == bool(answer[1]), asked[1]) if asked else None
    if _NO_SOLUTION.fullmatch(clause):
        return False, Strength.INDIRECT
    is_about_the_search = not _OTHER_SUBJECT.search(label)
    return (_plain(value) if is_about_the_search else None) or _plain(label)


def _plain(clause: str) -> _Reading | None:
    if not (verb := _VERB.search(clause)) or _QUESTION.search(clause):
        return None
    before = clause[: verb.start()]
    if _OTHER_SUBJECT.search(before) and not re.search(_OF_THE_SEARCH, clause):
        return None
    # In "failed as no path exists" the second negation only repeats the first.
    is_negated_late = not verb["failed"] and _LATE_NEGATOR.search(clause, verb.end())
    is_negated = bool(_NEGATOR.search(before) or is_negated_late)
    has_subject = _SUBJECT.search(clause) or len(re.findall(r"\w+", clause)) <= 1 + is_negated
    if (verb["found"] or verb["possible"] or verb[0].startswith("pass")) and not has_subject:
        return None
    # A puzzle that can be solved has not yet been, and neither has one that we set out to solve.
    is_only_hopeful = not is_negated and (
        verb["possible"] or verb[0] in ("find", "reach", "reaching")
    )
    if is_only_hopeful and before.endswith("to "):
        return None
    succeeded = bool(verb["failed"]) == is_negated
    return succeeded, Strength.INDIRECT if is_only_hopeful else Strength.PLAIN
