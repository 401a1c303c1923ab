"""The parameters that several algorithms share, each with its help and bounds stated once."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from qgis.core import (
    Qgis,
    QgsProcessingOutputNumber,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterCrs,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterNumber,
    QgsProcessingParameterPointCloudDestination,
    QgsProcessingParameterPointCloudLayer,
    QgsProcessingParameterRasterDestination,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterString,
)

from ..core.features.names import PAPER_RADIUS, RADIUS_BOUNDS
from ..core.survey.resources import LEAST_MEMORY, USUAL_MEMORY
from ..core.terrain.settings import STEP_BOUNDS
from .run import (
    CRS,
    DENSITY,
    GROUND_POINTS,
    GROUND_SHARE,
    INPUT,
    INTERVAL,
    MEMORY,
    MODEL,
    POINTS,
    RADIUS,
    RECLASSIFY,
    RESOLUTION,
    SCHEDULER,
    SCRATCH,
    SEED,
    THREADS,
    UNIT,
    WHOLE_FOLDER,
)
from .translation import tr

Parameter = TypeVar("Parameter", bound=QgsProcessingParameterDefinition)

MARKS, MARK_FIELD, CONFIDENCE = "MARKS", "MARK_FIELD", "CONFIDENCE"
SMOOTHING, OUTPUT_SPOTS, OUTPUT_DXF = "SMOOTHING", "OUTPUT_SPOTS", "OUTPUT_DXF"
MODEL_FILES = "Bare Earth models (*.bem)"
HTML_FILES, CSV_FILES = "HTML files (*.html)", "CSV files (*.csv)"


def explained(parameter: Parameter, text: str, *, advanced: bool = False) -> Parameter:
    parameter.setHelp(tr(text))
    if advanced:
        parameter.setFlags(parameter.flags() | Qgis.ProcessingParameterFlag.Advanced)
    return parameter


def number(
    name: str,
    title: str,
    default: float | None,
    bounds: tuple[float, float],
    text: str,
    *,
    advanced: bool = False,
) -> QgsProcessingParameterDefinition:
    """Whole if its bounds are, and optional if it has no default."""
    kinds = Qgis.ProcessingNumberParameterType
    kind = kinds.Integer if all(isinstance(bound, int) for bound in bounds) else kinds.Double
    made = QgsProcessingParameterNumber(name, tr(title), kind, default, default is None, *bounds)
    return explained(made, text, advanced=advanced)


def flag(
    name: str, title: str, default: bool, text: str, *, advanced: bool = False
) -> QgsProcessingParameterDefinition:
    made = QgsProcessingParameterBoolean(name, tr(title), default)
    return explained(made, text, advanced=advanced)


def choice(
    name: str,
    title: str,
    options: Iterable[str],
    text: str,
    default: int | Sequence[int] | None = 0,
    *,
    advanced: bool = False,
) -> QgsProcessingParameterDefinition:
    """One option if the default is one. Or else several, which may be none if it is None."""
    several, labels = not isinstance(default, int), [tr(option) for option in options]
    made = QgsProcessingParameterEnum(name, tr(title), labels, several, default, default is None)
    return explained(made, text, advanced=advanced)


def seed(*, advanced: bool = True) -> QgsProcessingParameterDefinition:
    text = "The same seed gives the same result."
    return number(SEED, "Random seed", 0, (0, 1_000_000), text, advanced=advanced)


def radius(*, advanced: bool = False) -> QgsProcessingParameterDefinition:
    text = "How far a point's neighbours reach, for the features that describe them."
    return number(RADIUS, "Radius in metres", PAPER_RADIUS, RADIUS_BOUNDS, text, advanced=advanced)


def file_output(
    name: str, title: str, kind: str, text: str, *, optional: bool = False, made: bool = True
) -> QgsProcessingParameterDefinition:
    """`kind` is a file filter. An optional file is `made` unless it is skipped, or the reverse."""
    destination = QgsProcessingParameterFileDestination(
        name, tr(title), tr(kind), None, optional, made
    )
    return explained(destination, text)


def points_output(name: str, title: str, text: str) -> QgsProcessingParameterDefinition:
    return explained(QgsProcessingParameterPointCloudDestination(name, tr(title)), text)


def cloud_input(title: str = "Point cloud") -> list[QgsProcessingParameterDefinition]:
    """With what may have to be said of its coordinates."""
    return [
        explained(
            QgsProcessingParameterPointCloudLayer(INPUT, tr(title)),
            "From airborne LiDAR or photogrammetry: a LAS, LAZ, PLY, PCD or text file, or a "
            "virtual point cloud (.vpc) of many tiles. It is never changed.",
        ),
        explained(
            QgsProcessingParameterCrs(CRS, tr("Coordinate system of the cloud"), optional=True),
            "For a file that states none, or a wrong one.",
            advanced=True,
        ),
        choice(
            UNIT,
            "Unit of a cloud with no coordinate system",
            ("Metres, if they can be", "Metres", "International feet", "US survey feet"),
            "For a site on a local grid. It holds for all three axes.",
            advanced=True,
        ),
    ]


def whole_folder() -> QgsProcessingParameterDefinition:
    text = "Takes every LAS and LAZ file beside the chosen one, as the tiles of one survey."
    return flag(WHOLE_FOLDER, "Use all tiles in its folder", False, text)


def resources(*, with_cluster: bool = False) -> list[QgsProcessingParameterDefinition]:
    folder = QgsProcessingParameterFile(
        SCRATCH, tr("Working folder"), Qgis.ProcessingFileParameterBehavior.Folder, optional=True
    )
    address = QgsProcessingParameterString(SCHEDULER, tr("Dask scheduler"), optional=True)
    return [
        number(
            THREADS, "Threads", None, (1, 1024), "Leave it unset for one to a core.", advanced=True
        ),
        number(
            MEMORY,
            "Memory in GB",
            USUAL_MEMORY,
            (LEAST_MEMORY, 4096.0),
            "Fewer threads run if they would need more. The size of the survey does not matter.",
            advanced=True,
        ),
        explained(
            folder,
            "On a fast disk with about 100 bytes free for each point. By default, the temporary "
            "folder. A cluster must see it under the same path.",
            advanced=True,
        ),
        *[
            explained(
                address,
                "Such as tls://host:8786, to share the work among many machines.",
                advanced=True,
            )
        ]
        * with_cluster,
    ]


def model(
    title: str = "Model",
    text: str = "A .bem file from Train model. Leave it empty to use the shipped model.",
) -> QgsProcessingParameterDefinition:
    return explained(
        QgsProcessingParameterFile(MODEL, tr(title), fileFilter=tr(MODEL_FILES), optional=True),
        text,
        advanced=True,
    )


def dtm_input() -> QgsProcessingParameterDefinition:
    raster = QgsProcessingParameterRasterLayer(INPUT, tr("Terrain model"))
    return explained(raster, "A raster with heights in its first band.")


def vector_input(
    name: str, title: str, kind: Qgis.ProcessingSourceType, text: str, *, advanced: bool = False
) -> QgsProcessingParameterDefinition:
    source = QgsProcessingParameterFeatureSource(name, tr(title), [kind], optional=True)
    return explained(source, text, advanced=advanced)


def marks(effect: str, *, advanced: bool = False) -> list[QgsProcessingParameterDefinition]:
    text = tr(
        "Polygons, such as the review layer, that each say: the lowest surface here is ground, or "
        "it is not. Where they overlap, the smaller counts."
    )
    polygons = Qgis.ProcessingSourceType.VectorPolygon
    return [
        vector_input(MARKS, "Corrections", polygons, f"{text} {tr(effect)}", advanced=advanced),
        explained(
            QgsProcessingParameterField(
                MARK_FIELD, tr("Field of the corrections"), None, MARKS, optional=True
            ),
            'It holds "ground" or "not ground" (or yes and no, or 1 and 0). By default it is the '
            'field named "ground". A polygon with no value is passed over.',
            advanced=True,
        ),
    ]


def classifying() -> list[QgsProcessingParameterDefinition]:
    confidence = flag(
        CONFIDENCE,
        "Add each point's confidence",
        False,
        "A dimension named Confidence: the probability that it is rightly called ground, or not.",
        advanced=True,
    )
    return [model(), _reclassify(), *marks("They are obeyed as drawn.", advanced=True), confidence]


def _reclassify() -> QgsProcessingParameterDefinition:
    return flag(
        RECLASSIFY,
        "Reclassify all points",
        False,
        "Normally only points of classes 0, 1 and 2 are decided, and the rest keep their class. "
        "Turn this on to decide every point that is not withheld.",
        advanced=True,
    )


def resolution() -> QgsProcessingParameterDefinition:
    return number(
        RESOLUTION,
        "Cell size, in the cloud's metres or feet (automatic if not set)",
        None,
        STEP_BOUNDS,
        "In the cloud's horizontal unit (metres for a cloud in degrees). Leave it unset for a "
        "round size with about one ground point to a cell.",
    )


def interval() -> QgsProcessingParameterDefinition:
    return number(
        INTERVAL,
        "Contour interval, in the heights' metres or feet (automatic if not set)",
        None,
        STEP_BOUNDS,
        "In the unit of the heights. Leave it unset for a round interval that suits the relief.",
    )


def cloud_output(name: str, *, optional: bool = False) -> QgsProcessingParameterDefinition:
    return explained(
        QgsProcessingParameterPointCloudDestination(name, tr("Classified points"), None, optional),
        "The same points in the same order, with new classes: 2 ground, 1 not ground, 7 low noise "
        "and 18 high noise (7 in point formats 0 to 5). Tiles give a .vpc.",
    )


def dtm_output(name: str, *, optional: bool = False) -> QgsProcessingParameterDefinition:
    return explained(
        QgsProcessingParameterRasterDestination(name, tr("Terrain model"), None, optional),
        "A GeoTIFF of the ground's height at the centre of each cell.",
    )


def contour_output(
    name: str, title: str = "Contours", *, optional: bool = False
) -> QgsProcessingParameterDefinition:
    lines = Qgis.ProcessingSourceType.VectorLine
    return explained(
        QgsProcessingParameterFeatureSink(name, tr(title), lines, None, optional),
        "Whole 3D lines, with their height in ELEV.",
    )


def smoothing() -> QgsProcessingParameterDefinition:
    return number(
        SMOOTHING,
        "Contour smoothing, in the heights' metres or feet",
        None,
        (0.0, 10_000.0),
        "No line strays farther from its height. Leave it unset for a quarter of the interval. "
        "Zero gives the exact contours, and 45% of the interval is the most.",
        advanced=True,
    )


def contour_companions() -> list[QgsProcessingParameterDefinition]:
    points = Qgis.ProcessingSourceType.VectorPoint
    spots = QgsProcessingParameterFeatureSink(
        OUTPUT_SPOTS, tr("Spot heights"), points, None, True, False
    )
    text = "Contours and any spot heights, with true Z. Index and minor lines have a layer each."
    drawing = file_output(
        OUTPUT_DXF, "Drawing for CAD", "DXF files (*.dxf)", text, optional=True, made=False
    )
    return [
        explained(spots, "The highest cell of each summit, and the lowest of each hollow."),
        drawing,
    ]


def figure(name: str, title: str = "") -> QgsProcessingOutputNumber:
    titles = {
        POINTS: "Number of points",
        GROUND_POINTS: "Number of ground points",
        GROUND_SHARE: "Ground points (%)",
        DENSITY: "Points per square metre",
        RESOLUTION: "Cell size used",
        INTERVAL: "Contour interval used",
    }
    return QgsProcessingOutputNumber(name, tr(title or titles[name]))
