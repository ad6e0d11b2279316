"""Says what each number in a phrase counts, from the words around it."""

import re
from collections.abc import Iterable, Iterator, Sequence

from grader.assignments.eight_puzzle.judging.reading.facts import Fact, Field, Strength

_TOKEN = re.compile(
    r"(?:(?<![\w.-])-)?\d++(?>(?:[,_]\d{2,3}(?!\d)|[ \u202f\xa0]\d{3}(?![\d.]))*)(?:\.\d++)?"
    r"(?:[eE][-+]?\d++|[kKM]\b|\+)?|[A-Z]?[a-zµ]++|[A-Z]+(?![a-z])|[:=,;.!|<>~≥≤≈]"
)
_WHOLE = re.compile(r"(-?\d{1,12})(?:\.0{1,2}|\.0{4,})?")
_LEADS, _BREAKS = {":", "="}, set(",;.!|")
_BOUNDS = {*"<>~≥≤≈", "than", "over", "least", "most", "about", "around", "approx", "approximately"}
_LONGEST_LABEL = 10
_ALTERNATIVES = {"or", "to"}


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_STATES = _words("state states node nodes configuration configurations boards positions vertices")
_MOVES = _words("move moves step steps slides actions depth")
SECONDS = _words("s ms µs us ns sec secs second seconds milliseconds microseconds")
_TIME = _words("time elapsed duration runtime timing")
_EXPLORED = _words(
    "explored exploring explore explores visited visiting expanded expanding expands expansions"
    " examined examining searched searching evaluated considered checked processed traversed popped"
)
_OTHER_COUNTS = _words("generated generating created discovered closed iterations seen")
_ASIDES = _words(
    "max maximum limit open frontier fringe queue average per re duplicate duplicates skipped"
    " estimated estimate remaining memory unexplored unvisited"
)
_SIZES = _words("max maximum limit memory size")
_PATH = _words("path solution route")
_UNITS = _STATES | _MOVES | SECONDS
_TRAILING = (
    _UNITS
    | _EXPLORED
    | _OTHER_COUNTS
    | _PATH
    | _words("were was are have been total on in along the optimal shortest unique distinct long")
)
_WITHOUT_PROVISO = re.compile(r"\b(?:not )?(?:excluding|including|counting|without) \w+")
_OTHER_MEASURE = re.compile(
    r"(?:heuristic|manhattan|initial|last|\b[fh]) (?:cost|value)"
    r"|cost of (?:the )?(?:start|initial|last)"
    r"|(?:search|tree) depth|search cost\W*$|not (?:explo|visit|expan)"
    r"|^(?:cost (?:of|per|for) (?:each|every|a|one)\b"
    r"|(?:step|move|edge|unit) cost|(?:each|all) move)"
)
_ON_THE_PATH = re.compile(
    r"\b(?:on|in|along|of) (?:the |an? |this )?(?:(?:opt\w+|best|shortest|final) )?"
    r"(?:path|solution|route)|\boptimal (?:states|nodes)"
)


def tokens_of(text: str) -> list[str]:
    return [token.lower() for token in _TOKEN.findall(text)]


def numbers_in(tokens: Sequence[str], line: str) -> Iterator[Fact]:
    label: list[str] = []
    last: tuple[Field, Strength] | None = None
    at = 0
    while at < len(tokens):
        token, at = tokens[at], at + 1
        if not _is_number(token):
            label.append(token)
            continue
        is_led = bool(_LEADS.intersection(label[-1:]))
        if not is_led and _is_in_a_label(tokens, at, label):
            continue
        after = _trailing_words(tokens, at, label, is_led)
        at += len(after)
        clause = label[max((i for i, word in enumerate(label) if word in _BREAKS), default=0) :]
        is_alternative = not after and _ALTERNATIVES.issuperset(label)
        meaning = meaning_of(clause, after) or meaning_of(label, after)
        last = meaning or (last if is_alternative else None)
        field, strength = last or (Field.UNREAD, Strength.FAINT)
        whole = _WHOLE.fullmatch(re.sub(r"[,_\s]", "", token))
        is_bound = _BOUNDS.intersection([word for word in label if word not in ".="][-1:])
        is_an_item = not label and tokens[at : at + 1] == ["."]
        if last or (_SIZES.isdisjoint(label) and not is_an_item):
            yield Fact(field, int(whole[1]) if whole and not is_bound else None, line, strength)
        label = []


