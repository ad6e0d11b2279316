"""`grader init --from`: makes an assignment from a Kattis problem package.

importer.py           The steps of an import, in order. Start here.
unpacking.py          Opens a package's folder or zip.
package.py            Reads its settings and lists its cases.
scoring.py            Turns its rules for scoring into groups.
validator.py          Turns the flags of its default output validator into a checker.
default_validator.py  The text of that checker.
solutions.py          Tries its accepted and wrong programs.
"""
