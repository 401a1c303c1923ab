"""Many LAS or LAZ files as one cloud."""

from collections.abc import Sequence
from pathlib import Path

from ..cloud.endings import LAS
from ..cloud.reading import Cloud, CloudFile
from ..cloud.units import Assumed, Units, crs_records, differ, states_crs
from ..errors import BareEarthError
from ..progress import Progress


def tiles_in(folder: Path) -> list[Path]:
    """Not its hidden files, nor the NAME.copc.laz that QGIS makes beside NAME.laz."""
    found = [
        path
        for path in sorted(folder.iterdir())
        if path.suffix.lower() in LAS and not path.name.startswith(".") and not path.is_dir()
    ]
    indexes = {f"{path.stem}.copc.laz" for path in found}
    return [path for path in found if path.name not in indexes]


class TileSet(Cloud):
    is_tiled = True

    def __init__(
        self, path: Path, tiles: Sequence[Path], assumed: Assumed, progress: Progress
    ) -> None:
        """A tile that cannot be opened is noted, so that the work on the others can go on."""
        self.path, self.files, self.damage = path, [], []
        for tile in tiles:
            progress.check()
            try:
                self.files.append(CloudFile(tile, is_tile=True))
            except BareEarthError as error:
                self.damage.append(str(error))
        self.count = sum(file.count for file in self.files)
        if not self.count:
            self.refuse(self.damage)
            raise BareEarthError(
                f"{path} has no LAS or LAZ tile with points in it. Choose another cloud."
            )
        self.units = self._shared_units(assumed, progress)
        for file in self.files:
            file.units = self.units

    def _shared_units(self, assumed: Assumed, progress: Progress) -> Units:
        # Tiles that state their system in the same bytes need be asked only once.
        kinds = {crs_records(file.header): file for file in reversed(self.files) if file.count}
        asked = sorted(kinds.values(), key=self.files.index)
        stating = [file for file in asked if states_crs(file.header)]
        # The longest first, since a tile may name the vertical system that others leave out.
        stated = sorted(
            ((file, file.read_units(assumed)) for file in stating or asked),
            key=lambda each: -len(each[1].wkt),
        )
        (first, units), *others = stated
        for file, other in others:
            if differ(units, other):
                raise BareEarthError(
                    f"The tiles of {self.path} are in different coordinate systems. "
                    f"{first.path.name}: {units.describe()} {file.path.name}: {other.describe()} "
                    "Reproject them to one, or give their true system, under Advanced."
                )
        if stating and not assumed.wkt and (silent := [f for f in asked if f not in stating]):
            progress.warn(
                f"{silent[0].path.name} states no coordinate system, so it is taken to have that "
                f"of {first.path.name}."
            )
        return units
