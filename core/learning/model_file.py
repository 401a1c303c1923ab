"""The .bem file: a zip of a JSON manifest and plain arrays. Loading one runs no code from it.

The manifest mirrors the model's dataclasses, with a file name in place of each array. So a
renamed field or class is a new format version.
"""

import json
import lzma
import math
import struct
import zipfile
import zlib
from dataclasses import fields, is_dataclass
from pathlib import Path
from tokenize import TokenError
from types import UnionType
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

import numpy as np

from ..errors import BareEarthError
from ..features.cell_table import CELL_TABLE_WIDTH
from ..features.cells import CELL_FEATURES
from ..features.surface_points import POINT_FEATURES
from . import architecture
from .model import Model, PaperModel, StagedModel

Part = TypeVar("Part")

SHIPPED_MODEL = Path(__file__).parents[2] / "resources" / "ground.bem"
FORMAT_VERSION = 1
LARGEST_MODEL = 200_000_000  # bytes, unpacked
UNREADABLE = (
    *(OSError, EOFError, zipfile.BadZipFile, zlib.error, RuntimeError, MemoryError),
    *(KeyError, TypeError, ValueError, AttributeError, OverflowError),
    *(SyntaxError, TokenError, IndexError, struct.error, lzma.LZMAError),
)


def _stored(value: Any, name: str, arrays: dict[str, np.ndarray]) -> Any:
    """As JSON. Each array is put in `arrays` under a name that follows its place."""
    if isinstance(value, np.ndarray):
        arrays[f"{name}.npy"] = value.astype(np.float16) if "/network/" in name else value
        return f"{name}.npy"
    if is_dataclass(value):
        parts = {field.name: getattr(value, field.name) for field in fields(value)}
        return {"kind": type(value).__name__, **_stored(parts, name, arrays)}
    if isinstance(value, dict):
        return {key: _stored(each, f"{name}/{key}", arrays) for key, each in value.items()}
    if isinstance(value, tuple):
        return [_stored(each, f"{name}/{index}", arrays) for index, each in enumerate(value)]
    return value


def save_model(model: Model, path: Path) -> None:
    names = POINT_FEATURES if isinstance(model, StagedModel) else model.features.names
    save_part(model, path, format_version=FORMAT_VERSION, features=names)


def save_part(part: Any, path: Path, **heading: Any) -> None:
    """Any dataclass of arrays. The plugin keeps its other learned parts in the same layout."""
    arrays: dict[str, np.ndarray] = {}
    manifest = {**heading, "model": _stored(part, "model", arrays)}
    # Opened by name, an entry gets a fixed date, so the same model gives the same bytes.
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        with archive.open("manifest.json", "w") as file:
            file.write(json.dumps(manifest, indent=1).encode())
        for name, array in arrays.items():
            with archive.open(name, "w") as file:
                np.lib.format.write_array(file, array, allow_pickle=False)


def _restored(stored: Any, kind: Any, archive: zipfile.ZipFile) -> Any:
    """A value of the type `kind`. The file chooses only among the types that `kind` allows."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is UnionType:
        return _restored(stored, {k.__name__: k for k in arguments}[stored["kind"]], archive)
    if origin is tuple:
        return tuple(_restored(each, arguments[0], archive) for each in stored)
    if origin is dict:
        return {key: _restored(each, arguments[1], archive) for key, each in stored.items()}
    if isinstance(kind, type) and is_dataclass(kind):
        hints = get_type_hints(kind)
        names = [field.name for field in fields(kind)]
        return kind(*(_restored(stored[name], hints[name], archive) for name in names))
    if kind is np.ndarray:
        with archive.open(stored) as file:
            array = np.lib.format.read_array(file, allow_pickle=False)
        if array.dtype.kind not in "fiu" or not array.dtype.isnative or not array.ndim:
            raise ValueError(f"{stored} is not an array of numbers")
        if not np.isfinite(array).all():
            raise ValueError(f"{stored} is not finite")
        return array.astype(np.float32) if array.dtype == np.float16 else array
    if kind is float and math.isfinite(stored):
        return float(stored)
    if kind is Any or (
        stored in arguments if origin is Literal else type(stored) is kind is not float
    ):
        return stored
    raise ValueError(f"{stored!r:.40} is out of place")


def load_part(path: Path, kind: type[Part]) -> Part:
    """Of the plugin's own files only: nothing here is checked."""
    with zipfile.ZipFile(path) as archive:
        return _restored(json.loads(archive.read("manifest.json"))["model"], kind, archive)


class _NetworkCheck:
    """A backend of the network whose grids are just their numbers of channels."""

    def __init__(self, weights: dict[str, np.ndarray]) -> None:
        self.weights = weights

    def conv(self, name: str, x: int, width: int, size: int, **_: Any) -> int:
        for part, shape in (("weight", (width, x, size, size)), ("bias", (width,))):
            array = self.weights[f"{name}.{part}"]
            if (array.shape, array.dtype) != (shape, np.float32):
                raise ValueError(f"its layer {name} is malformed")
        return width

    def double(self, x: int) -> int:
        return x

    def sweep(self, x: int) -> int:
        return x // 2


def _is_sound(model: Model) -> bool:
    """The kernels trust the shapes of their arrays, so each one is checked here."""
    if isinstance(model, PaperModel):
        return 0 < model.threshold < 1 and model.classifier.fits(len(model.features.names))
    architecture.forward(_NetworkCheck(model.network), CELL_FEATURES)
    return (
        0 < model.first_threshold < 1
        and all(trees.fits(len(POINT_FEATURES)) for trees in (model.screen, model.refine))
        and all(
            0 < lesson.threshold < 1
            and lesson.cells.fits(CELL_TABLE_WIDTH)
            and lesson.points.fits(len(POINT_FEATURES) + 1)
            for lesson in model.lessons
        )
    )


def load_model(path: Path | None = None) -> Model:
    """The model in a file, or else the shipped one."""
    path = path or SHIPPED_MODEL
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > LARGEST_MODEL:
                raise ValueError(f"it unpacks to over {LARGEST_MODEL // 10**6} MB")
            manifest = json.loads(archive.read("manifest.json"))
            if manifest["format_version"] > FORMAT_VERSION:
                raise BareEarthError(
                    f"The model {path} comes from a newer Bare Earth. Update the plugin to use it."
                )
            model = _restored(manifest["model"], Model, archive)
            if not _is_sound(model):
                raise ValueError("its arrays do not fit together")
            return model
    except UNREADABLE as error:
        raise BareEarthError(
            f"{path} cannot be read as a Bare Earth model ({error}). "
            "Choose an undamaged .bem file, or none to use the shipped model."
        ) from error
