"""A simulated cloud with its exact labels."""

from dataclasses import dataclass, fields

import numpy as np

from ..cloud.points import make_points


@dataclass(frozen=True)
class LabelledCloud:
    xyz: np.ndarray  # (n, 3) metres
    label: np.ndarray  # (n,) LAS class
    height: np.ndarray  # (n,) metres above the ground
    returns: np.ndarray  # (n, 2) return number, number of returns
    colour: np.ndarray  # (n, 3) 8-bit; black where there is none

    def __len__(self) -> int:
        return len(self.label)

    def select(self, which: np.ndarray) -> "LabelledCloud":
        return LabelledCloud(*(getattr(self, field.name)[which] for field in fields(self)))

    def joined(self, *others: "LabelledCloud") -> "LabelledCloud":
        parts = (self, *others)
        return LabelledCloud(
            *(np.concatenate([getattr(part, each.name) for part in parts]) for each in fields(self))
        )

    def points(self) -> np.ndarray:
        """The cloud as the engine sees it, labels included."""
        x, y, z = self.xyz.T
        returns = self.returns[:, 0], self.returns[:, 1]
        return make_points(x, y, z, label=self.label, returns=returns, colour=tuple(self.colour.T))
