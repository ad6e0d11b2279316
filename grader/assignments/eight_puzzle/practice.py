"""The boards that every program is run on, to learn its layout and its way of counting.

With `--only` they are all the evidence there is. Their depths differ, each path uses all four
directions, and the counts neither follow the depth nor fit more than one heuristic.
"""

PRACTICE_BOARDS = (
    # 7 moves. There are so few ties that a blank counted in h2 shows.
    ("152480763", "123456780"),
    # 11 moves. The counts of h1, h2 and h3 are far apart.
    ("185462703", "123456780"),
    # 13 moves. With h3, it tells a counted blank from a weaker distance, such as the Euclidean.
    ("501632478", "123456780"),
    # 14 moves. With h3, it shows both a counted blank and closing states on generation.
    ("534712086", "123456780"),
    # 12 moves. A counted blank shows best where the goal has the blank in the centre.
    ("235146087", "123804765"),
)
"""Each start with its goal."""
