"""Small files and sinks for the tests."""

import tempfile
from contextlib import nullcontext
from pathlib import Path

import laspy
import numpy as np
from pyproj import CRS

from bareearth.core.cloud.reading import CloudFile
from bareearth.core.cloud.units import Assumed
from bareearth.core.formats.opening import open_cloud
from bareearth.core.job import Classifying, Gridding, process_cloud
from bareearth.core.learning.model_file import load_model
from bareearth.core.progress import Progress
from bareearth.core.survey.resources import Resources
from bareearth.core.terrain.settings import Layer, TerrainSettings

ORIGIN = np.array([512_000.0, 5_400_960.0, 200.0])
SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"


def make_las(xyz, *, crs="EPSG:32632", origin=ORIGIN, scales=0.001, point_format=6, **fields):
    header = laspy.LasHeader(point_format=point_format)
    header.scales, header.offsets = np.full(3, 1.0) * scales, np.array(origin, float)
    if crs:
        header.add_crs(CRS(crs))
    las = laspy.LasData(header, laspy.ScaleAwarePointRecord.zeros(len(xyz), header=header))
    if len(xyz):
        las.xyz = xyz + origin
    for name, values in fields.items():
        las[name] = np.broadcast_to(values, len(xyz))
    return las


def write_las(path, xyz, **options):
    make_las(xyz, **options).write(path)
    return path


class Raster:
    """A sink and a source in memory."""

    name = "the test raster"

    def __init__(self, grid=None, heights=None):
        self.grid, self.heights = grid, heights

    def create(self, grid):
        self.grid, self.heights = grid, np.full((grid.rows, grid.columns), np.nan)
        return nullcontext(self)

    def write(self, piece, heights):
        self.heights[piece] = heights

    def holds(self, piece):
        return np.isfinite(self.heights[piece]).any()

    def read(self, piece):
        return self.heights[piece].copy()

    def centres(self, origin=ORIGIN):
        x, y = self.grid.to_map(*np.meshgrid(range(self.grid.columns), range(self.grid.rows)))
        return x - origin[0], y - origin[1]


def classify(source, *, model=None, afresh=False, threads=0, ending=".laz"):
    output = source.with_name(f"{source.stem}-classified{ending}")
    classifying = Classifying(load_model(model), output, afresh)
    process_cloud(
        CloudFile(source), Progress(), classifying=classifying, resources=Resources(threads=threads)
    )
    return output


def classes_in(path):
    return np.array(laspy.read(path).classification)


def dtm_of(source, resolution=1.0, layer=Layer.DTM, **settings):
    raster = Raster()
    gridding = Gridding({layer: raster.create}, TerrainSettings(resolution, **settings))
    process_cloud(CloudFile(source), Progress(), gridding=gridding)
    return raster


def converted(path):
    """A file of another format, as the LAS that the engine makes of it."""
    with tempfile.TemporaryDirectory() as folder:
        open_cloud(path, Assumed(), lambda: Path(folder), Progress())
        return laspy.read(Path(folder) / "converted.las")


def assert_only_classes_differ(source, output, backend=None):
    before, after = laspy.read(source, laz_backend=backend), laspy.read(output)
    before.classification = np.array(after.classification)
    assert after.points.array.tobytes() == before.points.array.tobytes()
    np.testing.assert_array_equal(
        [after.header.scales, after.header.offsets], [before.header.scales, before.header.offsets]
    )

    def records(las):
        every = [*las.vlrs, *(las.evlrs or ())]
        return [
            (each.user_id, each.record_id, each.record_data_bytes())
            for each in every
            if each.user_id not in ("copc", "laszip encoded")
        ]

    assert records(after) == records(before)
