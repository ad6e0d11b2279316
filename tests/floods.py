"""Outputs of every awkward shape."""

import random

_LETTERS = bytes(b"abcdefghijklmnopqrstuvwxyz    \n"[byte % 31] for byte in range(256))

REPEATED = {
    "trace": b"Expanding node 17 (g=4, h=3)\n1 2 3\n4 0 6\n7 5 8\n",
    "empty lines": b"\n",
    "one-character lines": b"x\n",
    "one line": b"x",
    "emoji": "searching 😀\n".encode(),
    "invalid UTF-8": b"\xff\xfe\xc3\n",
    "colours": b"\x1b[32mworking\x1b[0m\n",
    "list of boards": b"(1, 2, 3, 4, 0, 6, 7, 5, 8), ",
    "list of states": b"123,",
}
SHAPES = (*REPEATED, "never repeats", "random bytes")


def flood(shape, size):
    """About `size` bytes, ending with a line break."""
    if shape in REPEATED:
        return REPEATED[shape] * (size // len(REPEATED[shape])) + b"\n"
    noise = random.Random(size).randbytes(size)
    return (noise.translate(_LETTERS) if shape == "never repeats" else noise) + b"\n"
