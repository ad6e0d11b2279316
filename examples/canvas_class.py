"""Makes up a class on Canvas, on which to practise docs/marker/mark-a-download.md.

    python examples/canvas_class.py DIR [STUDENTS]

Nobody in it is real. Each program is the sample Python one, often with a mistake edited in.
"""

import csv
import io
import random
import sys
import zipfile
from pathlib import Path

RIGHT = (
    Path(__file__).parents[1] / "submissions/three-digits/python-right/ThreeDigits.py"
).read_text()
EDITS = [
    ("children[::-1] + fringe", "fringe + children"),
    ("(state, place)", "(state, 0)"),
    ("if (state, place) in seen:", "if False:"),
    ("LIMIT = 1000", "LIMIT = 1001"),
    ("None, 0", "None, 1"),
    ("(-1, 1)", "(1, -1)"),
    ("found.", "found"),
    (" if len(lines) > 2 else []", ""),
    ("place == banned_place", "False"),
]
CONFIG = """\
assignments:
  three-digits:
    deadline: 2027-03-12 23:59
    time_zone: Australia/Sydney
    late: {applied_by: grader}
"""


def zipped(files: dict[str, str | bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in files.items():
            archive.writestr(name, contents)
    return buffer.getvalue()


def uploads(number: int, chance: random.Random) -> dict[str, str | bytes]:
    program = RIGHT
    for old, new in chance.sample(EDITS, chance.choice([0, 0, 1, 1, 1, 2])):
        program = program.replace(old, new)
    whole = zipped({"ThreeDigits.py": program})
    kinds: dict[int, dict[str, str | bytes]] = {
        1: {"ThreeDigits.py": "unfinished", "ThreeDigits-1.py": RIGHT},
        2: {"ThreeDigits.py": ""},
        3: {"work.zip": whole[:-40]},
        4: {"work.zip": zipped({"Assignment 1/threedigits.py": program})},
        5: {"ThreeDigits.py": RIGHT},
    }
    return kinds.get(number % 40, {"work.zip": whole})


def main(folder: Path, students: int) -> None:
    chance = random.Random(0)
    download: dict[str, str | bytes] = {"lecture-notes.pdf": "%PDF"}
    times = [["id", "submitted_at"]]
    gradebook = [
        [
            "Student",
            "ID",
            "SIS Login ID",
            "Section",
            "Quiz (4100)",
            "Three Digits (4200)",
            "Final Score",
        ],
        ["", "", "", "", "", "Manual Posting", ""],
        ["    Points Possible", "", "", "", "5.00", "10.00", "(read only)"],
    ]
    # The last three hand in nothing.
    for number in range(1, students + 4):
        id, is_late = 50_000 + number, number % 10 == 5
        gradebook.append(
            [f"Student, No. {number}", str(id), f"s{number:04}", "A", "4.00", "", "80.00"]
        )
        files = uploads(number, chance) if number <= students else {}
        for order, (name, contents) in enumerate(files.items()):
            late = "_LATE" if is_late else ""
            download[f"studentno{number}{late}_{id}_{7_000_000 + 10 * number + order}_{name}"] = (
                contents
            )
        if is_late and files:
            times.append([str(id), f"2027-03-{13 + number // 10 % 4} 09:30"])
    gradebook.append(["Student, Test", "99999", "", "A", "", "", ""])

    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.yaml").write_text(CONFIG)
    (folder / "submissions.zip").write_bytes(zipped(download))
    for name, rows in (("times.csv", times), ("gradebook.csv", gradebook)):
        with (folder / name).open("w", newline="") as file:
            csv.writer(file).writerows(rows)


if __name__ == "__main__":
    if len(sys.argv) < 2 or Path(sys.argv[1]).exists():
        sys.exit("Name a folder that does not exist yet.")
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 200)
