"""Errors on a folder of labelled clouds. Each is shuffled and has its classes wiped first."""

import argparse
import subprocess
import tempfile
from pathlib import Path

import laspy
import numpy as np

from ..core.cloud.classes import UNCLASSIFIED
from ..core.cloud.reading import CloudFile
from ..core.job import Classifying, process_cloud
from ..core.learning.model_file import SHIPPED_MODEL, load_model, save_model
from ..core.outputs import staged_outputs
from ..core.progress import Progress
from ..core.quality.assessment import assess
from ..core.survey.workspace import open_workspace
from . import peers

MEASURES = ["total", "type1", "type2", "gross", "dtm_rmse"]
SHIFT = 37.3, -81.9, 250.0  # metres
COVER_CELL = 4  # metres; a site's area is that of the cells that hold a point


def blind_copy(path: Path, copy: Path, truth: Path, turn: float, density: float | None) -> None:
    """Write the cloud in metres, as SMRF needs: without its classes, and with them."""
    las = laspy.read(path)
    xyz = np.column_stack(CloudFile(path).units.to_metres(*las.xyz.T))
    order = np.random.default_rng(0).permutation(len(xyz))
    if density:
        cells = np.unique(np.floor(xyz[:, 0] / COVER_CELL) + 1j * np.floor(xyz[:, 1] / COVER_CELL))
        order = order[: int(density * len(cells) * COVER_CELL**2)]
    if turn:
        centre = xyz[:, :2].mean(axis=0) @ [1, 1j]
        turned = centre + (xyz[:, :2] @ [1, 1j] - centre) * np.exp(1j * np.radians(turn))
        xyz = np.column_stack([turned.real, turned.imag, xyz[:, 2]]) + SHIFT

    header = laspy.LasHeader(point_format=7)
    header.scales, header.offsets = np.full(3, 0.001), np.floor(xyz.min(axis=0))
    blind = laspy.LasData(header, laspy.ScaleAwarePointRecord.zeros(len(order), header=header))
    blind.xyz = xyz[order]
    blind.classification[:] = UNCLASSIFIED
    for name in ("return_number", "number_of_returns", "red", "green", "blue"):
        if name in las.point_format.dimension_names:
            blind[name] = np.asarray(las[name])[order]
    blind.write(copy)
    blind.classification = np.asarray(las.classification)[order]
    blind.write(truth)


def errors(result: Path, truth: Path) -> list[float]:
    with open_workspace() as work:
        found = assess(CloudFile(result), CloudFile(truth), work, Progress())
    counts = found.confusion
    return [counts.total_error, counts.type1, counts.type2, found.gross, found.dtm_rmse]


def show(name: str, cells: list[str]) -> None:
    print(f"{name:32}" + "".join(f"{cell:>10}" for cell in cells), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="clouds with ground in class 2")
    parser.add_argument("--model", type=Path, help="a .bem file; by default the shipped one")
    parser.add_argument("--smrf", action="store_true", help="score PDAL's SMRF instead")
    parser.add_argument("--turn", type=float, default=0, help="degrees to turn, and then shift")
    parser.add_argument("--thin", type=float, help="points per square metre to keep, at most")
    parser.add_argument("--record", action="store_true", help="note the means in the model")
    arguments = parser.parse_args()
    if arguments.record and (arguments.smrf or arguments.turn or arguments.thin):
        parser.error("only a plain run of a model can be recorded")
    paths = sorted(arguments.folder.glob("*.[lL][aA][sSzZ]"))
    if not paths:
        parser.error(f"{arguments.folder} holds no LAS or LAZ file")

    show("site", MEASURES)
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        source, truth, result = (Path(folder) / f"{n}.las" for n in ("blind", "truth", "result"))
        for path in paths:
            blind_copy(path, source, truth, arguments.turn, arguments.thin)
            if arguments.smrf:
                subprocess.run(peers.smrf(source, result), check=True)
            else:
                classifying = Classifying(load_model(arguments.model), result)
                process_cloud(CloudFile(source), Progress(), classifying=classifying)
            rows.append(errors(result, truth))
            show(path.stem, [f"{value:.3f}" for value in rows[-1]])
    means = np.mean(rows, axis=0).round(3).tolist()
    show("mean", [f"{value:.3f}" for value in means])
    if arguments.record:
        model = load_model(arguments.model)
        model.notes.setdefault("errors", {})[arguments.folder.name] = dict(
            zip(MEASURES, means, strict=True)
        )
        with staged_outputs() as outputs:
            save_model(model, outputs.stage(arguments.model or SHIPPED_MODEL))


if __name__ == "__main__":
    main()
