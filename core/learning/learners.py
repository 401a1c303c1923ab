"""Fit each learner with its library, and keep it as one of three shapes."""

import threading
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

from . import boosting
from .choices import USUAL_PENALTY, Learner
from .classifier import Link, Shape
from .shapes import Layers, Sample
from .trees import Trees

DEEPEST = 12  # trees are kept complete, so each level doubles their size
LEAST_LEAF = 5
NEIGHBOURS = 15
EPOCHS = 30

# liblinear has one random generator for the whole process.
_LIBLINEAR = threading.Lock()


@dataclass(frozen=True)
class Task:
    rows: np.ndarray  # float32
    is_ground: np.ndarray
    seed: int = 0
    penalty: float = USUAL_PENALTY
    check: Callable[[], None] = lambda: None


Fitted = tuple[Shape, Any]  # and the library's own object


def _xgboost(task: Task) -> Fitted:
    booster = boosting.boost(task.rows, task.is_ground, boosting.PAPER, task.check)
    return Trees.from_xgboost(booster, int(boosting.PAPER["max_depth"])), booster


def _tree(task: Task) -> Fitted:
    tree = DecisionTreeClassifier(max_depth=8, min_samples_leaf=20, random_state=task.seed)
    return Trees.from_scikit([tree.fit(task.rows, task.is_ground)]), tree


def _forest(task: Task, trees: int, step: int, features: str | None) -> Fitted:
    """With every feature open to each split, a forest is bagged trees."""
    forest = RandomForestClassifier(
        max_depth=DEEPEST,
        min_samples_leaf=LEAST_LEAF,
        max_features=features,
        random_state=task.seed,
        warm_start=True,
    )
    for count in range(step, trees + 1, step):
        task.check()
        forest.set_params(n_estimators=count).fit(task.rows, task.is_ground)
    return Trees.from_scikit(forest.estimators_), forest


def _linear(estimator: Any, task: Task) -> Fitted:
    # Stopping a little short is no fault: the held-out figures say how good the result is.
    warnings.filterwarnings("ignore", category=ConvergenceWarning)
    estimator.fit(task.rows.astype(np.float64), task.is_ground)
    return Layers((estimator.coef_.T,), (estimator.intercept_,)), estimator


def _linear_svm(task: Task) -> Fitted:
    box = 1 / (2 * len(task.rows) * task.penalty)
    with _LIBLINEAR:
        return _linear(LinearSVC(C=box, loss="hinge", dual=True, random_state=task.seed), task)


def _nearest(task: Task) -> Fitted:
    votes = task.is_ground.astype(np.float32)
    return Sample(task.rows, votes, nearest=min(NEIGHBOURS, len(votes))), None


def _svm(task: Task) -> Fitted:
    svm = SVC(gamma=1 / task.rows.shape[1]).fit(task.rows, task.is_ground)
    support = task.rows[svm.support_]
    return Sample(support, svm.dual_coef_[0], gamma=svm.gamma, bias=float(svm.intercept_[0])), svm


def _bayes(task: Task) -> Fitted:
    """The log ratio of two Gaussians is linear in the features and their squares."""
    bayes = GaussianNB(var_smoothing=1e-6).fit(task.rows.astype(np.float64), task.is_ground)
    mean, variance = bayes.theta_, np.maximum(bayes.var_, 1e-12)
    weights = np.hstack([mean / variance, -0.5 / variance])
    biases = np.log(bayes.class_prior_) - 0.5 * (np.log(variance) + mean**2 / variance).sum(axis=1)
    return Layers((np.diff(weights, axis=0).T,), (np.diff(biases),), squares=True), bayes


def _network(task: Task, hidden: tuple[int, ...]) -> Fitted:
    # A generator rather than a seed, or every epoch would be shuffled alike.
    network = MLPClassifier(
        hidden, learning_rate_init=0.003, random_state=np.random.RandomState(task.seed)
    )
    for _ in range(int(np.clip(3e5 / len(task.rows), EPOCHS, 10 * EPOCHS))):
        task.check()
        network.partial_fit(task.rows, task.is_ground, classes=[False, True])
    return Layers(tuple(network.coefs_), tuple(network.intercepts_)), network


@dataclass(frozen=True)
class Method:
    fit: Callable[[Task], Fitted]
    link: Link
    most_rows: int  # beyond which it takes a stratified sample
    standardised: bool = True


METHODS = {
    Learner.XGBOOST: Method(_xgboost, "logit", 300_000, False),
    Learner.TREE: Method(_tree, "probability", 80_000, False),
    Learner.BAGGING: Method(lambda task: _forest(task, 30, 2, None), "probability", 20_000, False),
    Learner.FOREST: Method(
        lambda task: _forest(task, 100, 5, "sqrt"), "probability", 40_000, False
    ),
    Learner.LOGISTIC: Method(lambda task: _linear(LogisticRegression(), task), "logit", 200_000),
    Learner.NEAREST: Method(_nearest, "probability", 20_000),
    Learner.SVM: Method(_svm, "logit", 8_000),
    Learner.BAYES: Method(_bayes, "logit", 300_000),
    Learner.NETWORK: Method(lambda task: _network(task, (16,)), "logit", 80_000),
    Learner.PERCEPTRON: Method(lambda task: _network(task, (64, 32, 16)), "logit", 80_000),
    Learner.LINEAR_SVM: Method(_linear_svm, "logit", 50_000),
}
