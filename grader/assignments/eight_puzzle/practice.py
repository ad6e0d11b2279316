"""The boards that every program is run on, to learn its layout and its way of counting."""

PRACTICE_BOARDS = (
    ("136502478", "123456780"),
    ("152783046", "123456780"),
    ("283164705", "123804765"),
    ("143506728", "123456780"),
)
"""Each start with its goal."""
