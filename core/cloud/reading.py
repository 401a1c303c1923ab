"""Read a LAS or LAZ file in chunks."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import laspy
import numpy as np

from ..errors import BareEarthError, Cancelled
from ..progress import Progress
from .classes import HIGH_NOISE, LOW_NOISE
from .counting import is_pointwise, true_count
from .points import DETAIL, make_points
from .units import Assumed, Units, read_units

# Ten of LAZ's own chunks. lazrs holds the GIL while it works, so more would stall QGIS's window.
CHUNK_POINTS = 500_000
FIRST_POINTS = 20_000  # that the units are checked by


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


class CloudFile:
    def __init__(
        self, path: Path, assumed: Assumed | None = None, stored_as: Path | None = None
    ) -> None:
        """`stored_as` is the LAS file that another format was converted to."""
        self.path, self._file = path, stored_as or path
        with explaining_failure(path):
            with self._file.open("rb") as file:
                self.header: laspy.LasHeader = laspy.LasHeader.read_from(file, read_evlrs=True)
            self.count: int = true_count(self._file, self.header)
            if not self.count:
                raise BareEarthError(f"{path} has no points. Choose another cloud.")
            with self._open() as reader:
                first = self._read(reader, min(self.count, FIRST_POINTS), 0)
        self._stores_colour = "red" in self.header.point_format.dimension_names
        xyz = np.column_stack([first.x, first.y, first.z])
        self.units: Units = read_units(path, self.header, xyz, assumed or Assumed())

    def _open(self) -> laspy.LasReader:
        backend = None
        if is_pointwise(self.header):  # lazrs panics on these
            if not laspy.LazBackend.Laszip.is_available():
                raise BareEarthError(
                    f"{self.path} is compressed in the way of 2010, which needs the Python "
                    "library laszip. Install it, or convert the file with pdal:convertformat."
                )
            backend = laspy.LazBackend.Laszip
        reader = laspy.open(self._file, laz_backend=backend, read_evlrs=False)
        reader.header.point_count = self.count
        return reader

    def _read(self, reader: laspy.LasReader, count: int, done: int) -> laspy.ScaleAwarePointRecord:
        records = reader.read_points(count)
        if len(records) < count:
            raise cut_short(self.path, done + len(records), self.count)
        return records

    def chunks(self) -> Iterator[laspy.ScaleAwarePointRecord]:
        with explaining_failure(self.path), self._open() as reader:
            for done in range(0, self.count, CHUNK_POINTS):
                yield self._read(reader, min(CHUNK_POINTS, self.count - done), done)

    def numbered_chunks(
        self, progress: Progress
    ) -> Iterator[tuple[int, laspy.ScaleAwarePointRecord]]:
        """Each chunk with the number of its first point."""
        start = 0
        for records in self.chunks():
            progress.advance(start / self.count)
            yield start, records
            start += len(records)

    def in_metres(self, records: laspy.ScaleAwarePointRecord) -> tuple[np.ndarray, ...]:
        x, y, z = self.units.to_metres(*(np.asarray(records[axis]) for axis in "xyz"))
        if not max(np.abs(axis).max() for axis in (x, y, z)) < 1e9:
            raise BareEarthError(
                f"{self.path} has coordinates that lie nowhere on Earth. "
                "Check its scale and offset, or give its true coordinate system, under Advanced."
            )
        return x, y, z

    def usable_points(self, records: laspy.ScaleAwarePointRecord, keep_noise: bool) -> np.ndarray:
        """A chunk as `points.POINT`, less its withheld points and known noise."""
        x, y, z = self.in_metres(records)
        label = np.asarray(records.classification)
        points = make_points(
            x,
            y,
            z,
            label=label,
            returns=(np.asarray(records.return_number), np.asarray(records.number_of_returns)),
            colour=(records.red, records.green, records.blue) if self._stores_colour else None,
        )
        unusable = np.asarray(records.withheld) != 0
        if not keep_noise:
            unusable |= (label == LOW_NOISE) | (label == HIGH_NOISE)
        return points.compress(~unusable) if unusable.any() else points

    def details(self, records: laspy.ScaleAwarePointRecord) -> np.ndarray:
        """A chunk as `points.DETAIL`."""
        details = np.zeros(len(records), DETAIL)
        details["z"] = np.asarray(records.z) * self.units.vertical.metres
        details["intensity"] = records.intensity
        if self._stores_colour:
            details["colour"] = np.column_stack([records.red, records.green, records.blue])
        return details
