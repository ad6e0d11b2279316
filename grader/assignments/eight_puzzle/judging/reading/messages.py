"""Learns how a program says that its search succeeded, or failed.

The line that comes only with a solution is its message of success, and the one that comes only
without is its message of failure. English words stand in where one of those has not been seen.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from grader.assignments.eight_puzzle.judging.reading.items import Text, texts_in
from grader.assignments.eight_puzzle.judging.reading.report import Field
from grader.assignments.eight_puzzle.judging.reading.sections import Section
from grader.assignments.eight_puzzle.judging.reading.slots import Slot, labels_of
from grader.assignments.eight_puzzle.judging.reading.vocabulary import Vocabulary

_USUAL = 0.7
_FLAG_IS_OFF = re.compile(r"(?i)\w* ?(?:solved|found|success|reached) ?[:=] ?0")


@dataclass(frozen=True)
class Messages:
    familiar: frozenset[str]
    """Every line that has come with a solution."""
    success: frozenset[str]
    doubtful: tuple[str, ...]
    """Lines that may be the message of success, if none is known to be."""
    vocabulary: Vocabulary

    def outcome(self, section: Section) -> bool | None:
        """Whether the report claims success. None if it claims nothing."""
        puzzle, texts = section.puzzle, section.texts
        claims_success = any(_wording(text) in self.success for text in texts)
        if puzzle.cost is None:
            # A message may come once for all the reports.
            texts = texts_in(section.output.items)
        unusual = [text for text in texts if text.words and _wording(text) not in self.familiar]
        says_failure = any(_says_failure(text, self.vocabulary) for text in unusual)
        says_success = any(_says_success(text, self.vocabulary) for text in unusual)
        if puzzle.cost is None:
            # In place of the program's own message of success, any new line is one of failure.
            is_replaced = unusual and not claims_success and (self.success or not says_success)
            if says_failure or is_replaced:
                return False
            return claims_success or says_success or None
        if claims_success or says_success or (unusual and puzzle.cost == 0 and not says_failure):
            return True
        has_no_path = not (section.path and section.path.moves)
        return False if says_failure and has_no_path else None


def learn_messages(
    solved: Sequence[Section], unsolvable: Sequence[Section], vocabulary: Vocabulary
) -> Messages:
    familiar = frozenset(_wording(text) for section in solved for text in section.texts)
    texts = (item for s in unsolvable for item in s.output.items if isinstance(item, Text))
    without_solution = {_wording(text): text for text in texts}
    failures = [text for key, text in without_solution.items() if key not in familiar]
    lines = {_wording(text): text for section in solved for text in section.texts}
    success = {key for key, text in lines.items() if _says_success(text, vocabulary)}
    # "File read successfully" also comes with a failure. Without one, it may be a false claim.
    if success - without_solution.keys() or any(_says_failure(t, vocabulary) for t in failures):
        success -= without_solution.keys()
    # A line that few reports have, such as a check's "True" at the end, is not the message.
    covered = sum(any(_wording(text) in success for text in s.texts) for s in solved)
    if success and covered >= len(solved) / 2:
        return Messages(familiar, frozenset(success), (), vocabulary)

    remarks = Counter(key for section in solved for key in _remarks(section))
    usual = [key for key in lines if remarks[key] >= _USUAL * len(solved)]
    usual = [key for key in usual if not (failures and key in without_solution)]
    labels = {key for section in solved for key in _board_labels(section)}
    failure_words = {word for text in failures for word in text.words.split() if len(word) > 3}
    doubtful = []
    for key in usual:
        quote = lines[key].quote
        is_a_sentence = quote.endswith(("!", ".")) or failure_words & set(key.split())
        # Just before a board it may be a heading, unless it is the failure's counterpart.
        if failures and (key not in labels or is_a_sentence):
            success.add(key)
        elif not unsolvable and not quote.endswith(":"):
            doubtful.append(quote)
    return Messages(familiar, frozenset(success), () if success else tuple(doubtful), vocabulary)


def _wording(text: Text) -> str:
    """The line's shape, but "Solved: 1" is not "Solved: 0"."""
    return f"{text.shape} 0" if _FLAG_IS_OFF.fullmatch(text.quote) else text.shape


def _says_failure(text: Text, vocabulary: Vocabulary) -> bool:
    words = re.sub(r"\b(?:without|with no) \w+", "", text.words)
    return _wording(text) != text.shape or vocabulary.says("failure", words)


def _says_success(text: Text, vocabulary: Vocabulary) -> bool:
    words = text.words
    for before, after, is_led, _ in text.numbers[-1:]:
        # "States found: 6" is a statistic.
        if is_led and labels_of(Slot(before, after, is_led, 0), vocabulary) - {Field.COST}:
            words = " ".join(words.split()[: -min(3, len(before.split()))])
    return vocabulary.says("success", words) and not _says_failure(text, vocabulary)


def _remarks(section: Section) -> set[str]:
    """The lines that come once, and are neither a label with its number nor a list of moves."""
    times = Counter(text.shape for text in section.texts)
    remarks = set()
    for text in section.texts:
        is_a_statistic = text.numbers and (text.numbers[-1].is_led or not text.numbers[-1].after)
        if text.words and times[text.shape] == 1 and not is_a_statistic and len(text.moves) < 2:
            remarks.add(_wording(text))
    return remarks


def _board_labels(section: Section) -> set[str]:
    """The lines that come just before a board, or before a bare number."""
    labels = set()
    for item, following in zip(section.items, section.items[1:], strict=False):
        if isinstance(item, Text) and (
            isinstance(following, str) or following.quote.startswith(item.quote.rstrip(" :="))
        ):
            labels.add(_wording(item))
    return labels
