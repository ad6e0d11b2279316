"""Shortens a long output before it is judged, since reading takes many times its size in memory.

The output is taken in blocks, and never copied or decoded whole. Nothing here knows an answer.
"""

import itertools
import re
import string
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from grader.model.cases import Judgement
from grader.model.findings import Finding, Verdict

_BLOCK_BYTES = 8 * 1024
# Nothing in an answer is repeated in more blocks than this.
_RARE_BLOCKS = 16
_COLOUR_OR_ADDRESS = re.compile(rb"\x1b\[[0-9;]{0,20}m|0x[0-9a-f]+|@[0-9a-f]+")
_KEPT = (string.ascii_letters + "\n").encode()
_ONLY_LETTERS = bytes(byte if byte in _KEPT else 32 for byte in range(256))

_UNREAD = Finding(
    "output-too-long",
    "It printed too much for all of it to be read. Send traces and debugging to stderr.",
    advice="Send traces and debugging to stderr.",
)


@dataclass(frozen=True)
class Excerpt:
    data: bytes
    is_partial: bool = False
    """What was left out may hold some of the answer."""

    def qualify(self, judgement: Judgement) -> Judgement:
        """A right answer stands. Any other needs a person, unless all that matters was read."""
        if not self.is_partial or judgement.verdict.has_right_logic:
            return judgement
        return replace(
            judgement, verdict=Verdict.REVIEW, findings=(_UNREAD,), evidence=None, if_cleared=None
        )


def truncate(
    stdout: bytes,
    max_bytes: int,
    landmarks: Sequence[re.Pattern[bytes]],
    is_trace: Callable[[bytes], bool] | None = None,
) -> Excerpt:
    """At most about `max_bytes` of the output.

    Stretches that only repeat earlier words are left out, if `is_trace` says so of a sample. If
    too much remains, the excerpt is partial: the two ends, and the places where one of the
    `landmarks` occurs, unless it occurs all over. Those are matched in lower case.
    """
    if len(stdout) <= max_bytes:
        return Excerpt(stdout)
    blocks = _blocks(stdout)
    max_blocks = max_bytes // _BLOCK_BYTES
    if is_trace and (kept := _outside_traces(stdout, blocks, max_blocks, is_trace)):
        return Excerpt(_joined(stdout, blocks, kept))
    kept = _near_landmarks(stdout, blocks, max_blocks, landmarks)
    return Excerpt(_joined(stdout, blocks, kept), is_partial=True)


def _blocks(stdout: bytes) -> list[slice]:
    """Each ends with a line if it can, and otherwise with an item of a list."""
    blocks = []
    start = 0
    while (limit := start + _BLOCK_BYTES) < len(stdout):
        end = stdout.rfind(b"\n", start, limit) + 1 or stdout.rfind(b",", start, limit) + 1 or limit
        blocks.append(slice(start, end))
        start = end
    return [*blocks, slice(start, len(stdout))]


def _without_colours_and_addresses(text: bytes) -> bytes:
    # Most outputs have none, and these tests are many times quicker than the pattern.
    if b"\x1b" in text or b"@" in text or (b"x" in text and b"0x" in text):
        return _COLOUR_OR_ADDRESS.sub(b"", text)
    return text


def _outside_traces(
    stdout: bytes, blocks: list[slice], max_blocks: int, is_trace: Callable[[bytes], bool]
) -> set[int] | None:
    """The indices of the blocks to read, or None if they are too many."""
    kept = _ends(blocks)
    seen: Counter[bytes] = Counter()
    for index, block in enumerate(blocks):
        text = _without_colours_and_addresses(stdout[block])
        # Without their numbers, a trace's lines are nearly all alike.
        lines = set(text.translate(_ONLY_LETTERS, b" ").split(b"\n"))
        phrases = set(b" ".join(lines).split())
        if any(seen[phrase] < _RARE_BLOCKS for phrase in phrases):
            seen.update(phrases)
            kept |= _with_neighbours(index, blocks)
        if len(kept) > max_blocks:
            return None
    for before, after in itertools.pairwise(sorted(kept)):
        if after - before > 1 and not is_trace(stdout[blocks[(before + after) // 2]]):
            kept.update(range(before, after))
    return kept if len(kept) <= max_blocks else None


def _near_landmarks(
    stdout: bytes, blocks: list[slice], max_blocks: int, landmarks: Sequence[re.Pattern[bytes]]
) -> set[int]:
    places: list[list[int]] = [[] for _ in landmarks]
    for index, block in enumerate(blocks):
        text = _without_colours_and_addresses(stdout[block]).lower()
        for landmark, found in zip(landmarks, places, strict=True):
            if len(found) <= _RARE_BLOCKS and landmark.search(text):
                found.append(index)
    kept = _ends(blocks)
    for found in sorted(places, key=len):
        for index in found:
            if len(found) <= _RARE_BLOCKS and len(kept) < max_blocks:
                kept |= _with_neighbours(index, blocks)
    return kept


def _ends(blocks: list[slice]) -> set[int]:
    return _with_neighbours(1, blocks) | _with_neighbours(len(blocks) - 2, blocks)


def _with_neighbours(index: int, blocks: list[slice]) -> set[int]:
    return set(range(max(index - 1, 0), min(index + 2, len(blocks))))


def _joined(stdout: bytes, blocks: list[slice], kept: set[int]) -> bytes:
    """A cut neither joins two lines nor splits one."""
    parts = []
    end = 0
    for index in sorted(kept):
        if stdout.find(b"\n", end, blocks[index].start) >= 0 and stdout[end - 1 : end] != b"\n":
            parts.append(b"\n")
        parts.append(stdout[blocks[index]])
        end = blocks[index].stop
    return b"".join(parts)
