"""The parameters of the terrain model and its companions, which two algorithms share."""

import re
from typing import TYPE_CHECKING

from qgis.core import (
    Qgis,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterRasterDestination,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterString,
)

from ..core.errors import BareEarthError
from ..core.terrain.settings import Layer, TerrainSettings
from . import parameters, styles
from .parameters import choice, explained, flag, number, vector_input
from .run import RESOLUTION, Run
from .translation import tr

if TYPE_CHECKING:
    from ..core.cloud.reading import Cloud
    from ..core.terrain.raster import RasterGrid

METHOD, FILL, CLASSES, LARGEST_GAP = "METHOD", "LEARNED_FILL", "GROUND_CLASSES", "LARGEST_GAP"
BREAKLINES, WATER, BOUNDARY, MATCH = "BREAKLINES", "WATER", "BOUNDARY", "MATCH"
OUTPUT_LANDXML, TIN_TOLERANCE = "OUTPUT_LANDXML", "TIN_TOLERANCE"
METHODS = "Linear TIN", "Natural neighbour"
USUAL_TIN_TOLERANCE = 0.1  # metres

# By layer: the name of its output, its title, its help and its style.
COMPANIONS = {
    Layer.MASK: (
        "OUTPUT_MASK",
        "Measured or filled",
        "1 where ground was measured, and 0 in the gaps that were filled.",
        styles.PLAIN,
    ),
    Layer.DSM: (
        "OUTPUT_DSM",
        "Surface model",
        "The highest point of each cell that is not noise.",
        styles.TERRAIN,
    ),
    Layer.HEIGHT: (
        "OUTPUT_HEIGHT",
        "Height above ground",
        "The surface model less the terrain model.",
        styles.AMOUNT,
    ),
    Layer.DENSITY: (
        "OUTPUT_DENSITY",
        "Ground density",
        "Ground points per square metre.",
        styles.AMOUNT,
    ),
    Layer.HILLSHADE: (
        "OUTPUT_HILLSHADE",
        "Hillshade",
        "The terrain, lit from the north-west.",
        styles.PLAIN,
    ),
    Layer.ERROR: (
        "OUTPUT_ERROR",
        "Expected error",
        "Of each cell's height. About 19 cells in 20 lie within twice this.",
        styles.AMOUNT,
    ),
}


def settings() -> list[QgsProcessingParameterDefinition]:
    lines, polygons = Qgis.ProcessingSourceType.VectorLine, Qgis.ProcessingSourceType.VectorPolygon
    usual_classes = ", ".join(map(str, TerrainSettings.classes))
    return [
        choice(
            METHOD,
            "Surface",
            METHODS,
            "Both pass through every ground point. Natural neighbour is smooth, and slower.",
            advanced=True,
        ),
        flag(
            FILL,
            "Fill gaps with the learned filler",
            False,
            "Predicts the ground under roofs and dense canopy from the shape of the ground around.",
            advanced=True,
        ),
        explained(
            QgsProcessingParameterString(CLASSES, tr("Classes that are ground"), usual_classes),
            "LAS class numbers, with commas between them.",
            advanced=True,
        ),
        vector_input(
            BREAKLINES,
            "Breaklines",
            lines,
            "3D lines that the surface must follow, with heights in the cloud's unit.",
            advanced=True,
        ),
        vector_input(
            WATER,
            "Water",
            polygons,
            "Each polygon is flattened: to its own Z, or else to the low end of its bank.",
            advanced=True,
        ),
        vector_input(
            BOUNDARY,
            "Boundary",
            polygons,
            "Cells outside these polygons are nodata.",
            advanced=True,
        ),
        number(
            LARGEST_GAP,
            "Largest gap to fill, in the cloud's metres or feet",
            None,
            (0.001, 1e6),
            "In the cloud's horizontal unit. A triangle with a longer side is left as nodata.",
            advanced=True,
        ),
        explained(
            QgsProcessingParameterRasterLayer(MATCH, tr("Raster to match"), optional=True),
            "The outputs get its extent and cells, in place of a cell size.",
            advanced=True,
        ),
        number(
            TIN_TOLERANCE,
            "Tolerance of the LandXML surface, in the heights' metres or feet",
            None,
            (0.001, 1000.0),
            "No ground point lies farther off, in the unit of the heights. Unset, it is 0.1 m.",
            advanced=True,
        ),
    ]


def outputs(*, with_error: bool) -> list[QgsProcessingParameterDefinition]:
    rasters = [
        explained(
            QgsProcessingParameterRasterDestination(name, tr(title), None, True, False),
            text,
        )
        for layer, (name, title, text, _) in COMPANIONS.items()
        if with_error or layer is not Layer.ERROR
    ]
    text = "The ground as a TIN for CAD, thinned to the tolerance."
    surface = parameters.file_output(
        OUTPUT_LANDXML, "LandXML surface", "LandXML files (*.xml)", text, optional=True, made=False
    )
    return [*rasters, surface]


def _classes(text: str) -> tuple[int, ...]:
    words = re.findall(r"[^\s,;]+", text)
    if not (words and all(re.fullmatch("[0-9]{1,3}", word) and int(word) < 256 for word in words)):
        raise BareEarthError(f'"{text[:40]}" is no list of classes. Give numbers such as 2, 8.')
    return tuple(map(int, words))


def _grid_to_match(run: Run, cloud: "Cloud") -> "RasterGrid":
    from ..core.terrain.dtm import MOST_CELLS
    from .rasters import input_raster
    from .run import map_crs

    with input_raster(run, MATCH) as source:
        grid = source.grid
    ours, theirs = map_crs(cloud.units.wkt), map_crs(grid.wkt)
    if grid.is_turned or (ours.isValid() and theirs.isValid() and ours != theirs):
        raise BareEarthError(
            f"{source.name} is rotated, or is not in the coordinate system of {cloud.path}, "
            "so its grid cannot be matched. Reproject it first."
        )
    if grid.rows * grid.columns > MOST_CELLS:
        raise BareEarthError(f"{source.name} has over {MOST_CELLS:,} cells. Clip it first.")
    return grid


def settings_of(run: Run, cloud: "Cloud") -> TerrainSettings:
    from .drawn import Drawn

    boundary = constraints = None
    if run.is_given(BOUNDARY):
        boundary = Drawn(run, BOUNDARY, cloud.units.wkt).places(cloud.units)
    if run.is_given(BREAKLINES) or run.is_given(WATER):
        from ..core.terrain.constraints import Constraints

        lines, water = (
            Drawn(run, name, cloud.units.wkt) if run.is_given(name) else None
            for name in (BREAKLINES, WATER)
        )
        constraints = Constraints(
            lines.name if lines else "",
            lines.breaklines() if lines else (),
            water.polygons() if water else (),
        )
    return TerrainSettings(
        run.number(RESOLUTION),
        _grid_to_match(run, cloud) if run.is_given(MATCH) else None,
        _classes(run.text(CLASSES)),
        bool(run.whole(METHOD)),
        run.flag(FILL),
        run.number(LARGEST_GAP),
        boundary,
        constraints,
    )
