import re

from tests.support import ROOT


def test_no_pattern_has_a_possessive_group():
    """Before 3.11.5 these match wrongly, and Debian 12 has 3.11.2. An atomic group is safe."""
    sources = (ROOT / "grader").rglob("*.py")
    assert [path.name for path in sources if re.search(r"[)}][*+?]\+", path.read_text())] == []
