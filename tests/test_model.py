import json
import zipfile

import numpy as np
import pytest
import xgboost

from bareearth.core.errors import BareEarthError
from bareearth.core.learning.model_file import SHIPPED_MODEL, load_model, save_model
from bareearth.core.learning.network import run_network
from bareearth.core.learning.trees import Trees
from bareearth.scripts.training.probe import probe_features


def test_network_gives_what_pytorch_recorded():
    model = load_model()
    outputs, _ = run_network(
        model.network, probe_features().shape, lambda x: np.copyto(x, probe_features())
    )
    np.testing.assert_allclose(outputs[:, ::7, ::7], model.notes["probe"], atol=2e-3, rtol=1e-3)


@pytest.mark.parametrize("depth", [1, 4, 7])
def test_trees_give_what_xgboost_does(depth):
    rng = np.random.default_rng(depth)
    rows = np.round(rng.normal(size=(1000, 5)), 1).astype(np.float32)
    data = xgboost.DMatrix(rows, rows[:, 0] * rows[:, 1] > rows[:, 2], base_margin=np.zeros(1000))
    booster = xgboost.train({"objective": "binary:logistic", "max_depth": depth}, data, 12)
    expected = booster.predict(data, output_margin=True)
    np.testing.assert_allclose(Trees.from_xgboost(booster, depth).scores(rows), expected, atol=1e-5)


def test_the_shipped_model_is_small_and_saves_unchanged(tmp_path):
    save_model(load_model(), tmp_path / "copy.bem")
    assert SHIPPED_MODEL.stat().st_size < 5e6
    assert contents(tmp_path / "copy.bem") == contents(SHIPPED_MODEL)


def contents(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def altered(path, name, change):
    files = contents(SHIPPED_MODEL)
    with zipfile.ZipFile(path, "w") as archive:
        for each, data in (files | {name: change(files)}).items():
            archive.writestr(each, data)
    return path


def test_a_newer_model_asks_for_an_update(tmp_path):
    path = altered(
        tmp_path / "new.bem", "manifest.json", lambda _: json.dumps({"format_version": 99})
    )
    with pytest.raises(BareEarthError, match=r"new\.bem comes from a newer"):
        load_model(path)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("manifest.json", lambda _: b"[]"),
        ("model/network/stem.a.bias.npy", lambda files: files["model/network/head.b.bias.npy"]),
        (
            "model/refine/feature.npy",
            lambda files: files["model/refine/feature.npy"][:-1] + b"\xff",
        ),
        ("model/refine/leaf.npy", lambda files: files["model/refine/leaf.npy"][:-50]),
    ],
)
def test_a_damaged_model_is_refused(tmp_path, name, change):
    with pytest.raises(BareEarthError, match=r"bad\.bem cannot be read"):
        load_model(altered(tmp_path / "bad.bem", name, change))
