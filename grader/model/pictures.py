"""What a finding can show, as plain data that any report can draw."""

from dataclasses import dataclass
from typing import Literal

Highlight = Literal["plain", "waiting", "right", "wrong"]


@dataclass(frozen=True)
class TreeNode:
    label: str
    caption: str = ""
    role: Highlight = "plain"
    remark: str = ""
    children: tuple["TreeNode", ...] = ()


@dataclass(frozen=True)
class Tree:
    title: str
    roots: tuple[TreeNode, ...]


@dataclass(frozen=True)
class Grid:
    cells: str
    """A square, in reading order. A space is an empty cell."""
    caption: str
    role: Highlight = "plain"
    marked: frozenset[int] = frozenset()


@dataclass(frozen=True)
class Grids:
    title: str
    grids: tuple[Grid, ...]


Picture = Tree | Grids
