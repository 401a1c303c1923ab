"""Short names for what a piece of work depends on."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np


def _parts(value: Any) -> Iterator[bytes]:
    if isinstance(value, np.ndarray):
        yield f"{value.dtype}{value.shape}".encode() + value.tobytes()
    elif is_dataclass(value):
        yield from _parts({field.name: getattr(value, field.name) for field in fields(value)})
    elif isinstance(value, Mapping | list | tuple):
        yield b"%d(" % len(value)
        for each in value.items() if isinstance(value, Mapping) else value:
            yield from _parts(each)
    else:
        yield f"{value!r},".encode()


def digest(*values: Any) -> str:
    """Of arrays, dataclasses, their collections, and anything whose repr says all about it."""
    return hashlib.sha256(b"".join(_parts(values))).hexdigest()[:20]


@cache
def engine_digest() -> str:
    """Differs between any two releases that could give different results."""
    package = Path(__file__).parents[1]
    files = [*package.glob("core/**/*.py"), *package.glob("resources/*.zip")]
    # Git may change line ends on Windows.
    return digest(sorted(hashlib.sha256(b"".join(f.read_bytes().split())).digest() for f in files))
