"""Build the shipped model from the simulator and a folder of labelled clouds, on a CPU.

Run it again after an interruption, and it goes on from what is in the work folder.
"""

import argparse
import json
import logging
from collections.abc import Callable
from dataclasses import asdict, dataclass, fields
from functools import partial
from pathlib import Path

import numpy as np

from ..core.learning.model import StagedModel
from ..core.learning.model_file import SHIPPED_MODEL, save_model
from ..core.outputs import staged_outputs
from ..core.survey.executor import open_executor
from .training import examples, torch_network
from .training.fit_network import fit_network
from .training.fit_trees import fit_trees, training_rows
from .training.probe import probe_features
from .training.real_sites import clouds_in, load_site

SHARD = 250  # examples to a file
FRESH_SEEDS = 1_000_000  # the trees learn from scenes that the network has not seen
THRESHOLD = 0.53  # chosen on the validation sites: a false ground point harms the terrain more

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Recipe:
    simulated: int = 9_000  # scenes for the network
    real: int = 2_250  # cuts of the labelled clouds for the network
    steps: int = 12_000
    for_trees: int = 1_500  # half scenes, half cuts


def _grids(
    make: Callable[[int], examples.Example], count: int, folder: Path
) -> list[tuple[np.ndarray, float]]:
    """The stored cells and cell size of examples 0 to `count`, kept on disk in shards."""

    def shard(first: int) -> list[tuple[np.ndarray, float]]:
        path = folder / f"{first}.npz"
        if not path.exists():
            made = filter(examples.is_usable, map(make, range(first, min(first + SHARD, count))))
            arrays = {
                f"{index} {each.cell_size}": examples.stored_cells(each)
                for index, each in enumerate(made)
            }
            with staged_outputs() as outputs:
                np.savez(outputs.stage(path), allow_pickle=False, **arrays)
            log.info("Examples: %s %d of %d", folder.name, first, count)
        with np.load(path) as stored:
            return [(stored[name], float(name.split()[1])) for name in stored.files]

    with open_executor() as executor:
        return [grid for grids in executor.map(shard, range(0, count, SHARD)) for grid in grids]


def _claim(work: Path, notes: dict) -> None:
    """Work is reused only for the recipe and clouds that it was done for."""
    record = work / "recipe.json"
    if record.exists() and json.loads(record.read_text()) != notes:
        raise SystemExit(f"{work} holds work for other clouds or settings. Use an empty folder.")
    work.mkdir(parents=True, exist_ok=True)
    record.write_text(json.dumps(notes))


def train(paths: list[Path], work: Path, recipe: Recipe) -> StagedModel:
    notes: dict = {"trained_on": [path.name for path in paths], "recipe": asdict(recipe)}
    _claim(work, notes)
    sites = [load_site(path) for path in paths]

    grids = _grids(examples.simulated, recipe.simulated, work / "simulated")
    grids += _grids(partial(examples.real, sites), recipe.real, work / "real")
    weights = fit_network(grids, recipe.steps, work / "network.pt")
    # Rounded as the file will hold them, so that the trees learn from the network that ships.
    network = {name: each.astype(np.float16).astype(np.float32) for name, each in weights.items()}
    notes["probe"] = torch_network.predict(network, probe_features())[:, ::7, ::7].tolist()

    def rows(seed: int) -> np.ndarray | None:
        example = examples.for_trees(sites, seed)
        return training_rows(example, network) if examples.is_usable(example) else None

    log.info("Trees")
    with open_executor() as executor:
        tables = executor.map(rows, range(FRESH_SEEDS, FRESH_SEEDS + recipe.for_trees))
        table = np.concatenate([each for each in tables if each is not None])
    return StagedModel(network, *fit_trees(table), THRESHOLD, notes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labelled", type=Path, help="a folder of clouds with ground in class 2")
    parser.add_argument("work", type=Path, help="a folder for about 7 GB of examples")
    parser.add_argument("--output", type=Path, default=SHIPPED_MODEL)
    parser.add_argument(
        "--hold-out", nargs="+", default=[], help="how the names of clouds to skip start"
    )
    for field in fields(Recipe):
        parser.add_argument(f"--{field.name}", type=int, default=field.default)
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    recipe = Recipe(*(getattr(arguments, field.name) for field in fields(Recipe)))
    paths = [
        each
        for each in clouds_in(arguments.labelled)
        if not each.name.startswith(tuple(arguments.hold_out))
    ]
    model = train(paths, arguments.work, recipe)
    with staged_outputs() as outputs:
        save_model(model, outputs.stage(arguments.output))
    log.info("Wrote %s", arguments.output)


if __name__ == "__main__":
    main()
