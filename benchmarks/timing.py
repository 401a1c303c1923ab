"""Time and peak memory of whole processes, which take turns."""

import os
import subprocess
import sys
import tempfile
import time

import numpy as np


def our_command(name: str, **parameters: object) -> list[str]:
    pairs = [f"{key}={value}" for key, value in parameters.items()]
    return ["qgis_process", "run", f"bareearth:{name}", "--", *pairs]


def measure(command: list[str]) -> tuple[float, float]:
    """Seconds, and peak resident memory in MB."""
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            log.seek(0)
            sys.exit(f"{' '.join(command)} failed:\n{log.read()}")
    return seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def compare(title: str, commands: dict[str, list[str]], runs: int) -> None:
    """The first command is the peer's."""
    commands = commands | {"QGIS's start-up alone": ["qgis_process", "help", "bareearth:createdtm"]}
    turns = [[measure(each) for each in commands.values()] for _ in range(runs + 1)]
    medians = np.median(turns[1:], axis=0)
    print(f"{title}: medians of {runs}, start-up included")
    for name, (seconds, megabytes) in zip(commands, medians, strict=True):
        ratio = medians[0, 0] / seconds
        print(f"  {name:24}{seconds:7.2f} s{megabytes:7.0f} MB{ratio:7.2f} x the peer's speed")
