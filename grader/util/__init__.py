"""General helpers that any other package may import.

- `errors.py`: the exceptions for faults that are ours or the user's, and never a student's.
- `text.py`: decoding text files, and formatting text for messages.
- `numbers.py`: adding, rounding and printing marks.
- `files.py`: writing files safely, without replacing anything of the user's.
- `hashing.py`: content hashes, and the hash of the grader's own code.
- `cache.py`: a cache in the user's cache folder.
- `comments.py`: finding the first comment in a source file.
- `streams.py`: surviving a closed or full stdout.
"""
