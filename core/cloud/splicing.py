"""Give a LAZ 1.4 file new classes or dimensions, and copy the rest of it without decoding it.

In point formats 6 to 10, each chunk keeps every attribute in a layer of its own. The classes and
the extra bytes are coded with regard to the returns and the scanner channel alone. So lazrs is
given records that have just those, and the layers that it makes of them go into the file's chunks.
"""

import io
import shutil
import struct
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import BinaryIO

import laspy
import lazrs
import numpy as np

from ..errors import BareEarthError
from .counting import laszip_record
from .extra_dimensions import open_with_dimensions
from .reading import CloudFile, explaining_failure
from .writing import bring_waveforms

# Bytes 14 to 16 of a record: all that has to be kept of it.
STUB = np.dtype(
    [(name, np.uint8) for name in ("bit_fields", "classification_flags", "classification")]
)
CHANNEL_BITS, CLASS_BYTE, CLASS_LAYER = 0x30, 16, 2
BARE, BARE_LAYERS = laspy.PointFormat(6), 9
LAZ_CHUNK = 50_000  # points, as nearly every program writes
LAYERED, POINT_ITEM = 3, (10, 30, 3)  # the compressor; the first item's type, size and version
BOUNDS_AT, EVLRS_AT, COUNTS = 179, 235, slice(243, 375)  # in the header
NOTHING_ADDED = np.dtype([])

Chunk = tuple[bytes, int, list[bytes]]  # its first record, its number of points, and its layers


def can_splice(file: CloudFile, *, adding: bool = False) -> bool:
    """When dimensions are added, any that it has may have to move."""
    record, point_format = laszip_record(file.header), file.header.point_format
    return (
        not (adding and (point_format.num_extra_bytes or point_format.has_waveform_packet))
        and len(record) >= 40
        and struct.unpack_from("<H10xI18x3H", record) == (LAYERED, LAZ_CHUNK, *POINT_ITEM)
        and file.count > 0
        and file.stored_as.suffix.lower() == ".laz"
        and not any(each.user_id == "copc" for each in file.header.vlrs)
    )


def stubs_of(raw: np.ndarray) -> np.ndarray:
    stubs = np.empty(len(raw), STUB)
    for name in STUB.names or ():
        stubs[name] = raw[name]
    return stubs


def _layout(point_format: laspy.PointFormat, added: int = 0) -> struct.Struct:
    """What starts a chunk: its first record, its number of points, and each layer's size."""
    optional = {"red", "nir", "wavepacket_index"} & set(point_format.standard_dimension_names)
    layers = BARE_LAYERS + len(optional) + point_format.num_extra_bytes + added
    return struct.Struct(f"<{point_format.size + added}sI{layers}I")


def _read_chunk(file: BinaryIO, layout: struct.Struct) -> Chunk:
    first, count, *sizes = layout.unpack(file.read(layout.size))
    return first, count, [file.read(size) for size in sizes]


def _coded(stubs: np.ndarray, values: np.ndarray) -> Iterator[Chunk]:
    records = np.zeros(len(stubs), [("bare", BARE.dtype()), ("added", f"V{values.itemsize}")])
    for name in STUB.names or ():
        records["bare"][name] = stubs[name]
    records["bare"]["classification_flags"] &= CHANNEL_BITS
    if values.itemsize:
        records["added"] = values.view(records.dtype["added"])
    coder = lazrs.LazVlr.new_for_compression(BARE.id, values.itemsize)
    coded = io.BytesIO(lazrs.compress_points(coder, records.view(np.uint8), True))
    coded.seek(8)
    for _ in range(0, len(stubs), LAZ_CHUNK):
        yield _read_chunk(coded, _layout(BARE, values.itemsize))


def _spliced(old: Chunk, new: Chunk, layout: struct.Struct, padding: int) -> bytes:
    """A byte that never changes, as in the padding, has an empty layer."""
    (first, count, layers), (bare, _, coded) = old, new
    first = first[:CLASS_BYTE] + bare[CLASS_BYTE : CLASS_BYTE + 1] + first[CLASS_BYTE + 1 :]
    layers[CLASS_LAYER] = coded[CLASS_LAYER]
    layers += [*coded[BARE_LAYERS:], *[b""] * padding]
    return layout.pack(first + bare[BARE.size :], count, *map(len, layers)) + b"".join(layers)


def _head(source: CloudFile, added: np.dtype, path: Path) -> tuple[bytearray, laspy.LasHeader]:
    """All that stands before the points. With dimensions `added`, it is an empty file's."""
    with explaining_failure(source.path), source.stored_as.open("rb") as old:
        own = bytearray(old.read(source.header.offset_to_point_data))
    if not added.itemsize:
        return own, source.header
    with open_with_dimensions(source.header, added, path, source.path):
        pass
    empty = path.read_bytes()
    header = laspy.LasHeader.read_from(io.BytesIO(empty))
    head = bytearray(empty[: header.offset_to_point_data])
    head[COUNTS] = own[COUNTS]
    return head, header


def write_spliced(
    source: CloudFile,
    batches: Iterable[Sequence[np.ndarray]],
    bounds: np.ndarray,
    path: Path,
    added: np.dtype = NOTHING_ADDED,
) -> None:
    """Each batch is stubs with their `added` values, and all but the last are whole chunks.

    `bounds` is (2, 3): least, greatest.
    """
    bring_waveforms(source, path)
    before, (head, after) = source.header, _head(source, added, path)
    old_layout, layout = _layout(before.point_format), _layout(after.point_format)
    padding = after.point_format.size - before.point_format.size - added.itemsize
    with source.stored_as.open("rb") as old, path.open("wb") as new:
        old.seek(before.offset_to_point_data)
        old_table = lazrs.read_chunk_table(old, lazrs.LazVlr(laszip_record(before)))
        starts = accumulate([before.offset_to_point_data + 8, *(size for _, size in old_table)])
        new.write(head + bytes(8))
        chunks, table = (chunk for batch in batches for chunk in _coded(*batch)), []
        for chunk, start in zip(chunks, starts, strict=False):
            old.seek(start)
            spliced = _spliced(_read_chunk(old, old_layout), chunk, layout, padding)
            table.append((chunk[1], new.write(spliced)))
        if CloudFile(source.path, is_tile=True).fingerprint != source.fingerprint:
            raise BareEarthError(f"{source.path} changed while it was in use. Run again.")

        patches = {
            len(head): struct.pack("<q", new.tell()),
            BOUNDS_AT: bounds[::-1].T.astype("<f8").tobytes(),
        }
        lazrs.write_chunk_table(buffer := io.BytesIO(), table, lazrs.LazVlr(laszip_record(after)))
        new.write(buffer.getvalue())
        if before.number_of_evlrs:
            patches[EVLRS_AT] = struct.pack("<Q", new.tell())
            old.seek(before.start_of_first_evlr)
            shutil.copyfileobj(old, new)
        for at, patch in patches.items():
            new.seek(at)
            new.write(patch)
