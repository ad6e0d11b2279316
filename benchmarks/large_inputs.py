"""One C++ program on large inputs, through `grader run` and bare."""

import json
import random
import shutil
import statistics
from collections.abc import Callable
from pathlib import Path

import click

from benchmarks.bare import SYSTEM_PATH
from benchmarks.workload import CORES, Cost, mark, measure
from grader.languages.builtin import BUILTIN_LANGUAGES
from grader.languages.language import fill

CASES = 21
EDGES = 71_000
"""This many in each case come to 26 MB in all."""

# Dijkstra's algorithm. It avoids <bits/stdc++.h>, which only the grader's image has precompiled.
PROGRAM = """\
#include <iostream>
#include <queue>
#include <vector>
using namespace std;
int main() {
    int nodes, edges;
    cin >> nodes >> edges;
    vector<vector<pair<int, int>>> roads(nodes);
    for (int from, to, length; edges-- && cin >> from >> to >> length;) {
        roads[from].push_back({to, length});
        roads[to].push_back({from, length});
    }
    vector<long long> best(nodes, -1);
    priority_queue<pair<long long, int>> fringe;
    fringe.push({0, 0});
    while (!fringe.empty()) {
        auto [cost, node] = fringe.top();
        fringe.pop();
        if (best[node] >= 0) continue;
        best[node] = -cost;
        for (auto [next, length] : roads[node]) fringe.push({cost - length, next});
    }
    for (int node = 0; node < nodes; node += 10) cout << best[node] << "\\n";
}
"""


def large_inputs(folder: Path, rounds: int) -> None:
    """Time a course with a reference and one with only .ans files, each with and without a cache.

    Each figure is a ratio to the bare run of the same round, so that a busy minute cancels out.
    """
    _lay_out(folder)
    contenders: dict[str, Callable[[], Cost]] = {
        "bare, on both cores": lambda: _run_bare(folder / "bare", CORES),
        "reference, answers cached": lambda: _mark(folder / "reference", is_first=False),
        "reference, first run": lambda: _mark(folder / "reference", is_first=True),
        ".ans files, cached": lambda: _mark(folder / "answers", is_first=False),
        ".ans files, first run": lambda: _mark(folder / "answers", is_first=True),
    }
    for course in ("reference", "answers"):
        _mark(folder / course, is_first=True)
    bare: list[float] = []
    costs: dict[str, list[Cost]] = {name: [] for name in contenders}
    for _ in range(rounds):
        bare.append(_run_bare(folder / "bare").seconds)
        for name, contender in contenders.items():
            costs[name].append(contender())

    click.echo(f"  bare {statistics.median(bare):.3g} s ({min(bare):.3g} to {max(bare):.3g})")
    for name, measured in costs.items():
        ratios = [cost.seconds / seconds for cost, seconds in zip(measured, bare, strict=True)]
        click.echo(
            f"  {name}: {statistics.median(cost.seconds for cost in measured):.3g} s = "
            f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f}), "
            f"{statistics.median(cost.cpu_seconds for cost in measured):.3g} s of its own CPU, "
            f"{max(cost.megabytes for cost in measured):.0f} MB"
        )


def _lay_out(folder: Path) -> None:
    """Write the inputs, get their answers from a bare run, and make the two courses."""
    bare, chance, nodes = folder / "bare", random.Random(0), EDGES // 2
    bare.mkdir()
    (bare / "Roads.cpp").write_text(PROGRAM)
    for number in range(CASES):
        lines = [f"{nodes} {EDGES}\n"]
        for _ in range(EDGES):
            ends = f"{chance.randrange(nodes)} {chance.randrange(nodes)}"
            lines.append(f"{ends} {chance.randrange(10**6)}\n")
        (bare / f"{number}.in").write_text("".join(lines))
    _run_bare(bare)

    for name, patterns, settings in (
        ("reference", ["*.in"], "reference: Roads.cpp"),
        ("answers", ["*.in", "*.ans"], "main: Roads"),
    ):
        cases, student = folder / name / "testcases/roads", folder / name / "submissions/ada"
        cases.mkdir(parents=True)
        student.mkdir(parents=True)
        for pattern in patterns:
            for path in bare.glob(pattern):
                shutil.copy(path, cases)
        (folder / name / "Roads.cpp").write_text(PROGRAM)
        # The student's copy differs, so that it can share nothing with the reference.
        (student / "Roads.cpp").write_text(f"// Ada\n{PROGRAM}")
        (folder / name / "config.yaml").write_text(f"assignments:\n  roads:\n    {settings}\n")


def _run_bare(folder: Path, cores: int = 1) -> Cost:
    """Build the program and run it on each case, as a marker's script would."""
    build = " ".join(fill(BUILTIN_LANGUAGES["cpp"].build, {"sources": ["Roads.cpp"]}))
    script = f"{build}; xargs -P{cores} -I@ sh -c './.program < @.in > @.ans'"
    return measure(
        ["sh", "-ec", script], folder, "\n".join(map(str, range(CASES))), PATH=SYSTEM_PATH
    )


def _mark(course: Path, *, is_first: bool) -> Cost:
    """Mark with no stored runs. On a first run, the user's cache is empty too."""
    shutil.rmtree(course / "results", ignore_errors=True)
    if is_first:
        shutil.rmtree(course / "cache", ignore_errors=True)
    cost = mark(course, XDG_CACHE_HOME=str(course / "cache"))
    (result,) = json.loads((course / "results/results.json").read_text())["submissions"]
    if result["score"] != CASES:
        raise RuntimeError(f"A right program scored {result['score']} of {CASES}.")
    return cost
