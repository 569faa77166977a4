"""Files that foldwise writes for people, and the check that they can be written."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from foldwise.core.errors import InputError


def check_writable(path: str | PathLike[str]) -> None:
    path = Path(path)
    try:
        if path.is_dir():
            raise InputError(f"Cannot write {str(path)!r}: it is a folder. Name a file.")
        if not path.parent.is_dir():
            raise InputError(f"Cannot write {str(path)!r}: there is no folder {str(path.parent)!r}.")
        if not path.exists():
            tempfile.TemporaryFile(dir=path.parent).close()
        elif not os.access(path, os.W_OK):
            raise InputError(f"Cannot write {str(path)!r}: it is read-only.")
    except OSError as error:
        raise InputError(f"Cannot write {str(path)!r}: {error.strerror}.") from None


@contextmanager
def replacing(path: str | PathLike[str]) -> Iterator[Path]:
    """Where to write a file, so that an earlier one is replaced only by a whole new one."""
    check_writable(path)
    target = Path(path).resolve()
    if Path(path).exists() and not target.is_file():  # A pipe or a device.
        yield Path(path)
        return
    try:
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".foldwise-") as folder:
            draft = Path(folder, Path(path).name)
            yield draft
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {str(path)!r}: {error.strerror}.") from None


def written(text: str, path: str | PathLike[str] | None) -> str:
    """The text, which is also saved if there is a path."""
    if path is not None:
        with replacing(path) as draft:
            draft.write_text(text, encoding="utf-8", newline="\n")
    return text


def check_picture_path(path: str | PathLike[str]) -> None:
    if Path(path).suffix.lower() not in (".svg", ".pdf", ".png"):
        raise InputError(
            f"Cannot tell what kind of picture {str(path)!r} is. End its name in .svg, .pdf or .png."
        )
    check_writable(path)
