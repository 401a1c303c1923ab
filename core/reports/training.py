"""The report of one training run."""

from dataclasses import dataclass
from pathlib import Path

from ..ground.marks import UNKNOWN
from ..learning.choices import Learner
from ..learning.learners import METHODS
from ..learning.model import Model
from ..progress import Progress
from ..training.study import Judged, Study, Trial
from . import learning_charts as charts
from .page import write_page


def settings_of(study: Study, trial: Trial) -> dict[str, str]:
    recipe = study.recipe
    selected = ", ".join(study.names[each] for each in trial.fits[0].classifier.columns)
    return {
        "Labels": study.source,
        "Labelled points used": f"{(study.labels != UNKNOWN).sum():,}",
        "Features": recipe.describe_features(),
        "Feature selection": ", ".join(step.value for step in recipe.selection) or "None",
        "Held out": study.held_out_as,
        "Classes balanced": "Yes" if recipe.balanced else "No",
        "Threshold": "Best F1, after calibration" if recipe.tuned else "The learner's own",
        "Seed": str(recipe.seed),
        **({"Selected in the first fold": selected} if recipe.selection else {}),
    }


def sample_limit(learner: Learner) -> str:
    most = METHODS[learner].most_rows
    return f"{learner.value} learns from a stratified sample of at most {most:,} points."


@dataclass(frozen=True)
class Outcome:
    study: Study
    trial: Trial
    model: Model
    seen: Judged  # the saved model's view of the points that it learned from

    @property
    def before(self) -> Judged:
        return self.study.before(self.trial.held_out.rows)

    @property
    def is_better(self) -> bool:
        return self.trial.held_out.confusion.wrong < self.before.confusion.wrong

    def verdict(self) -> str:
        before, after = self.before.confusion, self.trial.held_out.confusion
        figures = (
            f"Of {after.count:,} held-out points, {before.total_error:.2f}% were wrong before and "
            f"{after.total_error:.2f}% are wrong after."
        )
        if self.is_better:
            return f"The new model is better. {figures}"
        return f"The new model is no better than the starting model. {figures}"

    def effect_of_marks(self) -> str:
        if not self.study.from_marks:
            return ""
        seen, before = self.seen, self.study.before(self.seen.rows)
        marked = self.study.labels[seen.rows] != UNKNOWN
        wrong = [int(((each.found != each.is_ground) & marked).sum()) for each in (before, seen)]
        changed = (seen.found != before.found)[~marked].sum() / max((~marked).sum(), 1)
        return (
            f"With every mark learned, the points that disagree with a mark go from {wrong[0]:,} "
            f"to {wrong[1]:,}. Outside the marks, {changed:.2%} of points change."
        )


def write_training_report(outcome: Outcome, path: Path, progress: Progress) -> None:
    study, trial, seen = outcome.study, outcome.trial, outcome.seen
    known = study.labels[seen.rows] != UNKNOWN
    views = {
        "Starting model, held out": outcome.before,
        "New model, held out (test)": trial.held_out,
        "New model, points it learned from (train)": Judged(
            *(each[known] for each in vars(seen).values())
        ),
    }
    settings = {"Learner": trial.learner.value, **settings_of(study, trial)}
    settings["Threshold"] = f"{outcome.model.threshold:.2f}" + (
        "" if study.from_marks else f" ({settings['Threshold']})"
    )
    write_page(
        "training.html",
        path,
        progress,
        outcome=outcome,
        settings=settings,
        limit=sample_limit(trial.learner),
        views=views,
        folds=[(study.before(fold.rows).confusion, fold.confusion) for fold in trial.folds],
        roc=charts.roc_curves(views),
        reliability=charts.reliability(dict(list(views.items())[:2])),
    )
