"""The settings of a training run."""

from dataclasses import dataclass

from ..features.cluster_features import ClusterFeatures
from ..features.local_features import LocalFeatures
from ..learning.choices import USUAL_FOLDS, USUAL_PENALTY, Selection, Split
from ..learning.model import StagedModel


@dataclass(frozen=True)
class Recipe:
    start: StagedModel  # the model to learn on from, and to be measured against
    features: LocalFeatures | ClusterFeatures | None = None  # None is ours
    split: Split = Split.BLOCKS
    folds: int = USUAL_FOLDS
    selection: tuple[Selection, ...] = ()
    balanced: bool = False
    tuned: bool = True  # calibrate, and move the threshold to maximise F1
    penalty: float = USUAL_PENALTY
    seed: int = 0

    def describe_features(self) -> str:
        if isinstance(self.features, LocalFeatures):
            return f"{', '.join(self.features.names)}, within {self.features.radius:g} m"
        if isinstance(self.features, ClusterFeatures):
            clustering = self.features.clustering
            columns = ", ".join(clustering.columns)
            return f"PCA {self.features.reading} of {clustering.method} clusters on {columns}"
        return "Bare Earth's own"
