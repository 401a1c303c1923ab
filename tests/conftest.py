import tempfile

import pytest
from hypothesis import settings

import scenes
from support import write_las

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def own_temporary_folder(tmp_path_factory):
    """Interrupted jobs leave their work there."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TMPDIR", folder := str(tmp_path_factory.mktemp("temporary")))
        patch.setattr(tempfile, "tempdir", folder)
        yield


@pytest.fixture(scope="session")
def qgis():
    """Real QGIS, with the plugin loaded as QGIS would load it."""
    from osgeo import gdal
    from qgis.core import QgsApplication

    import bareearth

    gdal.UseExceptions()
    application = QgsApplication([], False)
    application.initQgis()
    plugin = bareearth.classFactory(None)
    plugin.initProcessing()
    yield application
    plugin.unload()


@pytest.fixture(scope="session")
def farm():
    return scenes.farm()


@pytest.fixture(scope="session")
def farm_file(farm, tmp_path_factory):
    return write_las(tmp_path_factory.mktemp("farm") / "farm.laz", farm.xyz)
