"""Finds and validates a course's config, its cases and its markers' decisions.

- `course.py` is the course as the later stages see it, and `loading.py` puts one together.
- `location.py` and `files.py` find its files. `trust.py` says whether its checker may be run.
- `config.py` is the schema of config.yaml, and `datetimes.py` reads the dates in it.
- `case_files.py` reads the cases, and `unused_inputs.py` finds files that were meant to be cases.
- `term.py` has the settings that span the assignments, such as weights and free late days.
- `groups.py` checks an assignment's groups, and shares their points among their cases.
- `languages.py` and `provided.py` load an assignment's languages and the course's own files.
- `libraries.py` adds the libraries that the marker has allowed to those languages.
- `overrides_file.py` reads the decisions, and `overrides.py` says which apply to an attempt.
- `yaml_file.py` reads YAML, and reports each mistake with its line.
"""
