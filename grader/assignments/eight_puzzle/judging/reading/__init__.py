"""Reads a program's reports.

`published` parses the contract's layout. Any other output becomes `items`: boards and lines of
text. From all of a program's runs together, `sections` learns where its reports begin, `slots`
which number is which, `identity` which heuristic each report is about, and `messages` how it says
that it succeeded. `layout` puts those together, and reads each run by them.
"""
