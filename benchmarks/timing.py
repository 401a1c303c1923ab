"""Time and peak memory of whole processes, which take turns."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

EMPTY_RUN = ["qgis_process", "help", "bareearth:createdtm"]
FILES = {"OUTPUT_CLOUD": "points.laz", "OUTPUT_DTM": "dtm.tif", "OUTPUT_CONTOURS": "lines.gpkg"}


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:7.1f} s{self.megabytes:6.0f} MB"

    def then(self, later: "Cost") -> "Cost":
        return Cost(self.seconds + later.seconds, max(self.megabytes, later.megabytes))


def processing(algorithm: str, **parameters: object) -> list[str]:
    pairs = [f"{key}={value}" for key, value in parameters.items()]
    return [
        "qgis_process",
        "run",
        algorithm if ":" in algorithm else f"bareearth:{algorithm}",
        "--",
        *pairs,
    ]


def results_of(command: list[str]) -> dict[str, Any]:
    """Of a Processing algorithm."""
    done = subprocess.run([command[0], "--json", *command[1:]], capture_output=True, check=True)
    return json.loads(done.stdout)["results"]


def measure(command: list[str]) -> Cost:
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            log.seek(0)
            sys.exit(f"{' '.join(command)} failed:\n{log.read()}")
    return Cost(seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6)


def grown(site: Path, millions: float, output: Path, *options: str) -> Path:
    """Not in this process, since those that it starts would report its peak memory."""
    growing = f"{__package__}.growing"
    measure([sys.executable, "-m", growing, str(site), str(millions), str(output), *options])
    return output


def main_job(source: Path, folder: Path, **more: object) -> list[str]:
    """With three outputs, named in FILES."""
    paths = {key: folder / name for key, name in FILES.items()}
    if source.is_dir():
        paths["OUTPUT_CLOUD"] = paths["OUTPUT_CLOUD"].with_suffix(".vpc")
    return processing("terrainfromcloud", INPUT=source, **paths, **more)


def in_turns(commands: Mapping[str, list[str]], runs: int) -> dict[str, Cost]:
    """Medians, less QGIS's own start-up for the commands that have it."""
    turns, empty = [], []
    for _ in range(runs):
        empty += [measure(EMPTY_RUN).seconds for _ in range(3)]
        turns.append([measure(each) for each in commands.values()])
    return {
        name: Cost(seconds - np.median(empty) * (command[0] == EMPTY_RUN[0]), megabytes)
        for (name, command), (seconds, megabytes) in zip(
            commands.items(), np.median(turns, axis=0), strict=True
        )
    }
