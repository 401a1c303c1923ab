"""The plugin's algorithms, for the scripts that read their texts."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from qgis.core import QgsApplication

from ..algorithms.provider import ALGORITHMS
from ..algorithms.shipped_models import MODELS
from ..plugin import BareEarthPlugin


def new_algorithms() -> list[Any]:
    """In the order in which the provider names them."""
    names = [*(each.NAME for each in ALGORITHMS), *MODELS]
    registry = QgsApplication.processingRegistry()
    return [registry.createAlgorithmById(f"bareearth:{name}") for name in names]


@contextmanager
def running_qgis() -> Iterator[None]:
    application, plugin = QgsApplication([], False), BareEarthPlugin()
    application.initQgis()
    plugin.initProcessing()
    yield
    plugin.unload()
    application.exitQgis()