def meaning_of(before: Sequence[str], after: Sequence[str] = ()) -> tuple[Field, Strength] | None:
    """The field that a number among these words belongs to."""
    before = _WITHOUT_PROVISO.sub("", " ".join(before)).split()
    words = {*before, *after}
    phrase = " ".join([*before, *after])
    is_aside = is_an_aside(words) or _OTHER_MEASURE.search(phrase)
    strength = Strength.FAINT if is_aside else Strength.PLAIN
    if SECONDS.intersection(after[:1]) or (words & _TIME and not after):
        return Field.TIME, Strength.PLAIN if after or not words & _EXPLORED else Strength.FAINT
    if words & {"cost", "costs", "costing"} and not _STATES.intersection(after):
        return Field.COST, strength
    if words & (_STATES | _EXPLORED) and _ON_THE_PATH.search(phrase):
        return Field.PATH_STATES, Strength.PLAIN
    if _MOVES.intersection(after[:1]):
        return None if is_aside else (Field.COST, Strength.INDIRECT)
    if words & _EXPLORED:
        return Field.COUNT, strength
    if is_aside:
        return None
    if words & _OTHER_COUNTS:
        return Field.COUNT, Strength.INDIRECT
    if words & _MOVES - {"move", "step"}:
        return Field.COST, Strength.INDIRECT
    if words & _PATH and words & _STATES - {"state", "node"}:
        return Field.PATH_STATES, Strength.PLAIN
    if "length" in words or (words & _PATH and words & {"size", "len"}):
        return Field.LENGTH, Strength.PLAIN
    if words & _STATES - {"state", "node", "configuration"}:
        return Field.COUNT, Strength.INDIRECT
    return None


def stands_for_none(number: int) -> bool:
    """-1, or an infinity such as 9999, 1000000 or the largest int."""
    return number < 0 or number > 10**6 or bool(re.fullmatch("9{3,}|10{3,}[0-9]", str(number)))


def is_an_aside(words: Iterable[str]) -> bool:
    return not _ASIDES.isdisjoint(words)


def _is_number(token: str) -> bool:
    return token[0].isdigit() or token[0] == "-"


def _is_in_a_label(tokens: Sequence[str], at: int, label: list[str]) -> bool:
    """Of the number before `at`, as in "Explored (run 1): 61" and "4 States explored: 61"."""
    if ":" in tokens[at : at + 1]:
        return True
    # In "Cost 12 states explored: 61" it ends one statement, and the next begins.
    if label[-1:] not in ([], ["with"]) or not 3 <= len(tokens) - at <= _LONGEST_LABEL:
        return False
    *words, lead, value = tokens[at:]
    ends_in_a_value = lead in _LEADS and value.replace(",", "").isdigit()
    # After "1 move:" comes the tile that moves.
    return ends_in_a_value and _TRAILING.issuperset(words) and words[0] not in _MOVES | SECONDS


def _trailing_words(tokens: Sequence[str], at: int, label: list[str], is_led: bool) -> list[str]:
    """The words after a number that are its own, as in "61 states were explored"."""
    end = at
    while end < len(tokens) and tokens[end] in _TRAILING:
        end += 1
    words = list(tokens[at:end])
    if not words or words[0] not in _UNITS | _EXPLORED | _OTHER_COUNTS | {"unique", "distinct"}:
        return []
    follower = tokens[end] if end < len(tokens) else "."
    starts_the_next_label = follower in _LEADS or (_is_number(follower) and words[-1] != "in")
    if starts_the_next_label and words[0] not in SECONDS and meaning_of(label):
        return []
    return words[:1] if is_led and meaning_of(label) and follower not in _BREAKS else words
