"""A caller's arrays as a cloud."""

from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ..cloud.reading import CloudFile
from ..cloud.units import METRE, Assumed
from ..errors import BareEarthError
from ..progress import Progress
from .columns import BATCH, COLOUR, Batch
from .converting import write_as_las


def _columns(
    name: str, given: ArrayLike, names: tuple[str, ...], count: int | None = None
) -> Batch:
    table = np.asarray(given)
    count = len(np.atleast_1d(table)) if count is None else count
    if table.shape != (count, len(names)) or table.dtype.kind not in "fiu" or not count:
        raise BareEarthError(
            f"{name} is {table.shape} of {table.dtype}. Give numbers: a row for each point, with "
            f"the columns {', '.join(names)}."
        )
    if not (is_finite := np.isfinite(table).all(axis=1)).all():
        raise BareEarthError(f"Row {is_finite.argmin()} of {name} is not finite. Leave it out.")
    return dict(zip(names, table.T, strict=True))


def cloud_of_arrays(
    xyz: ArrayLike, returns: ArrayLike | None, colour: ArrayLike | None, folder: Path
) -> CloudFile:
    """In metres. Its file is kept in `folder`."""
    columns = _columns("xyz", xyz, ("x", "y", "z"))
    count = len(columns["x"])
    if returns is not None:
        columns |= _columns("returns", returns, ("return_number", "number_of_returns"), count)
    if colour is not None:
        columns |= _columns("colour", colour, COLOUR, count)

    batches = (
        {name: each[start : start + BATCH] for name, each in columns.items()}
        for start in range(0, count, BATCH)
    )
    write_as_las(batches, path := folder / "points.las", "", path, Progress())
    return CloudFile(path, Assumed(unit=METRE))
