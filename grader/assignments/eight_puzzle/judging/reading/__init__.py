"""Reads a report in any layout, by its labels and its boards.

    thinning ─► drawings, phrases ─► scanner ─► facts ─► sections ─► report
        └─────► table

Nothing here knows the right answer, so hedging gains a program nothing.
"""
