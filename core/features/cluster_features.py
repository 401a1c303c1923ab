"""Zhao's features: each point described by the PCA of its cluster."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..progress import Progress
from ..survey.executor import Executor
from ..survey.survey import Survey
from ..survey.tiles import Run
from .clusters import NO_CLUSTER, Clustering, find_clusters
from .names import CLUSTER_READINGS
from .principal_axes import Moments


@dataclass(frozen=True)
class ClusterFeatures:
    clustering: Clustering
    reading: str = CLUSTER_READINGS[0]  # its cluster's loadings √S·Vᵀ, or a point's scores B·V

    def __post_init__(self) -> None:
        if self.reading not in CLUSTER_READINGS:
            raise ValueError("the reading is unknown")

    @property
    def names(self) -> tuple[str, ...]:
        columns = self.clustering.columns
        axes = range(1, len(columns) + 1)
        if self.reading == "scores":
            return tuple(f"Score {axis}" for axis in axes)
        return tuple(f"Loading {axis}, {column}" for axis in axes for column in columns)

    def tables(
        self, survey: Survey, executor: Executor, progress: Progress
    ) -> Iterator[tuple[Run, np.ndarray]]:
        """Each run with a float32 row for each point. A point in no cluster has zeros."""
        finding, assigning = progress.split(1, 2)
        clusters, columns = find_clusters(survey, self.clustering, finding), self.clustering.columns
        moments = Moments(clusters.count, np.zeros(len(columns)))
        moments.add(clusters.rows, clusters.member_of)
        axes = moments.axes(up=columns.index("Z") if "Z" in columns else -1)
        loadings = np.sqrt(axes.singular)[..., None] * axes.directions

        def table(run: Run) -> tuple[Run, np.ndarray]:
            rows, own = clusters.assign(survey, run)
            if self.reading == "scores":
                rows = np.einsum("nad,nd->na", axes.directions[own], rows - axes.means[own])
            else:
                rows = loadings[own].reshape(len(rows), -1)
            return run, (rows * (own != NO_CLUSTER)[:, None]).astype(np.float32)

        return executor.map_with(assigning, table, survey.all_runs())
