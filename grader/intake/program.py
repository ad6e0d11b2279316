"""Arranges a submission's files around its main source, as the build expects them."""

from pathlib import PurePosixPath

from grader.intake import java, normalise
from grader.intake.headers import fix_include_backslashes
from grader.intake.main_file import Source
from grader.intake.source_sets import as_argument, source_sets
from grader.intake.submission import Files, Packaging, PackagingIssue, Program
from grader.model.findings import Finding
from grader.util.text import excerpt


def arrange(files: Files, source: Source, packaging: Packaging) -> tuple[Program, list[Finding]]:
    files, language = dict(files), source.language
    findings = normalise.normalise_text(files, language)
    findings += fix_include_backslashes(files, language)
    findings += normalise.match_import_case(files, language)
    folder, stem, name = source.path.parent, packaging.main_name, packaging.main_name
    known_as = [source.path.stem]

    if language.names_by_class:
        findings += normalise.drop_stale_classes(files, language)
        outline = java.outline(files[str(source.path)].decode(errors="replace"))
        stem = outline.public_type or stem
        if name not in outline.runnable_types:
            name = next(iter(outline.runnable_types), stem)
        known_as += [stem, name]
        if outline.package:
            message = f"The program is in the package {excerpt(outline.package)}. Use none."
            findings.append(Finding(PackagingIssue.JAVA_PACKAGE, message))
            name = f"{outline.package}.{name}"
            package_folders = tuple(outline.package.split("."))
            if folder.parts[-len(package_folders) :] == package_folders:
                folder = folder.parents[len(package_folders) - 1]

    main = source.path.with_name(stem + source.path.suffix.lower())
    if str(main) in files:
        main = source.path
    else:
        files[str(main)] = files[str(source.path)]
        # A helper may import the main file under its old name, but a duplicate class is an error.
        if language.names_by_class:
            del files[str(source.path)]

    findings += naming_findings(source.path, known_as, packaging.main_name, source.path.suffix)
    # Zips that were handed in side by side are each opened in a folder of their own name.
    if not all(part.lower().endswith(".zip") for part in folder.parts):
        message = f"The program is inside the folder {excerpt(str(folder))}, not at the top level."
        findings.append(Finding(PackagingIssue.NESTED_FOLDER, message))
    for input_file in packaging.input_files:
        findings += normalise.drop_own_input(files, str(folder / input_file))
    sets = source_sets(files, language, folder, main)
    return Program(language, files, str(folder), as_argument(main, folder), name, sets), findings


def naming_findings(
    path: PurePosixPath, known_as: list[str], wanted: str, ending: str
) -> list[Finding]:
    right_name = wanted + ending.lower()
    if path.name != right_name:
        actual = path.name
        message = f"The main file is called {excerpt(actual)}. It should be {right_name}."
    elif actual := next((name for name in known_as if name != wanted), ""):
        message = f"The main class is called {excerpt(actual)}. It should be {wanted}."
    else:
        return []
    only_case_differs = all(name.lower() == wanted.lower() for name in known_as)
    issue = PackagingIssue.MAIN_FILE_CASE if only_case_differs else PackagingIssue.MAIN_FILE_NAME
    return [Finding(issue, message)]
