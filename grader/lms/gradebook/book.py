"""What filling needs to know of a sheet. Each course system's export has a subclass."""

from collections.abc import Sequence
from fractions import Fraction

from grader.lms.gradebook.titles import bare_title, may_state_points, points_in_title, read_points
from grader.lms.ids import ID_TITLES
from grader.lms.sheet import Row, Sheet, columns_titled
from grader.util.errors import SetupError


class Gradebook:
    """A plain roster."""

    system: str | None = None
    own_id_title: str | None = None
    """The column that has the ids of the same system's download."""
    is_a_worksheet = False
    """Its first column has participants' numbers, and it is for one assignment only."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self.rows = sheet.body
        """The rows that list students."""
        self.graded: list[int] = []
        """The columns that the system says are for marks."""
        self.group_columns: Sequence[int] = ()

    def id_columns(self) -> list[int]:
        """Returns the columns that may hold ids, the likeliest first."""
        titles = self.sheet.titles
        others = range(min(self.graded, default=len(titles)))
        return columns_titled(ID_TITLES, titles) or list(others)

    def name_of(self, title: str) -> str:
        """Returns a column's `title_key` without its points or its id."""
        return bare_title(title)

    def require_fillable(self, column: int) -> None:
        if self.sheet.titles[column] in ID_TITLES:
            raise SetupError(f"{self.sheet.header[column]} holds ids, and not marks.")

    def points(self, column: int, row: Row) -> Fraction | None:
        """Returns what a cell is out of. None keeps the assignment's own scale."""
        title = self.sheet.header[column]
        if stated := points_in_title(title):
            return read_points(stated, title)
        if may_state_points(title):
            raise SetupError(f"The title {title} may or may not state its points. Give --points.")
        return None

    def sample_numbers(self, column: int) -> list[str]:
        """Returns the cells that best show which decimal mark the column takes."""
        return self.sheet.column(column)

    def is_locked(self, row: Row) -> bool:
        return False

    def comment_column(self, column: int) -> int | None:
        return None

    def columns_to_import(self, column: int) -> list[int] | None:
        """Returns the only columns that the importer may be given. None keeps the whole file."""
        return None
