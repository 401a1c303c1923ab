"""Write a cloud again with other classes or fewer points, and nothing else changed."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from copy import deepcopy
from pathlib import Path
from typing import BinaryIO

import laspy
import lazrs
import numpy as np
from laspy.vlrs.vlrlist import VLRList

from ..errors import BareEarthError
from ..progress import Progress
from .classes import FIRST_MODERN_FORMAT, HIGH_NOISE, LOW_NOISE
from .destination import each_file
from .reading import Cloud, CloudFile


def check_copyable(cloud: Cloud) -> None:
    for file in cloud.files:
        if file.header.global_encoding.waveform_data_packets_internal:
            raise BareEarthError(
                f"{file.path} holds waveforms, which the output would lose. "
                "Export it with external waveforms or with none, and run again."
            )


class _Records(VLRList):
    def write_to(self, stream: BinaryIO, as_extended: bool = False, **_: str) -> int:
        # laspy's writer passes its `encoding_errors` on to every record but the extended ones.
        return super().write_to(stream, as_extended, encoding_errors="ignore")


def _carried_over(records: Iterable[laspy.VLR] | None) -> VLRList:
    """As plain bytes, or laspy would rewrite the ranges of extra dimensions.

    The records of LAZ and COPC describe the old file's layout, and stay behind.
    """
    return _Records(
        laspy.VLR(record.user_id, record.record_id, record.description, record.record_data_bytes())
        for record in records or ()
        if record.user_id not in ("copc", "laszip encoded")
    )


def copied_header(original: laspy.LasHeader) -> laspy.LasHeader:
    header = deepcopy(original)
    header.vlrs[:] = _carried_over(header.vlrs)
    if header.version.minor == 0:  # laspy cannot write 1.0, whose records are those of 1.1
        header.version = laspy.header.Version(1, 1)
    return header


@contextmanager
def open_writer(header: laspy.LasHeader, path: Path) -> Iterator[Callable[[np.ndarray], None]]:
    """Gives a function that writes raw point records."""
    extended, header.evlrs = _carried_over(header.evlrs), VLRList()
    compress = path.suffix.lower() == ".laz"
    backend = None
    if compress and header.point_format.has_waveform_packet:
        # lazrs garbles the packets of a scanner with several channels, and LASzip cannot read its
        # formats 4 and 5.
        backend = laspy.LazBackend.Laszip
        if not backend.is_available():
            raise BareEarthError(
                f"Compressing the waveform packets of {path.name} needs the Python library "
                "laszip. Get it with Install missing libraries, or name the output .las."
            )
    try:
        # "ignore" lets names that are not ASCII through, byte for byte.
        with laspy.open(
            path,
            "w",
            header=header,
            do_compress=compress,
            laz_backend=backend,
            encoding_errors="ignore",
        ) as writer:
            yield lambda raw: writer.write_points(laspy.PackedPointRecord(raw, header.point_format))
            if extended:
                writer.write_evlrs(extended)
    except lazrs.LazrsError as error:
        raise OSError(f"{path.name}: {error}") from error


def bring_waveforms(source: CloudFile, path: Path) -> None:
    """Points that have external waveforms refer to a file of the cloud's own name."""
    check_copyable(source)
    for waves in (source.path.with_suffix(ending) for ending in (".wdp", ".wdz", ".WDP", ".WDZ")):
        if source.header.point_format.has_waveform_packet and waves.exists():
            shutil.copyfile(waves, path.with_suffix(waves.suffix.lower()))


def open_copy(
    source: CloudFile, path: Path
) -> AbstractContextManager[Callable[[np.ndarray], None]]:
    bring_waveforms(source, path)
    return open_writer(copied_header(source.header), path)


def set_classes(source: CloudFile, raw: np.ndarray, classes: np.ndarray) -> None:
    """In place, in the source's raw point records."""
    records = laspy.PackedPointRecord(raw, source.header.point_format)
    if records.point_format.id < FIRST_MODERN_FORMAT:
        was_noise = np.asarray(records.classification) == HIGH_NOISE
        classes = np.where((classes == HIGH_NOISE) & ~was_noise, np.uint8(LOW_NOISE), classes)
    records.classification = classes


def write_selected(cloud: Cloud, is_kept: np.ndarray, path: Path, progress: Progress) -> None:
    """`is_kept` has a value for each of the cloud's points."""
    start = 0
    for file, target in each_file(cloud, path):
        with open_copy(file, target) as write:
            for records in file.chunks():
                progress.advance(start / cloud.count)
                write(records.array[is_kept[start : start + len(records)]])
                start += len(records)
