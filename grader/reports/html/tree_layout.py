"""Places a tree's nodes in columns by depth, with a row for each leaf."""

from dataclasses import dataclass, field

from grader.model.pictures import Tree, TreeNode


@dataclass
class TreeLayout:
    nodes: list[tuple[TreeNode, int, float]] = field(default_factory=list)
    """Each with its column and row."""
    edges: list[tuple[int, float, float]] = field(default_factory=list)
    """The parent's column and row, and the child's row."""
    rows: int = 0

    @property
    def columns(self) -> int:
        return 1 + max((column for _, column, _ in self.nodes), default=0)

    def _place(self, node: TreeNode, column: int) -> float:
        child_rows = [self._place(child, column + 1) for child in node.children]
        if child_rows:
            row = (child_rows[0] + child_rows[-1]) / 2
        else:
            row = self.rows
            self.rows += 1
        self.nodes.append((node, column, row))
        self.edges += [(column, row, child_row) for child_row in child_rows]
        return row

    @classmethod
    def of(cls, tree: Tree) -> "TreeLayout":
        layout = cls()
        for root in tree.roots:
            layout._place(root, 0)
        return layout
