"""Cuts a long table into pages, and makes links that keep the table's other choices."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from flask import request

_ROWS_ON_A_PAGE = 100


@dataclass(frozen=True)
class Page:
    rows: Sequence[Any]
    number: int
    count: int
    """How many pages there are."""
    found: int
    """How many rows there are on all of them."""

    def link(self, **changes: object) -> str:
        """Return the table's address with some choices changed. The page is 1 by default."""
        choices = {**request.args.to_dict(), "page": None, **changes}
        return "?" + urlencode({name: value for name, value in choices.items() if value})


def one_page_of(rows: Sequence[Any]) -> Page:
    """Return the page that the address asks for, or the nearest that there is."""
    count = max(1, math.ceil(len(rows) / _ROWS_ON_A_PAGE))
    number = min(max(request.args.get("page", 1, int), 1), count)
    start = (number - 1) * _ROWS_ON_A_PAGE
    return Page(rows[start : start + _ROWS_ON_A_PAGE], number, count, len(rows))
