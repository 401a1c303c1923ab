"""The `bareearth` command, for machines with no QGIS."""

import argparse
import signal
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from tqdm import tqdm

from . import __version__
from .core.errors import BareEarthError, Cancelled
from .core.survey.resources import LEAST_MEMORY, USUAL_MEMORY, Resources

STOPPED = 130  # as a shell reports Ctrl+C
CLOUD = "a LAS, LAZ, PLY, PCD or text file, a .vpc, or a folder of tiles"


class _Terminal:
    """The bar is drawn only on a terminal. In a log, the statuses take its place."""

    def __init__(self, is_quiet: bool) -> None:
        layout = "{percentage:3.0f}%|{bar:25}| {elapsed}  {desc}"
        self.bar = tqdm(
            total=1, bar_format=layout, disable=is_quiet or None, leave=False, miniters=0
        )
        self._is_quiet, self._is_cancelled = is_quiet, False

    def advance(self, fraction: float) -> None:
        self.bar.update(min(fraction, 1) - self.bar.n)

    def say(self, message: str) -> None:
        if not self._is_quiet:
            self.warn(message)

    def show(self, status: str) -> None:
        (self.say if self.bar.disable else self.bar.set_description_str)(status)

    def warn(self, message: str) -> None:
        self.bar.write(message, sys.stderr)

    def cancel(self, *_: object) -> None:
        self._is_cancelled = True

    def is_cancelled(self) -> bool:
        return self._is_cancelled


def _at_least(kind: type, least: float) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not least <= kind(text) < 1e9:
            raise argparse.ArgumentTypeError(f"give {least:g} or more")
        return kind(text)

    return number


def _parser() -> argparse.ArgumentParser:
    job = argparse.ArgumentParser(add_help=False)
    job.add_argument("input", metavar="IN", help=CLOUD)
    job.add_argument("--model", help="a .bem file; by default the shipped model")
    job.add_argument("--reclassify", action="store_true", help="also points not of class 0, 1 or 2")
    job.add_argument("--crs", default="", help="such as EPSG:25832, if the file's is wrong or none")
    job.add_argument(
        "--threads", type=_at_least(int, 1), default=0, help="by default one to a core"
    )
    job.add_argument(
        "--memory", type=_at_least(float, LEAST_MEMORY), default=USUAL_MEMORY, help="in GB"
    )
    job.add_argument(
        "--scratch", type=Path, help="the working folder; by default the temporary one"
    )
    job.add_argument("--scheduler", default="", help="the address of a Dask scheduler")
    job.add_argument("--quiet", action="store_true", help="print only warnings and errors")

    parser = argparse.ArgumentParser(
        "bareearth", description="Ground, terrain and contours from point clouds."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    sample = commands.add_parser("sample", help="write a synthetic survey to try")
    sample.add_argument("output", metavar="OUT", help="a .laz or .las file")
    sample.set_defaults(quiet=True)
    classify = commands.add_parser("classify", parents=[job], help="find the ground")
    classify.add_argument("output", metavar="OUT", help="a .laz or .las file, or a .vpc for tiles")
    terrain = commands.add_parser("terrain", parents=[job], help="and make a DTM and contours")
    terrain.add_argument("output", metavar="OUT_DIR", help="a folder for the three results")
    terrain.add_argument("--resolution", type=float, help="in the cloud's horizontal unit")
    terrain.add_argument(
        "--interval", type=float, help="of the contours, in the unit of the heights"
    )
    return parser


def _run(given: argparse.Namespace, terminal: _Terminal) -> None:
    from . import api  # late, so that help comes at once

    if given.command == "sample":
        api.sample(given.output)
        return
    resources = Resources(given.scratch, given.threads, given.memory, given.scheduler)
    options = api.Options(given.model, given.reclassify, given.crs, resources, terminal)
    if given.command == "classify":
        api.classify(given.input, given.output, options)
    else:
        steps = {"resolution": given.resolution, "interval": given.interval}
        api.terrain(given.input, given.output, options, **steps)


def main(arguments: Sequence[str] | None = None) -> int:
    given = _parser().parse_args(arguments)
    terminal = _Terminal(given.quiet)
    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, terminal.cancel)
    with terminal.bar:
        try:
            _run(given, terminal)
        except BareEarthError as error:
            terminal.warn(f"bareearth: {error}")
            return 1
        except ModuleNotFoundError as error:
            terminal.warn(f"bareearth: this needs the library {error.name}. Install it with pip.")
            return 1
        except Cancelled:
            terminal.warn("bareearth: stopped. Nothing was written.")
            return STOPPED
    return 0


if __name__ == "__main__":
    sys.exit(main())
