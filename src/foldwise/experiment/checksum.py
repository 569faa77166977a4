"""SHA-256 checksums. A table carries its own, of its bytes, so that damage shows before anything parses it."""

import hashlib
import json
import re
from typing import Any

_LABEL = b"foldwise-sha256:"
# Goes anywhere in a file's text, for `sealed` to fill in.
BLANK = _LABEL.decode() + "0" * 64
_SEAL = re.compile(_LABEL + rb"[0-9a-f]{64}")


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def manifest_checksum(manifest: dict[str, Any]) -> str:
    """Of the values and not the text, whose line ends Git may change."""
    values = {name: value for name, value in manifest.items() if name != "sha256"}
    return checksum(json.dumps(values).encode())


def sealed(content: bytes) -> bytes:
    before, _, after = content.rpartition(BLANK.encode())
    return before + _LABEL + checksum(content).encode() + after


def verified(content: bytes, required: bool) -> bytes:
    """Raises ValueError if the content has changed, or if it has no checksum and one is required."""
    seal = _SEAL.match(content, max(content.rfind(_LABEL), 0))
    if seal is None and not required:
        return content
    if seal is None or sealed(content[: seal.start()] + BLANK.encode() + content[seal.end() :]) != content:
        raise ValueError("a checksum does not match")
    return content
