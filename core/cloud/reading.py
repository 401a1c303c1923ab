"""Read LAS and LAZ files in chunks."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import laspy
import numpy as np

from ..digests import digest
from ..errors import BareEarthError, Cancelled, Interrupted
from ..progress import Progress
from .classes import FIRST_MODERN_FORMAT
from .counting import has_even_chunks, is_pointwise, true_count
from .points import DETAIL, decode_records
from .units import Assumed, Units, read_units

# Ten of LAZ's own chunks. lazrs holds the GIL while it works, so more would stall QGIS's window.
CHUNK_POINTS = 500_000
FIRST_POINTS = 20_000  # that the units are checked by
MOST_NAMED = 20  # damaged tiles

Layers = laspy.DecompressionSelection
# What `usable_points` and `details` read. LAZ 1.4 can leave the rest undecoded.
POINT_LAYERS = Layers.base() | Layers.Z | Layers.CLASSIFICATION | Layers.FLAGS | Layers.RGB
DETAIL_LAYERS, ALL_LAYERS = POINT_LAYERS | Layers.INTENSITY, Layers.all()


@contextmanager
def explaining_failure(path: Path) -> Iterator[None]:
    try:
        yield
    except (BareEarthError, Cancelled, KeyboardInterrupt, GeneratorExit):
        raise
    except FileNotFoundError as error:
        raise BareEarthError(f"{path} does not exist. Check the name and the folder.") from error
    except OSError as error:
        raise BareEarthError(
            f"{path} cannot be opened ({error.strerror}). Check that it is a file you may read."
        ) from error
    except BaseException as error:  # a panic in lazrs is no Exception
        raise BareEarthError(
            f"{path} is not a readable LAS or LAZ file ({error}). "
            "Copy or export it again; convert other formats to LAZ first."
        ) from error


def cut_short(path: Path, found: int, count: int) -> BareEarthError:
    return BareEarthError(
        f"{path} is cut short: it has {found:,} of its {count:,} points. Copy or export it again."
    )


class Cloud:
    """One file or many, on one map."""

    path: Path
    files: list["CloudFile"]
    count: int
    units: Units
    damage: Sequence[str] = ()  # what is wrong with the tiles that are not among its files
    is_tiled = False

    def describe(self) -> str:
        return f"{self.count:,} points{f' in {len(self.files):,} tiles' * self.is_tiled}."

    def refuse(self, damage: Sequence[str]) -> None:
        if faults := list(dict.fromkeys(damage)):
            more = f" And {len(faults) - MOST_NAMED:,} more." * (len(faults) > MOST_NAMED)
            raise Interrupted(
                f"Not every tile of {self.path} can be read. {' '.join(faults[:MOST_NAMED])}{more}"
            )

    def numbered_chunks(
        self, progress: Progress
    ) -> Iterator[tuple[int, laspy.ScaleAwarePointRecord]]:
        """Each chunk with the number of its first point."""
        self.refuse(self.damage)
        start = 0
        for file in self.files:
            for records in file.chunks():
                progress.advance(start / self.count)
                yield start, records
                start += len(records)

    def _check_place(self, farthest: float) -> None:
        if not farthest < 1e9:
            raise BareEarthError(
                f"{self.path} has coordinates that lie nowhere on Earth. "
                "Check its scale and offset, or give its true coordinate system, under Advanced."
            )

    def in_metres(self, records: laspy.ScaleAwarePointRecord) -> tuple[np.ndarray, ...]:
        x, y, z = self.units.to_metres(*(np.asarray(records[axis]) for axis in "xyz"))
        self._check_place(np.max([np.abs(axis).max() for axis in (x, y, z)]))
        return x, y, z


class CloudFile(Cloud):
    def __init__(
        self,
        path: Path,
        assumed: Assumed | None = None,
        stored_as: Path | None = None,
        *,
        is_tile: bool = False,
    ) -> None:
        """`stored_as` is the LAS file that another format was converted to.

        A tile may be empty, and gets its units from its set.
        """
        self.path, self.stored_as, self.files = path, (stored_as or path).absolute(), [self]
        with explaining_failure(path):
            found = path.stat()
            with self.stored_as.open("rb") as file:
                self.header: laspy.LasHeader = laspy.LasHeader.read_from(file, read_evlrs=True)
            self.count = true_count(self.stored_as, self.header)
        times = found.st_mtime_ns, found.st_ctime_ns  # a copy can keep the first
        self.fingerprint = digest(path.resolve(), found.st_size, times, self.count)
        if not is_tile:
            if not self.count:
                raise BareEarthError(f"{path} has no points. Choose another cloud.")
            self.units = self.read_units(assumed or Assumed())

    def read_units(self, assumed: Assumed) -> Units:
        first, *_ = self.chunks(0, min(self.count, FIRST_POINTS), POINT_LAYERS)
        xyz = np.column_stack([first.x, first.y, first.z])
        return read_units(self.path, self.header, xyz, assumed)

    @property
    def can_seek(self) -> bool:
        return not self.header.are_points_compressed or has_even_chunks(self.header)

    def _open(self, layers: laspy.DecompressionSelection) -> laspy.LasReader:
        backend = None
        if is_pointwise(self.header):  # lazrs panics on these
            if not laspy.LazBackend.Laszip.is_available():
                raise BareEarthError(
                    f"{self.path} is compressed in the way of 2010, which needs the Python "
                    "library laszip. Get it with Install missing libraries, or convert the file "
                    "with pdal:convertformat."
                )
            backend = laspy.LazBackend.Laszip
        reader = laspy.open(
            self.stored_as,
            laz_backend=backend,
            read_evlrs=False,
            decompression_selection=layers,
        )
        reader.header.point_count = self.count
        return reader

    def chunks(
        self,
        start: int = 0,
        stop: int | None = None,
        layers: laspy.DecompressionSelection = ALL_LAYERS,
    ) -> Iterator[laspy.ScaleAwarePointRecord]:
        stop = self.count if stop is None else stop
        with explaining_failure(self.path), self._open(layers) as reader:
            if start:
                reader.seek(start)
            for done in range(start, stop, CHUNK_POINTS):
                records = reader.read_points(count := min(CHUNK_POINTS, stop - done))
                if len(records) < count:
                    raise cut_short(self.path, done + len(records), self.count)
                yield records

    def usable_points(
        self, records: laspy.ScaleAwarePointRecord, keep_noise: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """A chunk as `points.POINT`, less its withheld points and known noise; and its bounds."""
        units, fields = self.units, records.array.dtype.fields
        points, bounds = decode_records(
            records.array.view(np.uint8).reshape(len(records), -1),
            np.array([records.scales, records.offsets], np.float64),
            (units.horizontal.metres, units.vertical.metres),
            records.point_format.id >= FIRST_MODERN_FORMAT,
            fields["red"][1] if "red" in fields else 0,
            keep_noise,
        )
        self._check_place(np.abs(bounds).max())
        if units.from_degrees:
            points["x"], points["y"], _ = (
                axis[points["index"]] for axis in self.in_metres(records)
            )
        return points, bounds

    def details(self, records: laspy.ScaleAwarePointRecord) -> np.ndarray:
        """A chunk as `points.DETAIL`."""
        details = np.zeros(len(records), DETAIL)
        details["z"] = np.asarray(records.z) * self.units.vertical.metres
        details["intensity"] = records.intensity
        if "red" in records.array.dtype.fields:
            details["colour"] = np.column_stack([records.red, records.green, records.blue])
        return details
