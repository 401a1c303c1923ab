"""A picture of the main job's three outputs."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LightSource
from matplotlib.figure import Figure
from osgeo import gdal, ogr

from ..core.cloud.classes import GROUND, HIGH_NOISE, LOW_NOISE
from ..core.cloud.reading import CloudFile

MOST_POINTS = 400_000
MOST_PIXELS = 1500

Extent = tuple[float, float, float, float]  # west, east, south, north


def read_heights(path: Path) -> tuple[np.ma.MaskedArray, Extent]:
    with gdal.Open(str(path)) as file:
        columns, rows = file.RasterXSize, file.RasterYSize
        west, step, _, north, _, _ = file.GetGeoTransform()
        shrink = max(columns, rows) // MOST_PIXELS + 1
        band = file.GetRasterBand(1)
        heights = band.ReadAsArray(buf_xsize=-(-columns // shrink), buf_ysize=-(-rows // shrink))
        extent = west, west + columns * step, north - rows * step, north
        return np.ma.masked_equal(heights, band.GetNoDataValue()), extent


def _draw_points(axes: Axes, path: Path) -> None:
    cloud = CloudFile(path)
    every = cloud.count // MOST_POINTS + 1
    points = np.concatenate(
        [cloud.usable_points(chunk, True)[0][::every].copy() for chunk in cloud.chunks()]
    )
    x, y = (points[axis] / cloud.units.horizontal.metres for axis in "xy")
    is_ground, is_noise = (
        points["label"] == GROUND,
        np.isin(points["label"], (LOW_NOISE, HIGH_NOISE)),
    )
    size = min(3e5 / len(points), 20)
    for which, colour, name in (
        (is_ground, "#c9a06c", "ground"),
        (~is_ground & ~is_noise, "#3f7f4f", "not ground"),
        (is_noise, "#d0209b", "noise"),
    ):
        axes.scatter(x[which], y[which], size, colour, linewidths=0, label=name)
    axes.legend(loc="lower left", markerscale=6 / size**0.5)


def _draw_contours(axes: Axes, path: Path) -> None:
    with ogr.Open(str(path)) as file:
        lines = [
            (np.array(each.geometry().GetPoints())[:, :2], each["IS_INDEX"])
            for each in file.GetLayer(0)
        ]
    widths = [0.9 if is_index else 0.3 for _, is_index in lines]
    axes.add_collection(
        LineCollection([xy for xy, _ in lines], colors="#6b4423", linewidths=widths)
    )


def draw_results(
    cloud: Path, dtm: Path, contours: Path, error: np.ndarray | None, caption: str, path: Path
) -> None:
    titles = ["Classified points", "Terrain model", "Contours"]
    titles += [] if error is None else ["Terrain model minus true terrain (m)"]
    figure = Figure(figsize=(5.5 * len(titles), 6.2), layout="constrained")
    panels = figure.subplots(1, len(titles))
    heights, extent = read_heights(dtm)
    step = (extent[1] - extent[0]) / heights.shape[1]

    _draw_points(panels[0], cloud)
    panels[1].imshow(LightSource().hillshade(heights, dx=step, dy=step), "gray", extent=extent)
    _draw_contours(panels[2], contours)
    if error is not None:
        figure.colorbar(
            panels[3].imshow(error, "RdBu_r", vmin=-1, vmax=1, extent=extent), shrink=0.7
        )
    for axes, title in zip(panels, titles, strict=True):
        axes.set(title=title, xlim=extent[:2], ylim=extent[2:], aspect=1, xticks=[], yticks=[])
    figure.suptitle(caption)
    figure.savefig(path, dpi=100)
