"""A fit that went wrong is a result too, so that the other fits can go on."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Failure:
    """Takes the place of a result; `error` is the exception's type and first lines."""

    error: str

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        return cls(f"{type(error).__name__}: {' '.join(str(error).split())[:300]}")
