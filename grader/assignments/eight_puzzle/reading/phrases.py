"""Reads the words of a line: what they state, and what they say is coming."""

import re
from dataclasses import dataclass

from grader.assignments.eight_puzzle.reading.facts import Fact, Field
from grader.assignments.eight_puzzle.reading.numbers import meaning_of, numbers_in, tokens_of

_NUMBERED_HEURISTIC = re.compile(
    r"(?i)(?:\bheuristics?(?: function| used| no\.?| number)?[ :=#(-]{0,6}h?|(?<![a-z0-9])h_?)"
    r"([1-4])(?![0-9]|\.[0-9])(?:\(n\))?"
)
_DESCRIBED_HEURISTICS = {
    "h4": re.compile(r"over-?estimat|(?:in|non-?|not )admissible|custom|weighted|[0-9] ?[*x] ?man"),
    "h1": re.compile(r"\bzero|uniform|dijkstra|\bnull heur|\bno heur"),
    "h2": re.compile(r"[md]isplaced|hamming"),
    "h3": re.compile(r"manhatt?[ae]n"),
}
_ZERO_FORMULA = re.compile(r"\bh\(n\) ?= ?0\b")
_NOISE = re.compile(r"(?i)\benter\b[^:]{0,80}:|\b(?:8|eight)[ -]?puzzle|\b3 ?x ?3\b|\bA\*")
_POINTER = re.compile(r":-|[-=]{1,4}>{1,3}|>>|→")
_TRACE = re.compile(
    r"^\W*+(?:expanding|exploring|visiting|searching|finding|solving|popping|step \d"
    r"|iter(?:ation)?\b)"
    r"|so far|\bcurrent|\bprogress|\bdebug|\btrace|\b[fgh](?:\(\w\))? ?[=:]|(?:\.\.\.|…)\W{0,20}$"
)

_ANOTHER_QUESTION = re.compile(
    r"\b(?:if|whether|checking|yet|so far|file|loaded|parsed|monoton\w*|admissib\w*|consisten\w*)\b"
)
_FAILURE = re.compile(
    r"\bfail|\bun(?:solv|reach|success|able)|\binsol|impossible|\bg[ai]v(?:e|ing) up"
    r"|\bno (?!of)(?:\w+ ){0,2}(?:solution|path|route)"
    r"|(?:\bnot|n't|\bcannot|\bnever) (?:\w+ ){0,2}(?:found|find|solv|reach|exist|possible|succe)"
)
_SUCCESS = re.compile(
    r"\bsucce|\bsolved\b|\bfound\b|\breached\b|\bachieved\b|^\W*+pass(?:ed)?\W*+$"
)
_WEAK_SUCCESS = re.compile(r"\bsolvable|\breachable|\bexists|\balready\b")
_YES_OR_NO = re.compile(r"\W*+(?:(true|yes)|false|no)\W*+")
_RESULT_LABEL = re.compile(r"^\W*+$|result|status|outcome|solution")

_START = r"\b(start(?:ing)?|initial|source|input)\b"
_GOAL = r"\b(goal|target|final|end|destination)\b"
_BOARD_LABELS = re.compile(f"{_START}|{_GOAL}")
_PATH_LABEL = re.compile(r"\b(?:path|solution|route|moves|steps|sequence|actions)\b")
_DIRECTION = re.compile(r"\b(?:(u)p|(d)own|(l)eft|(r)ight|([udlr]++))\b|([↑↓←])")
_COMPASS = {"north": "up", "south": "down", "west": "left", "east": "right"}
_ARROWS = str.maketrans("↑↓←→", "udlr")


@dataclass(frozen=True, slots=True)
class Phrase:
    facts: tuple[Fact, ...] = ()
    board_labels: tuple[Field, ...] = ()
    """What the next boards are."""
    opens_path: bool = False
    moves: str = ""
    awaits_number: bool = False
    is_unread: bool = False
    """It has words or numbers, and we made nothing of them."""


