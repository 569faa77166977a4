"""foldwise rank"""

from pathlib import Path
from typing import Any

import foldwise
from foldwise.cli import options
from foldwise.cli.options import names, option
from foldwise.cli.output import Output, show, tell
from foldwise.core.errors import InputError
from foldwise.report.destination import check_picture_path, check_writable, replacing, written

# Each difference is read some dozens of times, so loading Numba pays sooner here than elsewhere.
_INTERPRETED_ELEMENTS = 12_000
_PRINTED = Path("-")
_POSTHOC = (
    "wilcoxon (default), nemenyi, bonferroni_dunn, rank_z, sign, permutation, paired_t or bayesian. "
    "For the folds of one data set: fold_t (default), corrected_t, 5x2cv_t, 5x2cv_t_zhou, 5x2cv_f or bayesian."
)

OPTIONS = {
    "Input": [
        options.FILE,
        option("--better higher|lower", "Which scores are better."),
        option("--dataset COL", "Names the data sets."),
        option("--models A,B", "The models to rank; all by default.", read=names),
        option("--model-column COL", "Names the models, in a long table."),
        option("--value COL", "Holds the scores, in a long table."),
        option("--run COL", "Names repeated runs."),
        option("--fold COL", "Names the folds."),
        options.WHERE,
        option(
            "--missing drop|last",
            "Leave out a data set on which a model has no score (the default), or rank that model last.",
        ),
        options.ENCODING,
    ],
    "Tests": [
        option("--posthoc --test NAME", _POSTHOC),
        option("--control A", "Compare each model with this one only."),
        option("--rope X", "Bayesian test: smaller differences do not matter.", read=float),
        option("--test-share X", "Test rows over training rows, if not k-fold.", read=float),
        option("--textbook", "Friedman's test without the correction for ties."),
        options.CONFIDENCE,
        options.SEED,
    ],
    "Output": [
        option("--diagram FILE.svg|pdf|png", "Draw the critical-difference diagram.", read=Path),
        option(
            "--latex FILE",
            "Write the table of ranks for LaTeX; - prints it in place of the result.",
            read=Path,
        ),
        option("--markdown FILE", "The same, in Markdown.", read=Path),
        option("--methods FILE", "The same, for a methods paragraph; a .tex file is escaped.", read=Path),
        option("--table NAME", "For --latex and --markdown: Pairs or Scores in place of the ranks."),
        *options.OUTPUT,
    ],
}


def run(
    output: Output, data: str, diagram: Path | None = None, table: str | None = None, **typed: Any
) -> None:
    """Rank algorithms over many data sets, and test which differ."""
    from foldwise.core.jit import interpret_small_work

    paths = {form: typed.pop(form) for form in ("latex", "markdown", "methods") if form in typed}
    _check_destinations(data, [*paths.values(), diagram, output.report], output.as_json)
    if diagram:
        check_picture_path(diagram)
    interpret_small_work(_INTERPRETED_ELEMENTS)
    result = foldwise.rank(data, **typed)
    texts = [(path, _text(result, form, path, table)) for form, path in paths.items()]
    if printed := [text for path, text in texts if path == _PRINTED]:
        show("\n".join(printed).rstrip())
        output.write_report(result)
    else:
        output.emit(result)
    for path, text in texts:
        if path != _PRINTED:
            written(text, path)
            tell(f"Wrote {path}")
    if diagram:
        with replacing(diagram) as draft:
            result.plot().savefig(draft)
        tell(f"Wrote {diagram}")


def _text(result: "foldwise.Ranking", form: str, path: Path, table: str | None) -> str:
    if form == "methods":
        return result.methods(latex=path.suffix.lower() == ".tex")
    return result.to_latex(table=table) if form == "latex" else result.to_markdown(table=table)


def _check_destinations(file: str, paths: list[Path | None], as_json: bool) -> None:
    if as_json and _PRINTED in paths:
        raise InputError(
            "--json and - both ask for standard output. Name a file for the table or the paragraph."
        )
    taken = {Path(file).resolve()}
    for path in paths:
        if path is not None and path != _PRINTED:
            check_writable(path)
            if path.resolve() in taken:
                raise InputError(f"{str(path)!r} is the input or another output, and would be overwritten.")
            taken.add(path.resolve())
