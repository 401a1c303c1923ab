"""bareearth:splitcloud"""

from typing import TYPE_CHECKING, Any

from qgis.core import Qgis

from ..core.errors import BareEarthError
from ..core.progress import Progress
from . import parameters, styles
from .base import Algorithm
from .run import OUTPUT, SEED, Run, required
from .toolbox import PREPARING

if TYPE_CHECKING:
    from ..core.cloud.reading import Cloud
    from ..core.preparation.splitting import Rule

METHODS = BY_X, BY_Y, BY_Z, BY_POLYGONS, BY_BLOCKS, AT_RANDOM = (
    *("X coordinate", "Y coordinate", "Z coordinate"),
    *("Polygons", "Blocks", "At random"),
)
AXES = {BY_X: "x", BY_Y: "y", BY_Z: "z"}


class SplitCloud(Algorithm):
    NAME = "splitcloud"
    TITLE = "Split cloud"
    GROUP = PREPARING
    TAGS = "split,train,test,holdout,blocks,clip,point cloud"
    HELP = (
        "Splits a cloud into a part to train on and a part to test on. Every point goes to one of "
        "them, with all its attributes.\n"
        "The test part is what lies beyond a coordinate, inside polygons, in blocks drawn at "
        "random, or points drawn at random."
    )
    METHOD, SHARE, VALUE, POLYGONS = "METHOD", "SHARE", "VALUE", "POLYGONS"
    BLOCK_SIZE, OUTPUT_TEST, TEST_POINTS = "BLOCK_SIZE", "OUTPUT_TEST", "TEST_POINTS"

    def initAlgorithm(self, configuration: Any = None) -> None:
        for parameter in (
            *parameters.cloud_input(),
            parameters.choice(
                self.METHOD,
                "Split by",
                METHODS,
                "Points drawn at random have neighbours on both sides, which flatters a model.",
            ),
            parameters.number(
                self.SHARE,
                "Test share in percent",
                30.0,
                (0.1, 99.9),
                "Of the points. Polygons and a given coordinate take no notice of it.",
            ),
            parameters.number(
                self.VALUE,
                "Coordinate",
                None,
                (-1e9, 1e9),
                "In the file's own coordinates. Points above it are the test part. Leave it unset "
                "to go by the share.",
            ),
            parameters.vector_input(
                self.POLYGONS,
                "Polygons",
                Qgis.ProcessingSourceType.VectorPolygon,
                "Points inside them are the test part. If they are given, the split is by them.",
            ),
            parameters.number(
                self.BLOCK_SIZE,
                "Block size in metres",
                50.0,
                (0.1, 100_000.0),
                "The side of the squares.",
                advanced=True,
            ),
            parameters.seed(),
            parameters.points_output(
                OUTPUT, "Training part", "The points that are not for testing."
            ),
            parameters.points_output(
                self.OUTPUT_TEST, "Test part", "The points that are held out."
            ),
        ):
            self.addParameter(parameter)
        self.addOutput(parameters.figure(self.TEST_POINTS, "Number of test points"))

    def _rule(self, run: Run, cloud: "Cloud", progress: Progress) -> "Rule":
        from ..core.preparation import splitting

        method, share = run.choice(self.METHOD, METHODS), run.number(self.SHARE) / 100
        if run.is_given(self.POLYGONS):
            from .drawn import Drawn

            drawn = Drawn(run, self.POLYGONS, cloud.units.wkt)
            return splitting.by_polygons(cloud, drawn.places(cloud.units))
        if method == BY_POLYGONS:
            raise BareEarthError("The split is by polygons, but none are given. Choose a layer.")
        if method == AT_RANDOM:
            return splitting.at_random(cloud, share, run.whole(SEED))
        if method == BY_BLOCKS:
            size = run.number(self.BLOCK_SIZE)
            return splitting.by_blocks(cloud, size, share, run.whole(SEED), progress)
        value = run.number(self.VALUE)
        if not run.is_given(self.VALUE):
            value = splitting.coordinate_with_share_above(cloud, AXES[method], share, progress)
            progress.say(f"Splitting at {AXES[method].upper()} = {value:.10g}.")
        return splitting.by_coordinate(AXES[method], value)

    def execute(self, run: Run, progress: Progress) -> None:
        from ..core.preparation.splitting import split_cloud

        cloud, (planning, writing) = run.input_cloud(), progress.split(1, 2)
        rule = self._rule(run, cloud, planning)
        training, testing = (
            required(run.output_cloud(name, cloud, styles.PLAIN))
            for name in (OUTPUT, self.OUTPUT_TEST)
        )
        tested = run.results[self.TEST_POINTS] = split_cloud(
            cloud, rule, training, testing, writing
        )
        progress.say(
            f"{cloud.count - tested:,} points are for training, and {tested:,} for testing."
        )
