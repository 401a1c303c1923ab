"""What a job may use. None of it changes the result. The dialogs read this, so it is light."""

import os
from dataclasses import dataclass
from pathlib import Path

USUAL_MEMORY, LEAST_MEMORY = 4.0, 1.0  # GB
BASE_MEMORY, THREAD_MEMORY = 0.6, 0.4  # GB: for the libraries, and for each block in hand


@dataclass(frozen=True)
class Resources:
    scratch: Path | None = None  # by default, the system's temporary folder
    threads: int = 0  # zero for one to a core
    memory: float = USUAL_MEMORY
    scheduler: str = ""  # the address of a Dask scheduler

    def thread_count(self) -> int:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        fitting = int((self.memory - BASE_MEMORY) / THREAD_MEMORY + 1e-9)
        return max(min(self.threads or cores or 1, fitting), 1)
