"""Runs some of a program's failed cases again, to find out whether the failure is its own.

A program may fail only because of how we run it. It may need its input typed a line at a time, a
cold start, its output with or without a buffer, or to make its output file's folder itself. Or it
may give another answer each time. Start at `second_tries`.

Each generator here yields lists of cases. The caller runs each list, as `ProgramRuns.ways` says,
and adds the outcomes to the runs before it asks for the next list.
"""

import itertools
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from grader.model.cases import Case, Judgement
from grader.model.findings import Finding, Verdict
from grader.model.runs import MUCH_OUTPUT_BYTES, NOT_RUN_CODE, Limit, Run, Way, can_be_typed
from grader.scoring.program_runs import VARIES_ON_A_HIDDEN_CASE, ProgramRuns

VARIES = "answers-vary"

# "The other way" makes all of these changes at once, so that one try tests them all.
_OTHER_WAY = Way(swaps_stdin=True, cold=True, makes_its_folder=True)
# Typing a long input is slow, so it is done only once the other way is known to help.
_OTHER_WAY_AT_ANY_LENGTH = replace(_OTHER_WAY, any_length=True)
# A program that is wrong at random on half of its runs escapes six tries once in 64 times.
_TRIES = 6
_FEWEST_TRIES = 2
_REPEATS_OF_EACH_WAY = 4
# These seconds are multiplied by the language's time factor.
_SECONDS_FOR_THE_TRIES = 2
_SECONDS_FOR_A_HANG = 1
# Without a buffer, a program may make a system call for every byte that it prints.
_SECONDS_FOR_A_WRITE = 2e-6

Tries = Iterator[list[Case]]


def second_tries(runs: ProgramRuns, cases: Sequence[Case]) -> Tries:
    """Yield the tries that these cases need. A program that loses no marks needs none.

    The public cases come first and apart, so that nothing a student sees depends on a hidden one.
    """
    cases = [case for case in cases if case.id not in runs.reconsidered]
    runs.reconsidered.update(case.id for case in cases)
    count = _TRIES
    for is_hidden in (False, True):
        own = [case for case in cases if case.hidden == is_hidden]
        finished, stopped = _failures(runs, own)
        yield from _try_buffered(runs, stopped)
        if is_hidden and (finished or stopped) and _has_needed_the_other_way(runs):
            yield from _keep_the_better(runs, finished + stopped, _OTHER_WAY_AT_ANY_LENGTH)
        else:
            if finished:
                yield from _try_the_other_way(runs, finished, stopped, count)
                count = _FEWEST_TRIES
            yield from _try_a_hang_briefly(runs, finished, stopped)
        yield from _try_without_the_buffer(runs, own)
        yield from tries_without_prompts(runs, own)


def tries_without_prompts(runs: ProgramRuns, cases: Sequence[Case]) -> Tries:
    """Run a case again without its prompts, if its key says that they may be what is wrong."""
    pairs = []
    for case in cases:
        if key := runs.observation(case).judgement.key_without_prompts:
            way = replace(runs.ways.get(case.id, Way()), drops_prompts=True)
            pairs.append((case, runs.second_try(replace(case, key=key), way)))
    if pairs:
        yield [again for _, again in pairs]
    for case, again in pairs:
        run = runs.observation(again).run
        if not run or not run.limit:
            runs.adopt(case, again)


def with_tries_without_prompts(runs: ProgramRuns, cases: Sequence[Case]) -> Tries:
    """Yield the cases, and then the tries that they need without their prompts."""
    yield list(cases)
    yield from tries_without_prompts(runs, cases)


def _has_needed_the_other_way(runs: ProgramRuns) -> bool:
    """Return True if the run that counts for some public case was made in the other way."""
    public = [case for case in runs.runnable.exercise.runs if not case.hidden]
    return any(runs.ways.get(case.id, Way()).swaps_stdin for case in public)


def _failures(runs: ProgramRuns, cases: Sequence[Case]) -> tuple[list[Case], list[Case]]:
    """Return the failed cases that finished, and those that were stopped, the smallest first."""
    ids = {case.id for case in cases}
    failed = [case for case, own in runs.marked() if case.id in ids and _is_surely_wrong(own)]
    if failed:
        failed += [
            case for case, own in runs.calibration() if case.id in ids and _is_surely_wrong(own)
        ]
    finished: list[Case] = []
    stopped: list[Case] = []
    for case in sorted(failed, key=lambda case: case.input_size):
        if run := runs.observation(case).run:
            (stopped if run.limit else finished).append(case)
    return finished, stopped


