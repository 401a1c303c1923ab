"""Bare Earth: ground, terrain models and contours from point clouds."""

from configparser import ConfigParser
from pathlib import Path
from typing import Any

_metadata = ConfigParser()
_metadata.read(Path(__file__).with_name("metadata.txt"), encoding="utf-8")
__version__ = _metadata["general"]["version"]


def classFactory(iface: Any) -> Any:  # noqa: N802
    """QGIS's entry point. The import is late so that the engine also loads without QGIS."""
    from .plugin import BareEarthPlugin

    return BareEarthPlugin()
