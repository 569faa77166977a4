"""What every verb returns: a subclass says what it found, and this class displays it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any

from foldwise.core.estimate import plain
from foldwise.report.views import Chart, Table, ThresholdPanel, flat_columns

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure

FORMAT = 2


class Result(ABC):
    @abstractmethod
    def title(self) -> str:
        """A heading of a few words."""

    @abstractmethod
    def verdict(self) -> Sequence[str]:
        """Two or three plain sentences."""

    @abstractmethod
    def tables(self) -> Sequence[Table]:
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

    def model_names(self) -> Sequence[str]:
        """The names that each keep one colour in every chart."""
        return ()

    def panel(self) -> ThresholdPanel | None:
        return None

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints. An undefined value is None."""
        ending = {"verdict": " ".join(self.verdict()), "notes": list(self.remarks())}
        return plain({"format": FORMAT, **self.contents(), **ending})

    def to_frame(self) -> "pl.DataFrame":
        """The main table as a Polars frame; each interval adds a `_low` and a `_high` column."""
        import polars as pl

        return pl.DataFrame(plain(dict(flat_columns(self.tables()[0]))), strict=False)

    def to_latex(self, path: str | PathLike[str] | None = None, *, table: str | None = None) -> str:
        """The main table, or the one whose title starts with `table`, for LaTeX's booktabs package."""
        from foldwise.report.exports import exported

        return exported(self, "latex", path, table)

    def to_markdown(self, path: str | PathLike[str] | None = None, *, table: str | None = None) -> str:
        """The same table in Markdown."""
        from foldwise.report.exports import exported

        return exported(self, "markdown", path, table)

    def to_csv(self, path: str | PathLike[str] | None = None, *, table: str | None = None) -> str:
        """The same table at full precision, with no name that a spreadsheet would run as a formula."""
        from foldwise.report.exports import exported

        return exported(self, "csv", path, table)

    def to_html(self, path: str | PathLike[str] | None = None) -> str:
        """A self-contained page, which is also written to `path` if one is given."""
        from foldwise.report.page import page_of

        return page_of(self, path)

    def plot(self, chart: str | None = None) -> "Figure":
        """The main chart, or the one named, as a Matplotlib figure."""
        from foldwise.report.figures import figure_of

        return figure_of(self, chart)

    def __repr__(self) -> str:
        from foldwise.report.terminal import text_of

        return text_of(self)

    def _repr_html_(self) -> str:
        from foldwise.report.notebook import notebook_view

        return notebook_view(self)
