"""The run folder. Every file appears whole or not at all; docs/run-folder.md gives the format."""

import io
import json
import logging
import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from foldwise.core.arrays import Label
from foldwise.core.errors import InputError, listed, quoted
from foldwise.core.inputs import frozen
from foldwise.core.predictions import Predictions
from foldwise.core.sentences import Sentences, as_sentences
from foldwise.core.version import VERSION
from foldwise.experiment.checksum import BLANK, manifest_checksum, sealed, verified
from foldwise.experiment.fits import Fits, merged
from foldwise.experiment.outputs import OUTPUTS

FORMAT = 1
_KIND = "foldwise run"
_MANIFEST = "run.json"
_PARTIAL = ".foldwise-partial-"
_LITTER = (".DS_Store", "Thumbs.db")
_STORED_NAME = re.compile(r"[a-z]+-[0-9a-f]{20}\.[a-z]+|[0-9a-f]{20}")
_UNREADABLE = (
    OSError,
    LookupError,
    TypeError,
    ValueError,
    pl.exceptions.PolarsError,
    pl.exceptions.PanicException,
)


class _DamagedManifest(InputError):
    pass


class RunFolder:
    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path)
        self.title = quoted(str(path))

    def claim(self) -> None:
        """Make this a run folder, unless it holds anything else."""
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.title} is a file; the run needs a folder.")
        if (self.path / _MANIFEST).exists():
            try:
                self._manifest()
            except _DamagedManifest:
                if not self._holds_fits():
                    raise
                self.write_manifest({"finished": False})
        else:
            try:
                self.path.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise InputError(f"Cannot make the folder {self.title}: {error.strerror}.") from None
            others = sorted(
                p.name for p in self.path.iterdir() if not p.name.startswith((_PARTIAL, *_LITTER))
            )
            if others:
                raise InputError(
                    f"The folder {self.title} holds other files ({listed(others, 3)}). Choose a new or empty one."
                )
            self.write_manifest({"finished": False})
        (self.path / "fits").mkdir(exist_ok=True)

    def _holds_fits(self) -> bool:
        return any(
            _STORED_NAME.fullmatch(path.name.partition(".")[0]) for path in self.path.glob("fits/*.parquet")
        )

    def write(self, name: str, content: bytes) -> None:
        partial = self.path / f"{_PARTIAL}{uuid.uuid4().hex}"
        try:
            with partial.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(self.path / name)
        except OSError as error:
            raise OSError(
                f"Cannot write to {self.title}: {error.strerror}. The finished fits are kept, so the same command resumes."
            ) from error
        finally:
            partial.unlink(missing_ok=True)

    def write_manifest(self, contents: dict[str, Any]) -> None:
        manifest = {"kind": _KIND, "format": FORMAT, "foldwise": VERSION} | contents
        manifest["sha256"] = manifest_checksum(manifest)
        text = json.dumps(manifest, indent=1, ensure_ascii=False, allow_nan=False)
        self.write(_MANIFEST, text.encode())

    def record_command(self, command: str) -> None:
        """The command line that made the finished run."""
        with self.finished() as manifest:
            # A file's name may hold bytes that are not text.
            recorded = manifest | {"command": command.encode(errors="replace").decode()}
        self.write_manifest(recorded)

    def command(self) -> str | None:
        """None for a run that was made in Python."""
        with self.finished() as manifest:
            return manifest.get("command")

    def _manifest(self) -> dict[str, Any]:
        try:
            manifest = json.loads((self.path / _MANIFEST).read_text(encoding="utf-8"))
        except (FileNotFoundError, NotADirectoryError):
            inside = sorted(str(path.parent) for path in self.path.glob(f"*/{_MANIFEST}"))
            advice = (
                f"It holds {listed(inside, 3)}; name one of them."
                if inside
                else "Make one with select --out."
            )
            raise InputError(f"{self.title} is not a run folder. {advice}") from None
        except ValueError:
            manifest = None
        if (
            not isinstance(manifest, dict)
            or manifest.get("kind") != _KIND
            or type(manifest.get("format")) is not int
        ):
            raise _DamagedManifest(f"The {_MANIFEST} in {self.title} is damaged, or is another program's.")
        if manifest["format"] > FORMAT:
            raise InputError(
                f"The run in {self.title} has format {manifest['format']}; this foldwise reads up to {FORMAT}. Upgrade it."
            )
        if manifest.get("sha256") not in (None, manifest_checksum(manifest)):  # The first release wrote none.
            raise _DamagedManifest(f"The {_MANIFEST} in {self.title} is damaged. Run the same select again.")
        return manifest

    @contextmanager
    def finished(self) -> Iterator[dict[str, Any]]:
        """The manifest of a finished run. Trouble in reading the run becomes one clear error."""
        manifest = self._manifest()
        if not manifest.get("finished"):
            raise InputError(
                f"The run in {self.title} is not finished. Run the same select again to resume it."
            )
        try:
            yield manifest
        except InputError:
            raise
        except _UNREADABLE as error:
            raise InputError(
                f"The run in {self.title} is damaged ({type(error).__name__}: {error}). Run the same select again."
            ) from error

    def file(self, name: str) -> Path:
        """A file that the manifest names, which cannot lie outside the folder."""
        if not _STORED_NAME.fullmatch(name):
            raise ValueError(f"{quoted(name)} is not a stored file's name")
        return self.path / name

    def write_table(self, name: str, columns: dict[str, Any], details: Any = None) -> None:
        buffer = io.BytesIO()
        pl.DataFrame(columns).write_parquet(
            buffer,
            metadata={"foldwise": json.dumps({"format": FORMAT, "choices": details}), "checksum": BLANK},
        )
        self.write(name, sealed(buffer.getvalue()))

    def read_table(self, name: str) -> pl.DataFrame:
        return pl.read_parquet(verified(self.file(name).read_bytes(), required=False))

    def write_fits(self, key: str, fits: Fits, whole: bool = False) -> None:
        """A part is named after its first split. The whole replaces the parts."""
        arrays = {name: getattr(fits.predictions, name) for name in ("truth", *OUTPUTS)}
        arrays = {name: a.to_lists() if isinstance(a, Sentences) else a for name, a in arrays.items()}
        columns = {"split": fits.split, "row": fits.row} | {n: a for n, a in arrays.items() if a is not None}
        stem = key if whole else f"{key}.{fits.split[0]}"
        self.write_table(f"fits/{stem}.parquet", columns, fits.choices)
        if whole:
            for part in self.path.glob(f"fits/{key}.*.parquet"):
                part.unlink(missing_ok=True)

    def read_fits(self, key: str, classes: tuple[Label, ...], positive: int | None) -> Fits:
        content = (self.path / "fits" / f"{self.file(key).name}.parquet").read_bytes()
        return _read_fits(verified(content, required=False), classes, positive)

    def salvage(self, key: str, classes: tuple[Label, ...], positive: int | None) -> Fits | None:
        """Whatever is stored under this key. A file that cannot be read is fitted again."""
        parts: list[Fits] = []
        done: set[int] = set()
        for path in sorted(self.path.glob(f"fits/{key}.*parquet"), key=lambda path: len(path.name)):
            try:
                part = _read_fits(verified(path.read_bytes(), required=True), classes, positive)
            except _UNREADABLE:
                continue
            if done.isdisjoint(part.splits):
                parts.append(part)
                done.update(part.splits)
        return merged(parts) if parts else None

    def finish(self, contents: dict[str, Any]) -> None:
        """Make this the folder's run. An earlier one that had another model goes to a folder of its own."""
        model = contents["model"].get("file")
        with suppress(ValueError, KeyError):  # There is no finished run, or it has no model.
            earlier = self._manifest()
            if earlier["model"]["file"] != model:
                self._copy_run(earlier)
        self.write_manifest({"finished": True, **contents})
        for path in self.path.iterdir():
            is_replaced = _STORED_NAME.fullmatch(path.name) and path.name not in (model, contents["groups"])
            if is_replaced and path.name.startswith("model-"):
                archive = self._archive(path.name)
                path.replace(archive.path / path.name)
                logging.getLogger("foldwise").warning("The earlier model is kept in %r.", str(archive.path))
            elif (is_replaced and path.name.startswith("groups-")) or path.name.startswith(_PARTIAL):
                path.unlink(missing_ok=True)

    def _archive(self, model: str) -> "RunFolder":
        archive = RunFolder(self.path / "earlier" / self.file(model).stem.removeprefix("model-"))
        (archive.path / "fits").mkdir(parents=True, exist_ok=True)
        return archive

    def _copy_run(self, manifest: dict[str, Any]) -> None:
        """All but the model, which stays until the new manifest is written."""
        archive = self._archive(manifest["model"]["file"])
        keys = [entry["fits"] for entry in manifest["learners"].values() if "fits" in entry]
        names = [f"fits/{self.file(key).name}.parquet" for key in keys]
        if manifest["groups"]:
            names.append(self.file(manifest["groups"]).name)
        for name in [*names, _MANIFEST]:
            if (self.path / name).exists():
                archive.write(name, (self.path / name).read_bytes())


def _read_fits(content: bytes, classes: tuple[Label, ...], positive: int | None) -> Fits:
    table = pl.read_parquet(io.BytesIO(content))
    choices = json.loads(pl.read_parquet_metadata(io.BytesIO(content))["foldwise"])["choices"]
    arrays: dict[str, Any] = {
        column.name: as_sentences(column, "the stored tags")
        if column.dtype == pl.List
        else frozen(column.to_numpy())
        for column in table
    }
    split = arrays.pop("split").astype(np.intp)
    row = arrays.pop("row").astype(np.intp)
    predictions = Predictions(classes=classes, positive=positive, **arrays)
    return Fits(split, row, predictions, {int(split): choice for split, choice in choices.items()})
