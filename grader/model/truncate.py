"""Shortens a long output before it is judged, since judging needs many times its size in memory.

The output is handled in blocks, and is never copied or decoded whole. This module does not know the
right answer to any case.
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
# Text that occurs in more blocks than this is taken to be debugging output, and not an answer.
_RARE_BLOCKS = 16
_COLOUR_OR_ADDRESS = re.compile(rb"\x1b\[[0-9;]{0,20}m|0x[0-9a-f]+|@[0-9a-f]+")
_LETTERS_AND_NEWLINE = (string.ascii_letters + "\n").encode()
# A table for `bytes.translate` that turns every other byte into a space.
_ONLY_LETTERS = bytes(byte if byte in _LETTERS_AND_NEWLINE else 32 for byte in range(256))

_OUTPUT_TOO_LONG = Finding(
    "output-too-long",
    "It printed too much for all of it to be read. Send traces and debugging to stderr.",
    advice="Send traces and debugging to stderr.",
)


@dataclass(frozen=True)
class Excerpt:
    """The part of an output that is to be judged."""

    data: bytes
    is_partial: bool = False
    """True if the part that was left out may hold some of the answer."""

    def qualify(self, judgement: Judgement) -> Judgement:
        """Send a wrong answer for review if the right one may be in the part that was left out.

        A right answer stands, and so does any judgement of an excerpt that is not partial.
        """
        if not self.is_partial or judgement.verdict.has_right_logic:
            return judgement
        return replace(
            judgement,
            verdict=Verdict.REVIEW,
            findings=(_OUTPUT_TOO_LONG,),
            evidence=None,
            if_cleared=None,
        )


def truncate(
    stdout: bytes,
    max_bytes: int,
    landmarks: Sequence[re.Pattern[bytes]],
    is_trace: Callable[[bytes], bool] | None = None,
) -> Excerpt:
    """Return an excerpt of the output that is at most about `max_bytes` long.

    First try leaving out the stretches that only repeat earlier words, if `is_trace` agrees that a
    sample of each is debugging output. If too much remains, return a partial excerpt. That has the
    two ends of the output, and the places where one of the `landmarks` occurs, unless it occurs
    everywhere. Landmarks are matched against the output in lower case.
    """
    if len(stdout) <= max_bytes:
        return Excerpt(stdout)
    blocks = _split_into_blocks(stdout)
    max_blocks = max_bytes // _BLOCK_BYTES
    if is_trace and (kept := _blocks_outside_traces(stdout, blocks, max_blocks, is_trace)):
        return Excerpt(_join_blocks(stdout, blocks, kept))
    kept = _blocks_near_landmarks(stdout, blocks, max_blocks, landmarks)
    return Excerpt(_join_blocks(stdout, blocks, kept), is_partial=True)


def _split_into_blocks(stdout: bytes) -> list[slice]:
    """Split the output into blocks that end at a line end if possible, or else after a comma."""
    blocks = []
    start = 0
    while (limit := start + _BLOCK_BYTES) < len(stdout):
        separator = stdout.rfind(b"\n", start, limit)
        if separator < 0:
            separator = stdout.rfind(b",", start, limit)
        end = separator + 1 if separator >= 0 else limit
        blocks.append(slice(start, end))
        start = end
    return [*blocks, slice(start, len(stdout))]


def _without_colours_and_addresses(text: bytes) -> bytes:
    # Most outputs have none, and these tests are many times quicker than the pattern.
    if b"\x1b" in text or b"@" in text or (b"x" in text and b"0x" in text):
        return _COLOUR_OR_ADDRESS.sub(b"", text)
    return text


def _blocks_outside_traces(
    stdout: bytes, blocks: list[slice], max_blocks: int, is_trace: Callable[[bytes], bool]
) -> set[int] | None:
    """Return the indexes of the blocks that are not traces, or None if there are too many."""
    kept = _blocks_at_the_ends(blocks)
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
    # Put back any gap whose middle block turns out not to be a trace.
    for before, after in itertools.pairwise(sorted(kept)):
        if after - before > 1 and not is_trace(stdout[blocks[(before + after) // 2]]):
            kept.update(range(before, after))
    return kept if len(kept) <= max_blocks else None


def _blocks_near_landmarks(
    stdout: bytes, blocks: list[slice], max_blocks: int, landmarks: Sequence[re.Pattern[bytes]]
) -> set[int]:
    """Return the indexes of the blocks at the ends and around landmarks, rarest landmarks first."""
    places: list[list[int]] = [[] for _ in landmarks]
    for index, block in enumerate(blocks):
        text = _without_colours_and_addresses(stdout[block]).lower()
        for landmark, found in zip(landmarks, places, strict=True):
            if len(found) <= _RARE_BLOCKS and landmark.search(text):
                found.append(index)
    kept = _blocks_at_the_ends(blocks)
    for found in sorted(places, key=len):
        for index in found:
            if len(found) <= _RARE_BLOCKS and len(kept) < max_blocks:
                kept |= _with_neighbours(index, blocks)
    return kept


def _blocks_at_the_ends(blocks: list[slice]) -> set[int]:
    return _with_neighbours(1, blocks) | _with_neighbours(len(blocks) - 2, blocks)


def _with_neighbours(index: int, blocks: list[slice]) -> set[int]:
    return set(range(max(index - 1, 0), min(index + 2, len(blocks))))


def _join_blocks(stdout: bytes, blocks: list[slice], kept: set[int]) -> bytes:
    """Join the kept blocks, so that leaving blocks out neither joins two lines nor splits one."""
    parts = []
    end = 0
    for index in sorted(kept):
        if stdout.find(b"\n", end, blocks[index].start) >= 0 and stdout[end - 1 : end] != b"\n":
            parts.append(b"\n")
        parts.append(stdout[blocks[index]])
        end = blocks[index].stop
    return b"".join(parts)
