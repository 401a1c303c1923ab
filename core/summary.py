"""What a job found, as figures and as the few lines that end its log."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from .progress import duration

if TYPE_CHECKING:
    from .cloud.units import Units
    from .ground.classify import ClassCounts
    from .quality.review import Place

SYMBOLS = {"metre": "m", "foot": "ft", "US survey foot": "US ft"}


@dataclass
class Summary:
    """What the job was not asked for is None."""

    density: float  # points per square metre
    counts: "ClassCounts | None" = None
    resolution: float | None = None  # in the map's horizontal unit
    review: "list[Place] | None" = None

    def lines(self, units: "Units", seconds: float) -> list[str]:
        lines = []
        if counts := self.counts:
            lines.append(f"Points: {counts.points:,}")
            lines.append(f"Ground: {counts.ground / counts.points:.1%} ({counts.ground:,} points)")
            for title, count in (("Noise", counts.noise), ("Left in their class", counts.kept)):
                lines += [f"{title}: {count:,} points"] * bool(count)
        density = f"{self.density:,.1f}" if self.density >= 1 else f"{self.density:.2g}"
        lines.append(f"Density: {density} points per square metre")
        if self.resolution:
            unit = units.horizontal.name
            lines.append(f"Cell size: {self.resolution:g} {SYMBOLS.get(unit, unit)}")
        if self.review is not None:
            lines.append(f"Places to review: {len(self.review)}")
        return [*lines, f"Time: {duration(seconds)}"]
