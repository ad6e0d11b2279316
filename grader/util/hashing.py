"""SHA-256 content hashes for cache keys."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any


def digest(*parts: Any) -> str:
    """Hashes JSON values, bytes and mappings. The order of a mapping's keys does not matter."""
    text = json.dumps(parts, sort_keys=True, default=_to_json)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _to_json(value: bytes | Mapping[str, Any]) -> Any:
    return [hashlib.sha256(value).hexdigest()] if isinstance(value, bytes) else dict(value)
