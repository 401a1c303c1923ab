"""A labelled cloud as a survey, so that training sees just what a run would."""

from collections.abc import Iterator
from contextlib import contextmanager

from ...core.cloud.reading import CloudFile
from ...core.progress import Progress
from ...core.simulation.cloud import LabelledCloud
from ...core.simulation.sample import write_cloud
from ...core.survey.loading import load_survey
from ...core.survey.resources import Resources
from ...core.survey.survey import Keep, Survey
from ...core.survey.workspace import Workspace, open_workspace


@contextmanager
def survey_of(cloud: LabelledCloud) -> Iterator[tuple[Survey, Workspace]]:
    with open_workspace(Resources(threads=1)) as work:
        write_cloud(cloud, path := work.new_folder() / "cloud.las", labelled=True)
        yield load_survey(CloudFile(path), work, Progress(), Keep(noise=True)), work
