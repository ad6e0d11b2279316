"""Turns a package's rules for scoring into groups of cases that give the same score.

A group either shares its points among its cases or is all or nothing, and it may need other groups.
A package whose rules can't be said in those terms is refused.
"""

import re
from dataclasses import dataclass, field
from decimal import Decimal

from grader.authoring.kattis.package import Folder, Package, RefusalError
from grader.util.text import excerpt

_FULL_SCORE = Decimal(100)
_SCORE_MODES = ("sum", "avg", "min", "max")
_VERDICT_MODES = ("worst_error", "no_errors", "first_error", "always_accept")
_OTHER_GRADER_FLAGS = ("ignore_sample", "accept_if_any_accepted")


@dataclass(eq=False)
class Group:
    folder: Folder
    points: Decimal
    all_or_nothing: bool
    needs: list["Group"] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.folder.path.name


def groups_of(package: Package) -> list[Group]:
    """Return the groups, which between them hold each of the package's cases once."""
    if "scoring" not in package.settings.type:
        groups = _pass_or_fail(package)
    elif package.has_legacy_scoring:
        groups = _by_legacy_rules(package)
    else:
        groups = _by_newer_rules(package)
    if not any(group.points for group in groups):
        raise RefusalError("none of its cases earns any points")
    for group in groups:
        is_reserved = group.name in ("sample", "secret") and group.folder in package.secret.folders
        if is_reserved or not re.fullmatch(r"\w[\w.+-]{0,39}", group.name):
            raise RefusalError(
                f"{group.folder.name} has a name that a group can't have. Rename that folder"
            )
    return groups


def _pass_or_fail(package: Package) -> list[Group]:
    """Give full marks to a program that passes every case, and nothing to any other."""
    for folder in package.data.walk():
        if _forgives(folder) or "ignore_sample" in folder.settings.grader_flags:
            raise RefusalError(f"{folder.name} accepts a program that fails some of its cases")
    samples = _samples(package)
    return [*samples, Group(package.secret, _FULL_SCORE, True, samples)]


def _samples(package: Package) -> list[Group]:
    return [Group(package.sample, Decimal(0), False)] if package.sample else []


def _by_newer_rules(package: Package) -> list[Group]:
    secret, groups = package.secret, _samples(package)
    total = _FULL_SCORE if secret.settings.max_score is None else _max_score(secret)
    aggregation = secret.settings.score_aggregation or "sum"
    needed_by_all = _required(secret, groups)
    subgroups = [folder for folder in secret.folders if folder.has_settings_file]
    if not subgroups or aggregation == "pass-fail":
        return [*groups, Group(secret, total, aggregation != "sum", needed_by_all)]

    if aggregation != "sum":
        raise RefusalError("its score is the least of its groups' scores, and we add them up")
    if secret.inputs or subgroups != secret.folders:
        raise RefusalError("data/secret has both groups and cases that are in no group")
    for folder in subgroups:
        if any(inner.has_settings_file for inner in folder.walk()[1:]):
            raise RefusalError(f"{folder.name} has groups inside it")
        # With no validator to score an output, the least score of the cases is all or nothing.
        all_or_nothing = folder.settings.score_aggregation != "sum"
        needs = list(dict.fromkeys(needed_by_all + _required(folder, groups)))
        groups.append(Group(folder, _max_score(folder), all_or_nothing, needs))
    if sum(group.points for group in groups) > total:
        raise RefusalError(f"its groups are worth more than its max_score of {total}")
    return groups


def _max_score(folder: Folder) -> Decimal:
    if not isinstance(points := folder.settings.max_score, Decimal):
        raise RefusalError(f"{folder.name} has no highest score")
    return points


def _required(folder: Folder, earlier: list[Group]) -> list[Group]:
    by_name = {group.folder.name.removeprefix("data/"): group for group in earlier}
    required = []
    for name in folder.settings.require_pass:
        if name in by_name:
            required.append(by_name[name])
        elif name != "sample":
            raise RefusalError(f"{folder.name} requires {excerpt(name)}, which is no earlier group")
    return required


