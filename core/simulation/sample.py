"""A simulated survey as files, set down on the map."""

from pathlib import Path

import laspy
import numpy as np
from pyproj import CRS

from ..cloud.classes import UNCLASSIFIED
from ..cloud.own_thread import on_own_thread
from ..progress import Progress
from ..terrain.raster import RasterGrid
from .cloud import LabelledCloud
from .scene import Scene, simulate

EPSG = 32632  # UTM zone 32 north
ORIGIN = np.array([500_000.0, 5_200_000.0, 400.0])


def sample_scene(seed: int, size: float, density: float, progress: Progress) -> Scene:
    return simulate(seed, size, density, landscape="village", gaps=False, progress=progress)


@on_own_thread
def write_cloud(cloud: LabelledCloud, path: Path, *, labelled: bool) -> None:
    header = laspy.LasHeader(point_format=7, version="1.4")
    header.scales, header.offsets = np.full(3, 0.001), ORIGIN
    header.generating_software = "Bare Earth simulation"
    header.add_crs(CRS.from_epsg(EPSG))
    las = laspy.LasData(header, laspy.ScaleAwarePointRecord.zeros(len(cloud), header=header))
    las.xyz = cloud.xyz + ORIGIN
    las.return_number, las.number_of_returns = cloud.returns.T
    las.red, las.green, las.blue = cloud.colour.T.astype(np.uint16) * 257
    las.classification = cloud.label if labelled else np.full(len(cloud), UNCLASSIFIED, np.uint8)
    las.write(path)


@on_own_thread
def true_terrain(scene: Scene) -> tuple[RasterGrid, np.ndarray]:
    """A cell for each node of the simulation, in rows from north to south."""
    land = scene.land
    west, north = ORIGIN[0] - land.step / 2, ORIGIN[1] + (land.side - 0.5) * land.step
    transform = west, land.step, 0.0, north, 0.0, -land.step
    grid = RasterGrid(land.side, land.side, transform, CRS.from_epsg(EPSG).to_wkt(), "metre")
    return grid, land.square(land.ground)[::-1] + ORIGIN[2]
