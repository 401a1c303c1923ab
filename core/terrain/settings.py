"""What a user may ask of a terrain model. The dialogs read this, so it is light."""

from dataclasses import dataclass
from enum import Enum
from typing import TYPE_CHECKING

from ..cloud.classes import GROUND, KEY_POINT

if TYPE_CHECKING:
    from ..survey.places import Places
    from .constraints import Constraints
    from .raster import RasterGrid


STEP_BOUNDS = 0.000001, 10_000  # of a resolution or an interval


class Layer(Enum):
    """The rasters of one pass."""

    DTM = "terrain model"
    MASK = "1 where the ground was measured, 0 where it was filled"
    DSM = "surface model"
    HEIGHT = "height of the surface above the ground"
    DENSITY = "ground points per square metre"
    HILLSHADE = "hillshade"
    ERROR = "expected height error"

    @property
    def is_byte(self) -> bool:
        return self in (Layer.MASK, Layer.HILLSHADE)

    @property
    def is_height(self) -> bool:
        return not (self.is_byte or self is Layer.DENSITY)


@dataclass(frozen=True)
class TerrainSettings:
    resolution: float | None = None  # in the map's unit
    grid: "RasterGrid | None" = None  # to match, in place of a resolution
    classes: tuple[int, ...] = (GROUND, KEY_POINT)
    natural_neighbour: bool = False
    learned_fill: bool = False
    largest_gap: float | None = None  # in the map's unit
    boundary: "Places | None" = None
    constraints: "Constraints | None" = None

    def describe(self) -> str:
        parts = [
            "natural neighbour" if self.natural_neighbour else "linear TIN",
            f"classes {' and '.join(map(str, self.classes))}",
            self.learned_fill and "learned gap filler",
            self.largest_gap and f"gaps up to {self.largest_gap:g}",
            self.boundary and "a boundary",
            self.constraints and self.constraints.breaklines and "breaklines",
            self.constraints and self.constraints.water and "flattened water",
        ]
        return ", ".join(part for part in parts if isinstance(part, str))