def read_phrase(text: str) -> Phrase:
    line = text.strip()
    moves = moves_in(line)
    text = _POINTER.sub(":", _NOISE.sub(" ", line))
    heading = heuristic_in(text)
    text = _ZERO_FORMULA.sub(" ", _NUMBERED_HEURISTIC.sub(" ", text))
    lower = text.lower().replace("_", " ")
    outcome = _outcome(lower, line)
    facts = tuple(fact for fact in (heading, outcome) if fact)
    if not outcome and _TRACE.search(lower):
        return Phrase(facts, moves=moves)

    tokens = tokens_of(text)
    numbers = tuple(numbers_in(tokens, line))
    label = _last_label(lower) if numbers or outcome else lower
    meaning = meaning_of(tokens_of(label))
    names_a_number = meaning is not None and not (meaning[1] and "number" not in label)
    opens_path = bool(_PATH_LABEL.search(label)) and (bool(moves) or not names_a_number)
    board_labels = () if opens_path or names_a_number else _board_labels(label)
    if numbers and not opens_path:
        moves = ""
    return Phrase(
        facts=facts + numbers,
        board_labels=board_labels,
        opens_path=opens_path,
        moves=moves,
        awaits_number=bool(meaning) or label.strip(" :") == "heuristic",
        is_unread=bool(re.search(r"\d", lower)) and not (facts or numbers or moves),
    )


def heuristic_in(text: str) -> Fact | None:
    """The one heuristic that the text names: by its number or, weakly, by what it measures."""
    if numbers := set(_NUMBERED_HEURISTIC.findall(text)):
        return Fact(Field.HEURISTIC, f"h{numbers.pop()}", text) if len(numbers) == 1 else None
    lower = _ZERO_FORMULA.sub("zero", text.lower())
    names = [name for name, pattern in _DESCRIBED_HEURISTICS.items() if pattern.search(lower)]
    if len(names) == 1 or names[:1] == ["h4"]:
        return Fact(Field.HEURISTIC, names[0], text, weak=True)
    return None


def moves_in(text: str) -> str:
    lower = text.lower()
    if re.search("[↑↓←]", lower) or re.fullmatch(r"[^:]*+:[→ ,]++", lower):
        lower = lower.rpartition(":")[2].translate(_ARROWS)
    for point, direction in _COMPASS.items():
        lower = lower.replace(point, direction)
    return "".join(map("".join, _DIRECTION.findall(lower))).upper()


def _outcome(lower: str, line: str) -> Fact | None:
    if _ANOTHER_QUESTION.search(lower) and not _FAILURE.search(lower.partition(",")[0][:12]):
        return None
    label, _, value = re.sub("[=?]", ":", lower).rpartition(":")
    if answer := _YES_OR_NO.fullmatch(value):
        asked = _polarity(label) or ((True, not label) if _RESULT_LABEL.search(label) else None)
        stated = asked and (asked[0] == bool(answer[1]), asked[1])
    else:
        stated = _polarity(value) or _polarity(label)
    return Fact(Field.OUTCOME, stated[0], line, stated[1]) if stated else None


def _polarity(text: str) -> tuple[bool, bool] | None:
    """Whether the text tells of success, and whether only weakly."""
    if _FAILURE.search(text):
        return False, False
    if _SUCCESS.search(text):
        return True, False
    return (True, True) if _WEAK_SUCCESS.search(text) else None


def _last_label(lower: str) -> str:
    """After a statement, only what ends in a colon, or follows a full stop, can be a label."""
    last = re.split(r"\d|[.!;,] ", lower)[-1]
    return last if last.rstrip(" [({\"'").endswith((":", "=")) else ""


def _board_labels(label: str) -> tuple[Field, ...]:
    fields = [Field.START if start else Field.GOAL for start, _ in _BOARD_LABELS.findall(label)]
    fields = list(dict.fromkeys(fields))
    return tuple(fields) if not re.search(r"\b(?:not|to|is)\b.{0,40}goal", label) else ()
