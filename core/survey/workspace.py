"""The threads and the scratch folder that one job works with."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..cloud.reading import CloudFile
from ..progress import Progress
from .executor import Executor, open_executor
from .survey import Survey


@dataclass(frozen=True)
class Workspace:
    folder: Path
    executor: Executor

    def load(self, cloud: CloudFile, progress: Progress, **keep: bool) -> Survey:
        """`keep` is as for `Survey.load`."""
        progress.say(f"Reading {cloud.count:,} points. {cloud.units.describe()}")
        survey = Survey(cloud, Path(tempfile.mkdtemp(dir=self.folder)))
        survey.load(self.executor, progress, **keep)
        return survey


@contextmanager
def open_workspace(scratch: Path | None = None, threads: int | None = None) -> Iterator[Workspace]:
    """Working files go in a folder under `scratch`, and are removed at the end."""
    with (
        tempfile.TemporaryDirectory(prefix="bareearth-", dir=scratch) as folder,
        open_executor(threads) as executor,
    ):
        yield Workspace(Path(folder), executor)