def _is_surely_wrong(judgement: Judgement) -> bool:
    """Return True unless the answer is right, or may turn out to be once a marker has looked."""
    may_be_right = judgement.if_cleared or judgement.questions
    return not (judgement.verdict.has_right_logic or may_be_right)


def _try_the_other_way(
    runs: ProgramRuns, finished: list[Case], stopped: list[Case], count: int
) -> Tries:
    """Try a few cases cold and with the other kind of stdin, and look into any that differ."""
    numbers: Counter[str] = Counter()
    pairs = []
    for case in _sample(runs, finished, count):
        pairs.append((case, runs.second_try(case, replace(_OTHER_WAY, repeat=numbers[case.id]))))
        numbers[case.id] += 1
    yield [again for _, again in pairs]

    differing = []
    for case, again in pairs:
        if _has_finished(runs, again):
            if _answer(runs, case, again) != _answer(runs, case, case):
                differing.append((case, again))
        elif _could_not_be_run(runs, again) and can_be_typed(case.stdin):
            # The program may need typed input, so the first run can't settle this case.
            runs.adopt(case, again)
    if not differing:
        return
    case, again = max(differing, key=lambda pair: _is_better(runs, *pair))
    if (yield from _is_due_to_the_way(runs, case, again)):
        # A hang is worth waiting for again only if the other way is known to help.
        hangs = stopped if _is_better(runs, case, again) else []
        yield from _keep_the_better(runs, finished + hangs, _OTHER_WAY_AT_ANY_LENGTH)


def _sample(runs: ProgramRuns, finished: list[Case], count: int) -> list[Case]:
    """Choose up to `count` tries, spread over the kinds of failure. A case may be chosen twice."""
    kinds: dict[tuple[bool, bool, bool, str], list[Case]] = {}
    for case in finished:
        run, judgement = _run_of(runs, case), runs.observation(case).judgement
        last_words = run.stderr.strip().rpartition(b"\n")[2].decode(errors="replace")
        # The kinds that typed input is likeliest to fix are sorted first.
        kind = (not can_be_typed(case.stdin), run.succeeded, judgement.complete, last_words)
        kinds.setdefault(kind, []).append(case)
    in_turn: list[Case] = []
    for row in itertools.zip_longest(*(kinds[kind] for kind in sorted(kinds))):
        in_turn += filter(None, row)

    seconds_left = _SECONDS_FOR_THE_TRIES * runs.runnable.program.language.time_factor
    sample: list[Case] = []
    for case in itertools.islice(itertools.cycle(in_turn), count):
        seconds_left -= _run_of(runs, case).cpu_seconds
        if sample and seconds_left < 0:
            break
        sample.append(case)
    return sample


def _is_due_to_the_way(
    runs: ProgramRuns, case: Case, again: Case
) -> Generator[list[Case], None, bool]:
    """Repeat a case in both ways, and return True if they never give the same answer.

    If either way gives several answers, note that the program's answers vary.
    """
    usual, other = [case], [again]
    for number in range(_TRIES, _TRIES + _REPEATS_OF_EACH_WAY):
        usual.append(runs.second_try(case, Way(repeat=number)))
        other.append(runs.second_try(case, replace(_OTHER_WAY, repeat=number)))
    yield usual[1:] + other[1:]

    def answers(tries: list[Case]) -> set[object]:
        return {_answer(runs, case, one) for one in tries if _has_finished(runs, one)}

    usual_answers, other_answers = answers(usual), answers(other)
    if len(usual_answers) > 1 or len(other_answers) > 1:
        _note_that_answers_vary(runs, case)
    return len(usual_answers) == 1 and usual_answers.isdisjoint(other_answers)


def _note_that_answers_vary(runs: ProgramRuns, case: Case) -> None:
    if any(note.code == VARIES for note in runs.notes):
        return
    advice = (
        "Its mark may differ each time that it is run. Look for random numbers, the clock, "
        "threads, a variable with no starting value, or a set of objects."
    )
    message = f"It gave different answers when it was run again on {case.id}. {advice}"
    code = VARIES_ON_A_HIDDEN_CASE if case.hidden else VARIES
    runs.notes.append(Finding(code, message, advice=advice))


