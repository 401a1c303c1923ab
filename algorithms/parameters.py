"""The parameters that several algorithms share, each with its help and bounds stated once."""

from typing import TypeVar

from qgis.core import (
    Qgis,
    QgsProcessingOutputNumber,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFile,
    QgsProcessingParameterNumber,
    QgsProcessingParameterPointCloudDestination,
    QgsProcessingParameterPointCloudLayer,
    QgsProcessingParameterRasterDestination,
)

from .base import tr
from .run import GROUND_POINTS, INPUT, INTERVAL, MODEL, POINTS, RECLASSIFY, RESOLUTION

Parameter = TypeVar("Parameter", bound=QgsProcessingParameterDefinition)


def explained(parameter: Parameter, text: str, *, advanced: bool = False) -> Parameter:
    parameter.setHelp(tr(text))
    if advanced:
        parameter.setFlags(parameter.flags() | Qgis.ProcessingParameterFlag.Advanced)
    return parameter


def cloud_input(title: str = "Point cloud") -> QgsProcessingParameterDefinition:
    return explained(
        QgsProcessingParameterPointCloudLayer(INPUT, tr(title)),
        "A LAS or LAZ file from airborne LiDAR or photogrammetry. It is never changed.",
    )


def model() -> QgsProcessingParameterDefinition:
    return explained(
        QgsProcessingParameterFile(
            MODEL, tr("Model"), fileFilter=tr("Bare Earth models (*.bem)"), optional=True
        ),
        "A .bem model file. Leave it empty to use the shipped model.",
        advanced=True,
    )


def reclassify() -> QgsProcessingParameterDefinition:
    return explained(
        QgsProcessingParameterBoolean(RECLASSIFY, tr("Reclassify all points"), False),
        "Normally only points of classes 0, 1 and 2 are decided, and the rest keep their class. "
        "Turn this on to decide every point that is not withheld.",
        advanced=True,
    )


def _step(name: str, title: str) -> QgsProcessingParameterNumber:
    return QgsProcessingParameterNumber(
        name,
        tr(title),
        Qgis.ProcessingNumberParameterType.Double,
        optional=True,
        minValue=0.001,
        maxValue=10_000,
    )


def resolution() -> QgsProcessingParameterDefinition:
    return explained(
        _step(RESOLUTION, "Cell size of the terrain model"),
        "In the cloud's horizontal unit (metres for a cloud in degrees). Leave it unset for a "
        "round size with about one ground point to a cell.",
    )


def interval() -> QgsProcessingParameterDefinition:
    return explained(
        _step(INTERVAL, "Contour interval"),
        "In the unit of the heights. Leave it unset for a round interval that suits the relief.",
    )


def cloud_output(name: str, *, optional: bool = False) -> QgsProcessingParameterDefinition:
    return explained(
        QgsProcessingParameterPointCloudDestination(name, tr("Classified points"), None, optional),
        "The same points in the same order, with new classes: 2 ground, 1 not ground, 7 low noise "
        "and 18 high noise (7 in point formats 0 to 5).",
    )


def dtm_output(name: str, *, optional: bool = False) -> QgsProcessingParameterDefinition:
    return explained(
        QgsProcessingParameterRasterDestination(name, tr("Terrain model"), None, optional),
        "A GeoTIFF of the ground's height at the centre of each cell.",
    )


def contour_output(name: str, *, optional: bool = False) -> QgsProcessingParameterDefinition:
    lines = Qgis.ProcessingSourceType.VectorLine
    return explained(
        QgsProcessingParameterFeatureSink(name, tr("Contours"), lines, None, optional),
        "Whole lines, with their height in ELEV. IS_INDEX is 1 on every fifth level.",
    )


def figure(name: str) -> QgsProcessingOutputNumber:
    titles = {
        POINTS: "Number of points",
        GROUND_POINTS: "Number of ground points",
        RESOLUTION: "Cell size used",
        INTERVAL: "Contour interval used",
    }
    return QgsProcessingOutputNumber(name, tr(titles[name]))
