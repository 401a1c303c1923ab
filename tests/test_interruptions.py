"""After a full disk or a kill, earlier files are as they were."""

import resource
from pathlib import Path

import pytest
from qgis.core import QgsProcessingException, QgsProcessingFeedback

from running import killed_run, run

pytestmark = pytest.mark.usefixtures("qgis")
OUTPUTS = {
    "OUTPUT_CLOUD": "points.laz",
    "OUTPUT_DTM": "dtm.tif",
    "OUTPUT_CONTOURS": "lines.gpkg",
    "OUTPUT_DXF": "plan.dxf",
}


@pytest.fixture
def earlier(tmp_path):
    for name in OUTPUTS.values():
        (tmp_path / name).write_text("earlier")
    return {key: str(tmp_path / name) for key, name in OUTPUTS.items()}


class FillingDisk(QgsProcessingFeedback):
    """From a line of the log on, the system lets no file grow past 4 kB."""

    def __init__(self, cue):
        super().__init__()
        self.cue = cue

    def pushInfo(self, message):  # noqa: N802
        if message.startswith(self.cue):
            resource.setrlimit(
                resource.RLIMIT_FSIZE, (4096, resource.getrlimit(resource.RLIMIT_FSIZE)[1])
            )


@pytest.mark.parametrize(
    ("cue", "outputs"),
    [
        ("Reading", OUTPUTS),
        ("Finding", OUTPUTS),
        ("Making a terrain model", ["OUTPUT_DTM"]),
        ("Tracing", ["OUTPUT_CONTOURS"]),
        ("Tracing", ["OUTPUT_DXF"]),
    ],
)
def test_a_full_disk_is_a_clear_failure(farm_file, earlier, tmp_path, cue, outputs):
    limits, wanted = (
        resource.getrlimit(resource.RLIMIT_FSIZE),
        {key: earlier[key] for key in outputs},
    )
    with pytest.raises(QgsProcessingException, match="could not be written") as caught:  # noqa: PT012
        try:
            run("terrainfromcloud", feedback=FillingDisk(cue), INPUT=farm_file, **wanted)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "Traceback" not in str(caught.value)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"] * len(OUTPUTS)


def test_a_kill_while_writing_leaves_earlier_files(farm_file, earlier, tmp_path):
    assert killed_run(90, {"INPUT": farm_file, "SCRATCH": tmp_path / "work", **earlier}) == -9
    assert [Path(path).read_text() for path in earlier.values()] == ["earlier"] * len(OUTPUTS)