def _by_legacy_rules(package: Package) -> list[Group]:
    """Follow the default grader, which works out each folder's score from those of its parts."""
    data, secret = package.data, package.secret
    if not (
        _forgives(secret) or _forgives(data) or all(map(_forgives, secret.folders or [secret]))
    ):
        raise RefusalError(
            "it has scores, but rejects a program that fails any case. If such a program is meant "
            "to keep its points, add accept_if_any_accepted to the grader_flags of data/secret"
        )
    samples = _legacy_samples(package)
    counts_samples = "ignore_sample" not in data.settings.grader_flags
    needs_samples = data.settings.on_reject == "break" or (counts_samples and not _forgives(data))
    needs = _all_passed(samples) if needs_samples else []
    if not secret.folders:
        return [*samples, _legacy_group(secret, needs)]

    if secret.inputs:
        raise RefusalError("data/secret has both groups and cases that are in no group")
    _require_a_sum(secret)
    groups: list[Group] = []
    for folder in secret.folders:
        earlier = _all_passed(groups) if secret.settings.on_reject == "break" else []
        groups.append(_legacy_group(folder, needs + earlier))
    return [*samples, *groups]


def _legacy_samples(package: Package) -> list[Group]:
    if not package.sample or "ignore_sample" in package.data.settings.grader_flags:
        return _samples(package)
    _require_a_sum(package.data)
    return [_legacy_group(package.sample, [])]


def _legacy_group(folder: Folder, needs: list[Group]) -> Group:
    settings, mode, count = folder.settings, _score_mode(folder), len(folder.inputs)
    if folder.folders:
        raise RefusalError(f"{folder.name} has groups inside it")
    if settings.reject_score:
        raise RefusalError(f"{folder.name} gives points for a case that fails")
    if mode == "min" or count == 1 or not settings.accept_score:
        return Group(folder, settings.accept_score, bool(settings.accept_score), needs)
    if mode == "max":
        raise RefusalError(f"{folder.name} gives all of its points for any one of its cases")
    if settings.on_reject == "break":
        raise RefusalError(f"{folder.name} counts only the cases before the first that fails")
    return Group(folder, settings.accept_score * (count if mode == "sum" else 1), False, needs)


def _all_passed(groups: list[Group]) -> list[Group]:
    """Return the groups that must be passed in full, for all of these to be accepted."""
    needed = []
    for group in groups:
        if _last_flag(group.folder, _VERDICT_MODES) == "always_accept":
            continue
        if _forgives(group.folder):
            raise RefusalError(
                f"its later cases count as soon as any one case of {group.folder.name} passes, "
                "and our groups can't do that"
            )
        needed.append(group)
    return needed


def _forgives(folder: Folder) -> bool:
    """Return True if the folder's verdict can be "accepted" when some of its parts fail."""
    always_accepts = _last_flag(folder, _VERDICT_MODES) == "always_accept"
    return always_accepts or "accept_if_any_accepted" in folder.settings.grader_flags


def _require_a_sum(folder: Folder) -> None:
    if len(folder.folders) > 1 and (mode := _score_mode(folder)) != "sum":
        raise RefusalError(f"{folder.name} takes the {mode} of its groups, and we add them up")


def _score_mode(folder: Folder) -> str:
    return _last_flag(folder, _SCORE_MODES)


def _last_flag(folder: Folder, choices: tuple[str, ...]) -> str:
    """Return the last of the choices among the grader's flags. The first choice is the default."""
    chosen = choices[0]
    for flag in folder.settings.grader_flags:
        if flag not in (*_SCORE_MODES, *_VERDICT_MODES, *_OTHER_GRADER_FLAGS):
            raise RefusalError(f"{folder.name} has the unknown grader flag {excerpt(flag)}")
        if flag in choices:
            chosen = flag
    return chosen
