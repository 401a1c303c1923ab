"""Damaged files give only our own errors. FUZZ_SECONDS makes each test run for that long."""

import contextlib
import io
import itertools
import os
import random
import re
import time
import zipfile
from pathlib import Path

import numpy as np
import pytest

from bareearth.core.cloud.units import Assumed
from bareearth.core.cloud.vpc import write_vpc
from bareearth.core.errors import BareEarthError
from bareearth.core.evidence.checkpoint_columns import read_checkpoints
from bareearth.core.evidence.point_lists import read_point_list
from bareearth.core.features.surface_points import FEATURE_COUNT
from bareearth.core.formats.opening import open_cloud
from bareearth.core.learning.model import PaperModel
from bareearth.core.learning.model_file import load_model
from bareearth.core.progress import Progress
from support import converted, write_las
from tiling import write_list

ROUNDS = 300
TOKENS = (
    b'-1|0|1e999|nan|9999999999999999999999|null|[]|{}|""|"x"|true|\n|,|;|"| |\x00|\xff|\r|0.5|#'
).split(b"|")
ROWS = b"512010.25 5400980.5 299.56 7\n512080.125 5400975 307.003 8\n512035 5401030.75 298.5 9\n"
PLY = (
    b"ply\nformat %s 1.0\nelement vertex 3\nproperty double x\nproperty double y\n"
    b"property double z\nproperty float i\nend_header\n"
)
PCD = b"FIELDS x y z rgb\nSIZE 8 8 8 4\nTYPE F F F F\nCOUNT 1 1 1 1\nPOINTS 3\nDATA %s\n"
BINARY = np.loadtxt(io.BytesIO(ROWS), "f8,f8,f8,f4").tobytes()
PACKED = b"\x07" + BINARY[16:24] + b"\xe0\x43\x07"  # eight bytes, and a copy of 76 more
CLOUDS = [
    ("a.xyz", ROWS),
    ("a.pts", b"3\n" + ROWS),
    ("a.csv", b"Site\nX;Y;Z;Class\n" + ROWS.replace(b" ", b";").replace(b".", b",")),
    ("a.ply", PLY % b"ascii" + ROWS),
    ("a.ply", PLY % b"binary_little_endian" + BINARY),
    ("a.pcd", PCD % b"ascii" + ROWS),
    ("a.pcd", PCD % b"binary" + BINARY),
    ("a.pcd", PCD % b"binary_compressed" + np.uint32([len(PACKED), 84]).tobytes() + PACKED),
]


def damaged(data, rng):
    for _ in range(rng.randint(1, 3)):
        words = [word.span() for word in re.finditer(rb'[\w.+-]+|"[^"]*"', data[:20_000])] or [
            (0, 0)
        ]
        at, (start, end) = rng.randint(0, len(data)), rng.choice(words)
        data = rng.choice(
            [
                data[:at],
                data[:at] + rng.randbytes(1) + data[at + 1 :],
                data[:at] + rng.choice(TOKENS) + data[at:],
                data[:start] + rng.choice(TOKENS) + data[end:],
                data[:start] + data[slice(*rng.choice(words))] + data[end:],
                data[:at] + data[at // 2 :],
            ]
        )
    return data


def fuzz(attempt):
    """Gives how many attempts were read without an error."""
    until, read = time.monotonic() + float(os.environ.get("FUZZ_SECONDS", 0)), 0
    for seed in itertools.count():
        if seed >= ROUNDS and time.monotonic() > until:
            print(f"{seed:,} files, of which {read:,} were read")
            return read
        with contextlib.suppress(BareEarthError):
            attempt(random.Random(seed))
            read += 1


def test_clouds_and_checkpoints(tmp_path):
    def attempt(rng):
        name, data = rng.choice(CLOUDS)
        (path := tmp_path / name).write_bytes(damaged(data, rng))
        if name.endswith((".xyz", ".csv")) and rng.random() < 0.4:
            read_checkpoints(read_point_list(path), lambda x, y: np.where(x < y, 300.0, np.nan))
        else:
            converted(path)

    for name, data in CLOUDS:
        (tmp_path / name).write_bytes(data)
        assert len(converted(tmp_path / name)) == 3
    assert fuzz(attempt) > 10


def test_virtual_point_clouds(tmp_path):
    tiles = [write_las(tmp_path / name, np.eye(3)) for name in ("a.laz", "b.las")]
    write_vpc(path := tmp_path / "list.vpc", tiles, "")
    lists = path.read_bytes(), write_list(path, ["a.laz", tiles[1].as_uri()]).read_bytes()

    def attempt(rng):
        path.write_bytes(damaged(rng.choice(lists), rng))
        cloud = open_cloud(path, Assumed(), lambda: tmp_path, Progress())
        assert sum(len(chunk) for _, chunk in cloud.numbered_chunks(Progress())) in (3, 6)

    assert fuzz(attempt) > 10


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # a sound file may hold absurd weights
def test_model_files(tmp_path):
    models = []
    for stored in sorted((Path(__file__).parent / "models").glob("*.bem")):
        with zipfile.ZipFile(stored) as archive:
            models.append({name: archive.read(name) for name in archive.namelist()})

    def attempt(rng):
        files, path = dict(rng.choice(models)), tmp_path / "model.bem"
        name = rng.choice(["manifest.json", rng.choice(list(files))])
        files[name] = damaged(files[name], rng)
        with zipfile.ZipFile(path, "w") as archive:
            for each, data in files.items():
                archive.writestr(each, data)
        if rng.random() < 0.1:
            path.write_bytes(damaged(path.read_bytes(), rng))
        model = load_model(path)
        width = len(model.features.names) if isinstance(model, PaperModel) else FEATURE_COUNT
        assert model.probabilities(np.ones((4, width), np.float32)).shape == (4,)

    assert fuzz(attempt) > 10
