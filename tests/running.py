"""Run the plugin's algorithms in QGIS."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import shapely
from osgeo import gdal, ogr
from pyproj import CRS
from qgis.core import (
    QgsApplication,
    QgsFeature,
    QgsGeometry,
    QgsPointCloudLayer,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsRectangle,
    QgsVectorLayer,
)

from support import ORIGIN


def algorithm(name):
    return QgsApplication.processingRegistry().createAlgorithmById(f"bareearth:{name}")


def as_text(parameters):
    return {
        key: str(value) if isinstance(value, Path) else value for key, value in parameters.items()
    }


def run(name, context=None, feedback=None, **parameters):
    context, feedback = context or QgsProcessingContext(), feedback or QgsProcessingFeedback()
    return algorithm(name).run(as_text(parameters), context, feedback, {}, False)[0]


KILLED_RUN = """
import os, signal, sys
from qgis.core import QgsApplication
import bareearth
from running import Log, run
application = QgsApplication([], False)
application.initQgis()
plugin = bareearth.classFactory(None)
plugin.initProcessing()
log = Log(lambda done: done > float(sys.argv[1]) and os.kill(os.getpid(), signal.SIGKILL))
run("terrainfromcloud", feedback=log, **dict(each.split("=") for each in sys.argv[2:]))
"""


def killed_run(percent, parameters):
    """The exit status of the main job in a process that is killed when it has got so far."""
    arguments = [str(percent), *(f"{key}={value}" for key, value in parameters.items())]
    command = [sys.executable, "-c", KILLED_RUN, *arguments]
    return subprocess.run(command, cwd=Path(__file__).parent).returncode


class Log(QgsProcessingFeedback):
    def __init__(self, on_progress=None):
        super().__init__()
        self.text = ""
        if on_progress:
            self.progressChanged.connect(on_progress)

    def pushInfo(self, message):  # noqa: N802
        self.text += message + "\n"

    pushWarning = setProgressText = pushInfo  # noqa: N815


def polygons(rows, field="ground:string", crs="EPSG:32632"):
    """A layer from ((west, south, east, north), value), in metres from the origin."""
    layer = QgsVectorLayer(f"Polygon?crs={crs}&field={field}", "marks", "memory")
    for box, value in rows:
        feature = QgsFeature(layer.fields())
        outline = QgsGeometry.fromRect(QgsRectangle(*box))
        outline.translate(*ORIGIN[:2])
        feature.setGeometry(outline)
        feature.setAttributes([value])
        layer.dataProvider().addFeature(feature)
    return layer


def cloud_layer(path):
    options = QgsPointCloudLayer.LayerOptions()
    options.skipIndexGeneration = True
    return QgsPointCloudLayer(str(path), "cloud", "pdal", options)


def shapes(kind, wkts, crs="EPSG:32632"):
    """A layer from WKT in metres from the origin."""
    layer = QgsVectorLayer(f"{kind}?crs={crs}", "shapes", "memory")
    for wkt in wkts:
        feature, shape = QgsFeature(), QgsGeometry.fromWkt(wkt)
        shape.translate(*ORIGIN.tolist())
        feature.setGeometry(shape)
        layer.dataProvider().addFeature(feature)
    return layer


def write_raster(path, heights, *, step=1.0, corner=None, crs="EPSG:32632", unit=""):
    """`heights` is a function of metres from the origin, or an array from north to south."""
    if callable(heights):
        row, column = np.mgrid[: int(100 / step), : int(100 / step)] + 0.5
        heights = heights(column * step, 100 - row * step)
    west, north = corner or (ORIGIN[0], ORIGIN[1] + 100)
    with gdal.GetDriverByName("GTiff").Create(
        str(path), *heights.shape[::-1], 1, gdal.GDT_Float64
    ) as file:
        file.SetGeoTransform((west, step, 0, north, 0, -step))
        file.SetProjection(CRS(crs).to_wkt())
        file.GetRasterBand(1).SetUnitType(unit)
        file.GetRasterBand(1).WriteArray(heights)
    return path


def read_raster(path):
    """x and y in metres from the origin, and the values, with NaN for nodata."""
    with gdal.Open(str(path)) as file:
        west, across, _, north, _, down = file.GetGeoTransform()
        values = file.ReadAsArray().astype(float)
        values[values == file.GetRasterBand(1).GetNoDataValue()] = np.nan
    row, column = np.indices(values.shape) + 0.5
    return west + column * across - ORIGIN[0], north + row * down - ORIGIN[1], values


def features_in(path):
    """Each as its fields, and its shape under the name "shape"."""
    with ogr.Open(str(path)) as file:
        return [
            each.items() | {"shape": shapely.from_wkb(bytes(each.geometry().ExportToIsoWkb()))}
            for each in file.GetLayer(0)
        ]
