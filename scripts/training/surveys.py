"""A labelled cloud as a survey, so that training sees just what a run would."""

from collections.abc import Iterator
from contextlib import contextmanager

from ...core.cloud.reading import CloudFile
from ...core.progress import Progress
from ...core.simulation.cloud import LabelledCloud
from ...core.simulation.sample import write_cloud
from ...core.survey.executor import Executor
from ...core.survey.survey import Survey
from ...core.survey.workspace import open_workspace


@contextmanager
def survey_of(cloud: LabelledCloud) -> Iterator[tuple[Survey, Executor]]:
    with open_workspace(threads=1) as work:
        write_cloud(cloud, work.folder / "cloud.las", labelled=True)
        cloud_file = CloudFile(work.folder / "cloud.las")
        yield work.load(cloud_file, Progress(), keep_noise=True), work.executor
