"""What every verb returns: a subclass says what it found, and this class displays it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any

from foldwise.core.estimate import plain
from foldwise.report.views import Chart, TableView, ThresholdPanel, flat_columns

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure

FORMAT = 2


class Result(ABC):
    """What every verb returns. It prints its verdict, draws itself in a notebook and exports its tables.

    >>> result = fw.plan(rate=0.9, width=0.04)
    >>> result.verdict()
    ['A 95% interval for accuracy that is 0.04 wide (±0.02) needs 868 rows.']
    >>> result.to_frame().columns
    ['rows', 'interval width', 'smallest difference']
    """

    @abstractmethod
    def title(self) -> str:
        """A heading of a few words."""

    @abstractmethod
    def verdict(self) -> Sequence[str]:
        """Two or three plain sentences."""

    @abstractmethod
    def tables(self) -> Sequence[TableView]:
        """The evidence, main table first."""

    @abstractmethod
    def charts(self) -> Sequence[Chart]:
        """Main chart first. Called only when something is drawn."""

    @abstractmethod
    def facts(self) -> Mapping[str, str]:
        """Method, design and seed, as headings and text."""

    @abstractmethod
    def remarks(self) -> Sequence[str]:
        """What was adapted, left out or undefined: the `notes` of `to_dict()`."""

    @abstractmethod
    def contents(self) -> dict[str, Any]:
        """The fields of `to_dict()`, apart from format, verdict and notes."""

    def summary(self) -> str:
        """What was read, in a line: the rows, groups, positive class, threshold and costs, where they apply."""
        return ""

    @property
    def notes(self) -> list[str]:
        """What was assumed, adapted, left out or undefined."""
        return list(dict.fromkeys(self.remarks()))

    def model_names(self) -> Sequence[str]:
        """The models, each of which keeps one colour in every chart."""
        return ()

    def panel(self) -> ThresholdPanel | None:
        """The data for the page's threshold slider, or None if the page has none."""
        return None

    def to_dict(self) -> dict[str, Any]:
        """The result in JSON's types, as `--json` prints it. An undefined value is None.

        >>> fw.plan(rate=0.9, width=0.04).to_dict()["rows"]
        868
        """
        ending = {"verdict": " ".join(self.verdict()), "notes": list(self.remarks())}
        return plain({"format": FORMAT, **self.contents(), **ending})

    def to_frame(self) -> "pl.DataFrame":
        """The main table as a Polars frame. Each interval adds a `_low` and a `_high` column.

        >>> fw.plan(rate=0.9, width=0.04).to_frame().shape
        (5, 3)
        """
        import polars as pl

        return pl.DataFrame(plain(dict(flat_columns(self.tables()[0]))), strict=False)

    def to_latex(self, path: str | PathLike[str] | None = None, *, table: str | None = None) -> str:
        """A table for LaTeX's booktabs package, with names escaped.

        Args:
            path: A file to write it to as well.
            table: The start of the table's title; by default the main table.

        >>> "toprule" in fw.plan(rate=0.9, width=0.04).to_latex()
        True
        """
        from foldwise.report.exports import exported

        return exported(self, "latex", path, table)

    def to_markdown(self, path: str | PathLike[str] | None = None, *, table: str | None = None) -> str:
        """A table in Markdown. `path` and `table` are as for `to_latex`.

        >>> "| rows |" in fw.plan(rate=0.9, width=0.04).to_markdown()
        True
        """
        from foldwise.report.exports import exported

        return exported(self, "markdown", path, table)

    def to_csv(self, path: str | PathLike[str] | None = None, *, table: str | None = None) -> str:
        """A table as CSV, at full precision. `path` and `table` are as for `to_latex`.

        A name that a spreadsheet would run as a formula is escaped.

        >>> fw.plan(rate=0.9, width=0.04).to_csv().splitlines()[0]
        'rows,interval width,smallest difference'
        """
        from foldwise.report.exports import exported

        return exported(self, "csv", path, table)

    def to_html(self, path: str | PathLike[str] | None = None) -> str:
        """The verdict, tables and charts as one self-contained page.

        Args:
            path: A file to write it to as well.

        >>> "<svg" in fw.plan(rate=0.9, width=0.04).to_html()
        True
        """
        from foldwise.report.page import page_of

        return page_of(self, path)

    def plot(self, chart: str | None = None) -> "Figure":
        """A chart as a Matplotlib figure.

        Args:
            chart: The chart's name; by default the main chart. An unknown name is refused with the choices.

        >>> fw.plan(rate=0.9, width=0.04).plot("width").axes[0].get_xlabel()
        'test rows'
        """
        from foldwise.report.figures import figure_of

        return figure_of(self, chart)

    def to_text(self, details: bool = False) -> str:
        """What printing the result shows. With `details`, every table, interval and note, and the method."""
        from foldwise.report.terminal import text_of

        return text_of(self, details=details)

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        from foldwise.report.page import notebook_view

        return notebook_view(self)
