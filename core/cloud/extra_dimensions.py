"""Write a cloud again with more dimensions, in a layout that QGIS opens."""

import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import laspy
import numpy as np

from ..errors import BareEarthError
from .reading import CloudFile
from .writing import bring_waveforms, copied_header, open_writer

RECORD = "LASF_Spec", 4  # the record that describes the extra bytes
DESCRIPTOR = struct.Struct("<2xBB32s156x")  # type, options, name
TYPES = {np.dtype(np.uint32): 5, np.dtype(np.float32): 9, np.dtype(np.float64): 10}


def _is_description(record: laspy.VLR) -> bool:
    return (record.user_id, record.record_id) == RECORD


def _described(header: laspy.LasHeader, name: Path) -> list[tuple[bytes, np.ndarray]]:
    """Each extra dimension's descriptor, and the places of its bytes in a point record."""
    if any(map(_is_description, header.evlrs or ())):
        raise BareEarthError(
            f"{name} describes its extra dimensions after its points, so no more can be "
            "added. Rewrite it with Convert format (pdal:convertformat), and run again."
        )
    records = header.vlrs.get("ExtraBytesVlr")
    point_format = header.point_format
    start, described = point_format.num_standard_bytes, []
    descriptors = records[0].extra_bytes_structs if records else ()
    for descriptor, dimension in zip(descriptors, point_format.extra_dimensions, strict=False):
        described.append((bytes(descriptor), start + np.arange(dimension.num_bits // 8)))
        start += dimension.num_bits // 8
    return described


@contextmanager
def open_with_dimensions(
    original: laspy.LasHeader, added: np.dtype, path: Path, source_name: Path
) -> Iterator[Callable[[np.ndarray, np.ndarray], None]]:
    """Gives a function that writes raw records, each with a value of the structured type `added`.

    A dimension that the original already has under one of the new names is replaced.
    """
    names, point_format = added.names or (), original.point_format
    old = _described(original, source_name)
    standard = np.arange(point_format.num_standard_bytes)
    undescribed = np.arange(len(standard) + sum(len(at) for _, at in old), point_format.size)
    replaced = {name.lower().encode() for name in names}
    old = [
        each for each in old if DESCRIPTOR.unpack(each[0])[2].rstrip(b"\0").lower() not in replaced
    ]
    ahead = np.concatenate([standard, *(at for _, at in old)])
    end = len(ahead) + added.itemsize
    # QGIS 3.44 refuses LAS 1.4 unless as many undescribed bytes follow the described ones.
    padding = end - len(standard) if original.version.minor >= 4 else 0
    size = end + max(padding, len(undescribed))

    header = copied_header(original)
    header.point_format.dimensions = list(header.point_format.standard_dimensions)
    if size > len(standard):
        header.point_format.add_extra_dimension(
            laspy.ExtraBytesParams("bytes", f"{size - len(standard)}u1")
        )
    descriptors = [descriptor for descriptor, _ in old]
    descriptors += [DESCRIPTOR.pack(TYPES[added[name]], 0, name.encode()) for name in names]
    header.vlrs[:] = [record for record in header.vlrs if not _is_description(record)]
    if descriptors:
        header.vlrs.append(laspy.VLR(*RECORD, "Extra bytes", b"".join(descriptors)))

    def write_widened(raw: np.ndarray, values: np.ndarray) -> None:
        before = raw.view(np.uint8).reshape(len(raw), -1)
        after = np.zeros((len(raw), size), np.uint8)
        after[:, : len(ahead)] = before.take(ahead, axis=1)
        after[:, len(ahead) : end] = values.view(np.uint8).reshape(len(raw), added.itemsize)
        after[:, end : end + len(undescribed)] = before.take(undescribed, axis=1)
        write(after.view(header.point_format.dtype())[:, 0])

    with open_writer(header, path) as write:
        yield write_widened


def write_with_dimensions(
    source: CloudFile, added: np.dtype, chunks: Iterable[Sequence[np.ndarray]], path: Path
) -> None:
    """`chunks` gives the source's raw records, each with an array of `added`."""
    bring_waveforms(source, path)
    with open_with_dimensions(source.header, added, path, source.path) as write:
        for raw, values in chunks:
            write(raw, values)
