"""foldwise predict"""

from pathlib import Path
from typing import Any

import foldwise
from foldwise.cli import options
from foldwise.cli.options import option
from foldwise.cli.output import Output, show_bytes

OPTIONS = {
    "Options": [
        options.RUN_FOLDER,
        options.FILE,
        option(
            "--keep COL", "Copy this column, such as an id, to the output; repeat for more.", repeats=True
        ),
        option("--trust TYPE", "Let the model hold this type from outside scikit-learn.", repeats=True),
        options.ENCODING,
    ],
}


def run(_output: Output, run: Path, data: str, **typed: Any) -> None:
    """Apply a run's winner to new rows; writes CSV.

    DIR is a folder made by select --out.
    """
    from foldwise.report.exports import csv_of_frame

    frame = foldwise.predict(run, data, **typed, as_frame=True)
    show_bytes(csv_of_frame(frame).encode())
