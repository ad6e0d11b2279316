"""Names a value by its contents."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any


def digest(*parts: Any) -> str:
    """`parts` are made of JSON's types, bytes and mappings. The order of keys does not matter."""
    text = json.dumps(parts, sort_keys=True, default=_plain)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _plain(value: bytes | Mapping[str, Any]) -> Any:
    return [hashlib.sha256(value).hexdigest()] if isinstance(value, bytes) else dict(value)
