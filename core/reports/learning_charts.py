"""The figures of the reports on training."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..learning.trees import Trees
from ..quality.confusion import area_under_roc, roc_curve
from ..training.overlay import Overlay
from ..training.study import Judged
from .page import new_figure

GROUND_COLOUR, OTHER_COLOUR = "#e3c08d", "#a5cdb0"
DRAWN_LEVELS = 3
RELIABILITY_BINS = 10


def _draw_roc(axes: Axes, curves: Mapping[str, Judged]) -> None:
    for index, (name, judged) in enumerate(curves.items()):
        other, ground = roc_curve(judged.is_ground, judged.chances)
        area = area_under_roc(judged.is_ground, judged.chances)
        style = "-" if index < 10 else "--"
        axes.plot(100 * other, 100 * ground, style, lw=1.3, label=f"{name} ({area:.2f})")
    axes.set(xlabel="Other points accepted (%)", ylabel="Ground found (%)")
    axes.grid(alpha=0.3)


def roc_curves(curves: Mapping[str, Judged]) -> Figure:
    """Whole, and the corner where good learners differ."""
    figure = new_figure(10, 4.6)
    whole, corner = figure.subplots(1, 2)
    for axes in (whole, corner):
        _draw_roc(axes, curves)
    whole.plot([0, 100], [0, 100], ":", color="grey")
    whole.legend(title="Area under the curve (%)", loc="lower right", fontsize=8)
    error = np.median([judged.confusion.total_error for judged in curves.values()])
    reach = float(np.clip(4 * error, 1, 50))
    corner.set(xlim=(0, reach), ylim=(100 - reach, 100), title="The top left corner")
    return figure


def reliability(curves: Mapping[str, Judged]) -> Figure:
    figure = new_figure(5, 4.4)
    axes = figure.subplots()
    axes.plot([0, 100], [0, 100], ":", color="grey")
    for name, judged in curves.items():
        bins = np.minimum(judged.chances * RELIABILITY_BINS, RELIABILITY_BINS - 1).astype(int)
        counts = np.bincount(bins)
        said, seen = (
            100 * np.bincount(bins, values)[counts >= 10] / counts[counts >= 10]
            for values in (judged.chances, judged.is_ground)
        )
        axes.plot(said, seen, "o-", ms=4, label=name)
    axes.set(xlabel="Probability given (%)", ylabel="Points that are ground (%)")
    axes.legend(fontsize=8)
    return figure


def fold_errors(errors: Mapping[str, Sequence[float]]) -> Figure:
    figure = new_figure(8, 1 + 0.33 * len(errors))
    axes = figure.subplots()
    for row, values in enumerate(errors.values()):
        axes.plot(values, [row] * len(values), "o", color="#4878a8", alpha=0.6)
        axes.plot(np.mean(values), row, "|", color="black", ms=16, mew=2)
    axes.set_yticks(range(len(errors)), list(errors))
    axes.set(xlabel="Total error (%): each fold, and their mean", ylim=(len(errors) - 0.5, -0.5))
    axes.set_xlim(left=0)
    axes.grid(axis="x", alpha=0.3)
    return figure


def importance_bars(names: Sequence[str], shares: np.ndarray) -> Figure:
    figure = new_figure(8, 0.9 + 0.24 * len(names))
    axes, order = figure.subplots(), np.argsort(shares)
    bars = axes.barh([names[each] for each in order], 100 * shares[order], color="#4878a8")
    axes.bar_label(bars, fmt="%.1f", padding=2, fontsize=8)
    axes.set(xlabel="Share of XGBoost's total gain (%)")
    axes.margins(x=0.08, y=0.01)
    return figure


def correlation_matrix(names: Sequence[str], matrix: np.ndarray) -> Figure:
    side = min(3.5 + 0.3 * len(names), 10)
    figure = new_figure(side + 1, side)
    axes = figure.subplots()
    figure.colorbar(axes.imshow(matrix, "RdBu_r", vmin=-1, vmax=1), shrink=0.6)
    axes.set_xticks(range(len(names)), names, rotation=50, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(names)), names)
    axes.tick_params(labelsize=8)
    if len(names) <= 12:
        for (row, column), value in np.ndenumerate(matrix):
            colour = "white" if abs(value) > 0.6 else "black"
            axes.text(column, row, f"{value:.2f}", ha="center", va="center", size=8, color=colour)
    return figure


def tree_diagram(
    tree: Trees, names: Sequence[str], rows: np.ndarray, is_ground: np.ndarray
) -> Figure:
    """The top of a tree, with what reaches each node."""
    figure = new_figure(11, 4.8)
    axes = figure.subplots()
    axes.set(xlim=(0, 1), ylim=(-DRAWN_LEVELS - 0.4, 0.4))
    axes.set_axis_off()

    def draw(node: int, level: int, reached: np.ndarray) -> None:
        x, share = (node - 2**level + 0.5) / 2**level, is_ground[reached].mean()
        lines = [f"{reached.mean():.1%} of points", f"{share:.0%} ground"]
        if level < DRAWN_LEVELS and node < tree.feature.shape[1]:
            column, threshold = tree.feature[0, node], tree.threshold[0, node]
            right = rows[:, column] >= threshold
            if (reached & right).any() and (reached & ~right).any():
                lines.insert(0, f"{names[column]}\n< {threshold:.3g}?")
                for side, answer in enumerate(("yes", "no")):
                    across = (side - 0.5) / 2 ** (level + 1)
                    axes.plot([x, x + across], [-level, -level - 1], color="grey", lw=1)
                    white = {"color": "white", "pad": 1}
                    axes.text(x + across / 2, -level - 0.5, answer, ha="center", size=8, bbox=white)
                    draw(2 * node + side, level + 1, reached & (right == side))
        box = {
            "boxstyle": "round",
            "fc": GROUND_COLOUR if share >= 0.5 else OTHER_COLOUR,
            "lw": 0.5,
        }
        axes.text(x, -level, "\n".join(lines), ha="center", va="center", size=8, bbox=box)

    draw(1, 0, np.ones(len(rows), bool))
    return figure


def contour_overlay(overlay: Overlay, heights: np.ndarray) -> Figure:
    figure = new_figure(4.8, 4.8 * float(np.clip(len(overlay.y) / len(overlay.x), 0.3, 1.5)))
    axes = figure.subplots()
    for surface, colour, width in ((overlay.reference, "black", 0.8), (heights, "red", 0.5)):
        if np.isfinite(surface).any():
            axes.contour(
                overlay.x,
                overlay.y,
                surface,
                overlay.levels,
                colors=colour,
                linewidths=width,
                linestyles="solid",
            )
    axes.set(aspect=1, xticks=[], yticks=[])
    return figure
