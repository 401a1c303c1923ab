"""Keep the PROJ and GEOS inside pyproj's and shapely's wheels apart from QGIS's own.

Linux binds a name to the first library in the process that has it. So a wheel's copy would share
static objects with QGIS's, both would free them, and QGIS would crash.
"""

import ctypes
import os
from importlib.machinery import (
    EXTENSION_SUFFIXES,
    SOURCE_SUFFIXES,
    ExtensionFileLoader,
    FileFinder,
    ModuleSpec,
    SourceFileLoader,
)
from types import ModuleType

PACKAGES = ("pyproj", "shapely") if hasattr(os, "RTLD_DEEPBIND") else ()


class OwnNamesFirst(ExtensionFileLoader):
    def create_module(self, spec: ModuleSpec) -> ModuleType:
        ctypes.CDLL(self.path, os.RTLD_NOW | os.RTLD_DEEPBIND)  # the first opening decides
        return super().create_module(spec)


def finder(folder: str) -> FileFinder:
    return FileFinder(
        folder, (OwnNamesFirst, EXTENSION_SUFFIXES), (SourceFileLoader, SOURCE_SUFFIXES)
    )
