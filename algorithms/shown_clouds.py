"""The clouds that this QGIS has had on the map.

QGIS keeps the points that it has drawn under the file's name, and no call clears them. So until it
restarts, it would show those in place of a new file of that name.
"""

from pathlib import Path

from qgis.core import QgsMapLayer, QgsPointCloudLayer

from ..core.errors import BareEarthError

_shown: set[Path] = set()


def note(layer: QgsMapLayer) -> None:
    if isinstance(layer, QgsPointCloudLayer):
        _shown.add(Path(layer.source()).resolve())


def check_not_shown(path: Path) -> None:
    if path.resolve() in _shown:
        raise BareEarthError(
            f"QGIS has had {path} on the map, and would go on showing its old points. Give the "
            "output another name, or restart QGIS."
        )
