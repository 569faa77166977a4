"""foldwise rank"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from typer import Option

from foldwise.cli import options
from foldwise.core.errors import InputError

# Each difference is read some dozens of times, so loading Numba pays sooner here than elsewhere.
_INTERPRETED_ELEMENTS = 12_000


def _column(flag: str, meaning: str) -> object:
    return Option(flag, metavar="COL", help=meaning)


def _text_file(flag: str, content: str) -> object:
    return Option(flag, metavar="FILE", help=f"Write {content}; - prints it in place of the result.")


def command(
    file: options.File,
    better: Annotated[
        str | None, Option("--better", metavar="higher|lower", help="Which scores are better.")
    ] = None,
    dataset: Annotated[str | None, _column("--dataset", "Names the data sets.")] = None,
    models: Annotated[
        str | None, Option("--models", metavar="A,B", help="The models to rank; default: all.")
    ] = None,
    model_column: Annotated[
        str | None, _column("--model-column", "Names the models, in a long table.")
    ] = None,
    value: Annotated[str | None, _column("--value", "Holds the scores, in a long table.")] = None,
    run: Annotated[str | None, _column("--run", "Names repeated runs.")] = None,
    fold: Annotated[str | None, _column("--fold", "Names the folds.")] = None,
    posthoc: Annotated[
        str | None,
        Option(
            "--posthoc",
            "--test",
            metavar="NAME",
            help="wilcoxon (default), nemenyi, bonferroni_dunn, rank_z, sign, permutation, paired_t or bayesian. "
            "For the folds of one data set: fold_t (default), corrected_t, 5x2cv_t, 5x2cv_t_zhou, 5x2cv_f or bayesian.",
        ),
    ] = None,
    control: Annotated[
        str | None, Option("--control", metavar="A", help="Compare each model with this one only.")
    ] = None,
    rope: Annotated[
        float, Option("--rope", metavar="X", help="Bayesian test: smaller differences do not matter.")
    ] = 0.0,
    test_share: Annotated[
        float | None, Option("--test-share", metavar="X", help="Test rows over training rows, if not k-fold.")
    ] = None,
    textbook: Annotated[
        bool, Option("--textbook", help="Friedman's test without the correction for ties.")
    ] = False,
    diagram: Annotated[
        Path | None,
        Option("--diagram", metavar="FILE.svg|pdf|png", help="Draw the critical-difference diagram."),
    ] = None,
    latex: Annotated[Path | None, _text_file("--latex", "the table of ranks for LaTeX")] = None,
    markdown: Annotated[Path | None, _text_file("--markdown", "the table of ranks in Markdown")] = None,
    methods: Annotated[Path | None, _text_file("--methods", "a methods paragraph with references")] = None,
    as_json: options.Json = False,
    report: options.Report = None,
    confidence: options.Confidence = 0.95,
    seed: options.Seed = 0,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Rank algorithms over many data sets, and test which differ."""
    from foldwise.cli.output import emit, session, show
    from foldwise.core.jit import interpret_small_work
    from foldwise.report.destination import check_picture_path, written
    from foldwise.studies.rank import rank

    _check_destinations(file, [path for path in (latex, markdown, methods, diagram, report) if path], as_json)
    if diagram:
        check_picture_path(diagram)
    with session(report):
        interpret_small_work(_INTERPRETED_ELEMENTS)
        result = rank(
            file,
            better,  # type: ignore[arg-type]
            dataset=dataset,
            models=options.names_in(models),
            model_column=model_column,
            value=value,
            run=run,
            fold=fold,
            posthoc=posthoc,
            control=control,
            rope=rope,
            test_share=test_share,
            textbook=textbook,
            encoding=encoding,
            confidence=confidence,
            seed=seed,
        )
    texts: list[tuple[Path | None, Callable[[], str]]] = [
        (latex, result.to_latex),
        (markdown, result.to_markdown),
        (methods, result.methods),
    ]
    printed = [text() for path, text in texts if str(path) == "-"]
    if not printed:
        emit(result, as_json, report)
    else:
        show("\n".join(printed).rstrip())
        if report:
            result.to_html(report)
    for path, text in texts:
        if path and str(path) != "-":
            written(text(), path)
            print(f"Wrote {path}", file=sys.stderr)
    if diagram:
        result.plot().savefig(diagram)
        print(f"Wrote {diagram}", file=sys.stderr)


def _check_destinations(file: str, paths: list[Path], as_json: bool) -> None:
    from foldwise.report.destination import check_writable

    if as_json and Path("-") in paths:
        raise InputError(
            "--json and - both ask for standard output. Name a file for the table or the paragraph."
        )
    taken = {Path(file).resolve()}
    for path in paths:
        if str(path) != "-":
            check_writable(path)
            if path.resolve() in taken:
                raise InputError(f"{str(path)!r} is the input or another output, and would be overwritten.")
            taken.add(path.resolve())
