"""A ground model, and the .bem file that holds it: a zip of JSON and plain arrays."""

import json
import zipfile
import zlib
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import BareEarthError
from ..features.cells import CELL_FEATURES
from ..features.ground_surface import POINT_FEATURES
from . import architecture
from .trees import Trees

SHIPPED_MODEL = Path(__file__).parents[2] / "resources" / "ground.bem"
FORMAT_VERSION = 1
LEARNER = "network and boosted trees"
LARGEST_MODEL = 200_000_000  # bytes, unpacked

# A point whose logit lies outside this range after the first few trees needs no more of them.
IN_DOUBT = (-4.0, 3.0)


def in_doubt(margins: np.ndarray) -> np.ndarray:
    return (margins > IN_DOUBT[0]) & (margins < IN_DOUBT[1])


@dataclass(frozen=True)
class Model:
    network: dict[str, np.ndarray]
    screen: Trees  # judges every point near the ground
    refine: Trees  # adds its verdict on those still in doubt
    threshold: float  # the probability from which a point is ground
    notes: dict[str, Any]  # what it was trained on, and its measured errors

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        """That each row of POINT_FEATURES is ground."""
        margins = self.screen.margins(features)
        doubted = np.flatnonzero(in_doubt(margins))
        margins[doubted] += self.refine.margins(features[doubted])
        return 0.5 + 0.5 * np.tanh(margins / 2)


def save_model(model: Model, path: Path) -> None:
    manifest = {
        "format_version": FORMAT_VERSION,
        "learner": LEARNER,
        "features": POINT_FEATURES,
        "threshold": model.threshold,
        "notes": model.notes,
    }
    arrays = {
        f"network/{name}": weight.astype(np.float16) for name, weight in model.network.items()
    }
    for stage, trees in (("screen", model.screen), ("refine", model.refine)):
        arrays |= {f"{stage}/{name}": array for name, array in asdict(trees).items()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        with archive.open("manifest.json", "w") as file:
            file.write(json.dumps(manifest, indent=1).encode())
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w") as file:
                np.lib.format.write_array(file, array, allow_pickle=False)


class _Reader:
    """Reads the arrays of a model. The kernels trust their shapes, so each one is checked."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self.network: dict[str, np.ndarray] = {}

    def array(self, name: str) -> np.ndarray:
        with self.archive.open(f"{name}.npy") as file:
            array = np.lib.format.read_array(file, allow_pickle=False)
        if not np.isfinite(array).all():
            raise ValueError(f"{name} is not finite")
        return array

    def trees(self, stage: str) -> Trees:
        feature, threshold, leaf = (self.array(f"{stage}/{each.name}") for each in fields(Trees))
        _, leaves = leaf.shape
        is_complete = feature.shape == threshold.shape == leaf.shape and leaves.bit_count() == 1
        if not is_complete or feature.dtype != np.uint8 or (feature >= len(POINT_FEATURES)).any():
            raise ValueError(f"its {stage} trees are malformed")
        return Trees(feature, threshold.astype(np.float32), leaf.astype(np.float32))

    # As a backend of the network, whose grids are just their numbers of channels.
    def conv(self, name: str, x: int, width: int, size: int, **_: Any) -> int:
        for part, shape in (("weight", (width, x, size, size)), ("bias", (width,))):
            array = self.array(f"network/{name}.{part}").reshape(shape)
            self.network[f"{name}.{part}"] = array.astype(np.float32)
        return width

    def double(self, x: int) -> int:
        return x

    def sweep(self, x: int) -> int:
        return x // 2


def load_model(path: Path | None = None) -> Model:
    """The model in a file, or else the shipped one. Loading runs no code from the file."""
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
            if (manifest["learner"], *manifest["features"]) != (LEARNER, *POINT_FEATURES):
                raise ValueError("its learner or features are unknown")
            reader = _Reader(archive)
            architecture.forward(reader, CELL_FEATURES)
            stages = reader.trees("screen"), reader.trees("refine")
            return Model(reader.network, *stages, float(manifest["threshold"]), manifest["notes"])
    except (OSError, zipfile.BadZipFile, zlib.error, KeyError, TypeError, ValueError) as error:
        raise BareEarthError(
            f"{path} cannot be read as a Bare Earth model ({error}). "
            "Choose an undamaged .bem file, or none to use the shipped model."
        ) from error