def _try_a_hang_briefly(runs: ProgramRuns, finished: list[Case], stopped: list[Case]) -> Tries:
    """Give one stopped case a moment with the other kind of stdin.

    A program that needs typed input may ask for it for ever, once it has used up a file.
    """
    typable = [case for case in stopped if can_be_typed(case.stdin) and case.id not in runs.ways]
    if not typable:
        return
    case, language = typable[0], runs.runnable.program.language
    limit = runs.runnable.exercise.limits_for(case, language).cpu_seconds
    seconds = min(_SECONDS_FOR_A_HANG * language.time_factor, limit / 2)
    again = runs.second_try(case, replace(_OTHER_WAY, cpu_seconds=seconds))
    yield [again]
    if _has_finished(runs, again):
        yield from _keep_the_better(runs, finished + typable, _OTHER_WAY_AT_ANY_LENGTH)


def _try_buffered(runs: ProgramRuns, stopped: list[Case]) -> Tries:
    """Give buffered output to a program that ran out of time after printing a great deal."""
    way, talkative = Way(environment=runs.runnable.program.language.buffering), []
    for case in stopped:
        has_printed_much = runs.observation(case).stdout_bytes >= MUCH_OUTPUT_BYTES
        if way.environment and has_printed_much and _run_of(runs, case).limit is Limit.CPU:
            talkative.append(case)
    # One case at a time, so that a program that is slow anyway is waited for only once more.
    for case in talkative:
        again = runs.second_try(case, way)
        yield [again]
        if not _has_finished(runs, again):
            return
        runs.adopt(case, again)


def _try_without_the_buffer(runs: ProgramRuns, cases: list[Case]) -> Tries:
    """Run the cases that were given a buffer again without one, unless all of them passed.

    A buffer loses the end of the output if a program is killed or calls `os._exit`, and changes its
    order if the program prints in two ways. The cases that passed are run again too, and the new
    runs count, so that a program that answers at random does not get the better of two tries.
    """
    buffered = []
    for case in cases:
        if (run := runs.run_of(case)) and run.was_given_a_buffer and not run.limit:
            buffered.append(case)
    if all(map(runs.has_passed, buffered)):
        return
    exercise, language, pairs = runs.runnable.exercise, runs.runnable.program.language, []
    for case in buffered:
        seconds = exercise.limits_for(case, language).cpu_seconds
        seconds += _SECONDS_FOR_A_WRITE * runs.observation(case).stdout_bytes
        way = replace(runs.ways.get(case.id, Way()), cold=True, cpu_seconds=seconds)
        pairs.append((case, runs.second_try(case, way)))
    yield [again for _, again in pairs]
    for case, again in pairs:
        if _has_finished(runs, again) or _could_not_be_run(runs, again):
            runs.adopt(case, again)


def _keep_the_better(runs: ProgramRuns, cases: list[Case], way: Way) -> Tries:
    """Run the cases in another way, and let each run count that does better than the first."""
    pairs = [(case, runs.second_try(case, way)) for case in cases if case.id not in runs.ways]
    yield [again for _, again in pairs]
    for case, again in pairs:
        # A case that we could not run in the way that it needs must not count as failed.
        if not runs.observation(again).run or _is_better(runs, case, again):
            runs.adopt(case, again)
            if not case.hidden:
                runs.ways |= {
                    other.id: way for other in runs.missing(runs.runnable.exercise.practice)
                }


def _is_better(runs: ProgramRuns, case: Case, again: Case) -> bool:
    return _worth(runs, case, again) > _worth(runs, case, case)


def _worth(runs: ProgramRuns, case: Case, one_try: Case) -> tuple[Fraction, bool, bool, bool]:
    """Return a value that is greater for a try that earns more, may yet pass or got further."""
    judgement, run = runs.judge_try(case, one_try), _run_of(runs, one_try)
    may_pass = not _is_surely_wrong(judgement) or judgement.key_without_prompts is not None
    return judgement.share, may_pass, judgement.complete and not run.limit, run.succeeded


def _answer(runs: ProgramRuns, case: Case, one_try: Case) -> object:
    return answer_as_read(runs.judge_try(case, one_try))


def answer_as_read(judgement: Judgement) -> object:
    """Return an answer as its key reads it, which leaves out any timings that the key ignores."""
    if judgement.verdict is not Verdict.WRONG or not judgement.findings:
        return judgement.verdict, judgement.share
    return judgement.verdict, judgement.share, judgement.cause.message, judgement.cause.detail


def _has_finished(runs: ProgramRuns, case: Case) -> bool:
    run = runs.observation(case).run
    return run is not None and not run.limit


def _could_not_be_run(runs: ProgramRuns, case: Case) -> bool:
    """Return True if we failed to run a case, and did not just choose to stop before it."""
    seen = runs.observation(case)
    return seen.run is None and seen.judgement.cause.code != NOT_RUN_CODE


def _run_of(runs: ProgramRuns, case: Case) -> Run:
    run = runs.observation(case).run
    assert run
    return run
