"""Each learner through the model file, and the steps round fitting."""

import zipfile

import numpy as np
import pytest
import xgboost
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn import metrics
from sklearn.neighbors import KNeighborsClassifier

from bareearth.core.features.local_features import LocalFeatures
from bareearth.core.learning.calibration import THRESHOLDS, best_f1_threshold, calibrate
from bareearth.core.learning.choices import Learner, Selection, Split
from bareearth.core.learning.classifier import Classifier
from bareearth.core.learning.learners import METHODS, NEIGHBOURS, Task
from bareearth.core.learning.model import PaperModel
from bareearth.core.learning.model_file import load_model, save_model
from bareearth.core.learning.selection import select_columns
from bareearth.core.learning.splits import held_out_parts, spatial_blocks, stratified_sample
from bareearth.core.quality.confusion import Confusion, area_under_roc


def table(seed, count=1500):
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(count, 5)).astype(np.float32)
    return rows, rng.random(count) < expit(4 * rows[:, 0] - 3 * rows[:, 1] + rows[:, 2] ** 2)


def library_scores(learner, fitted, task, rows):
    if learner is Learner.XGBOOST:
        return fitted.predict(xgboost.DMatrix(rows))
    if learner is Learner.NEAREST:
        fitted = KNeighborsClassifier(NEIGHBOURS).fit(task.rows, task.is_ground)
    if learner in (Learner.SVM, Learner.LINEAR_SVM):
        return expit(fitted.decision_function(rows))
    return fitted.predict_proba(rows)[:, 1]


@pytest.mark.parametrize("learner", Learner)
def test_a_saved_learner_predicts_what_its_library_does(learner, tmp_path):
    task, (rows, is_ground), method = Task(*table(0)), table(1), METHODS[learner]
    shape, fitted = method.fit(task)
    unscaled = np.zeros(5, np.float32), np.ones(5, np.float32)
    classifier = Classifier(learner.value, shape, method.link, np.arange(5), *unscaled)
    save_model(PaperModel(LocalFeatures(), classifier, 0.5, {}), tmp_path / "model.bem")

    scores = load_model(tmp_path / "model.bem").classifier.scores(rows)
    chances = scores if method.link == "probability" else expit(scores)
    np.testing.assert_allclose(chances, library_scores(learner, fitted, task, rows), atol=1e-5)
    assert ((chances > 0.5) == is_ground).mean() > 0.8
    with zipfile.ZipFile(tmp_path / "model.bem") as archive:
        assert {name.rpartition(".")[2] for name in archive.namelist()} == {"json", "npy"}


@given(st.integers(0, 1000))
def test_measures_match_scikit_learn(seed):
    rows, is_ground = table(seed, 200)
    chances = np.round(expit(rows[:, 0]), 1)  # with ties
    found = chances > 0.5
    measures = Confusion.of(is_ground, found).measures()
    for name, expected in {
        "Accuracy": metrics.accuracy_score,
        "Sensitivity": metrics.recall_score,
        "Precision": metrics.precision_score,
        "F1": metrics.f1_score,
        "Kappa": metrics.cohen_kappa_score,
    }.items():
        assert measures[name] == pytest.approx(100 * expected(is_ground, found))
    area = 100 * metrics.roc_auc_score(is_ground, chances)
    assert area_under_roc(is_ground, chances) == pytest.approx(area)


def test_the_threshold_maximises_f1():
    rows, is_ground = table(0)
    chances = expit(rows[:, 0] - 1)
    best = max(metrics.f1_score(is_ground, chances >= each) for each in THRESHOLDS)
    assert metrics.f1_score(is_ground, chances >= best_f1_threshold(chances, is_ground)) == best


def test_calibration_finds_the_true_logits():
    rng = np.random.default_rng(0)
    true = rng.normal(0, 3, 50_000)
    slope, offset = calibrate((true + 1) * 4, rng.random(len(true)) < expit(true))
    assert (slope, offset) == pytest.approx((0.25, -1), rel=0.05)


def test_selection_drops_the_constant_the_copy_and_the_useless():
    rows, _ = table(0, 5000)
    is_ground = rows[:, 0] + rows[:, 1] > 0
    rows[:, 2], rows[:, 3] = 1, rows[:, 0] + 0.3 * rows[:, 3]
    kept = [select_columns(rows, is_ground, list(Selection)[:n], lambda: None) for n in (1, 2, 3)]
    assert [each.tolist() for each in kept] == [[0, 1, 3, 4], [0, 1, 4], [0, 1]]


@given(st.integers(0, 1000), st.integers(2, 10))
def test_folds_hold_out_each_block_whole_and_once(seed, folds):
    rows, is_ground = table(seed)
    blocks = spatial_blocks(rows[:, :2] * 100)
    parts = held_out_parts(blocks, is_ground, Split.BLOCKS, folds, seed)
    assert (np.sum(parts, axis=0) == 1).all()
    assert not any(set(blocks[part]) & set(blocks[~part]) for part in parts)


def test_the_random_split_and_samples_keep_the_classes_shares():
    _, is_ground = table(0)
    (held,) = held_out_parts(np.arange(1500), is_ground, Split.RANDOM, 1, 0)
    assert (held[is_ground].mean(), held[~is_ground].mean()) == pytest.approx((0.3, 0.3), abs=0.005)
    for balanced, share in ((False, is_ground.mean()), (True, 0.5)):
        sample = stratified_sample(is_ground, 300, np.random.default_rng(0), balanced=balanced)
        assert is_ground[sample].mean() == pytest.approx(share, abs=0.01)
