"""Give a LAZ 1.4 file new classes, and copy the rest of it without decoding it.

In point formats 6 to 10, each chunk keeps every attribute in a layer of its own. The layer of the
classes is coded with regard to the returns and the scanner channel alone. So lazrs is given records
that have just those, and the layer that it makes of them takes the place of the file's own.
"""

import io
import shutil
import struct
from collections.abc import Iterable, Iterator
from pathlib import Path

import laspy
import lazrs
import numpy as np

from ..errors import BareEarthError
from .counting import laszip_record
from .reading import CloudFile, explaining_failure
from .writing import bring_waveforms

# Bytes 14 to 16 of a record: all that has to be kept of it.
STUB = np.dtype(
    [(name, np.uint8) for name in ("bit_fields", "classification_flags", "classification")]
)
CHANNEL_BITS, CLASS_BYTE, CLASS_LAYER = 0x30, 16, 2
BARE = laspy.PointFormat(6)
LAZ_CHUNK = 50_000  # points, as nearly every program writes
LAYERED, POINT_ITEM = 3, (10, 30, 3)  # the compressor; the first item's type, size and version
BOUNDS_AT, EVLRS_AT = 179, 235  # in the header


def can_splice(file: CloudFile) -> bool:
    record = laszip_record(file.header)
    return (
        len(record) >= 40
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


def _layout(point_format: laspy.PointFormat) -> struct.Struct:
    """What starts a chunk: its first record, its number of points, and each layer's size."""
    optional = {"red", "nir", "wavepacket_index"} & set(point_format.standard_dimension_names)
    layers = 9 + len(optional) + point_format.num_extra_bytes
    return struct.Struct(f"<{point_format.size}sI{layers}I")


def _class_layers(stubs: np.ndarray) -> Iterator[tuple[int, int, bytes]]:
    """For each chunk: its number of points, its first class, and the layer of the others."""
    records, layout, at = np.zeros(len(stubs), BARE.dtype()), _layout(BARE), 8
    for name in STUB.names or ():
        records[name] = stubs[name]
    records["classification_flags"] &= CHANNEL_BITS
    coder = lazrs.LazVlr.new_for_compression(BARE.id, 0)
    coded = lazrs.compress_points(coder, records.view(np.uint8), True)
    for _ in range(0, len(stubs), LAZ_CHUNK):
        first, count, *sizes = layout.unpack_from(coded, at)
        start = at + layout.size + sum(sizes[:CLASS_LAYER])
        yield count, first[CLASS_BYTE], coded[start : start + sizes[CLASS_LAYER]]
        at += layout.size + sum(sizes)


def _spliced(chunk: bytes, layout: struct.Struct, first_class: int, layer: bytes) -> bytes:
    first, count, *sizes = layout.unpack_from(chunk)
    start = layout.size + sum(sizes[:CLASS_LAYER])
    end, sizes[CLASS_LAYER] = start + sizes[CLASS_LAYER], len(layer)
    first = first[:CLASS_BYTE] + bytes([first_class]) + first[CLASS_BYTE + 1 :]
    return layout.pack(first, count, *sizes) + chunk[layout.size : start] + layer + chunk[end:]


def write_spliced(
    source: CloudFile, stubs: Iterable[np.ndarray], bounds: np.ndarray, path: Path
) -> None:
    """Each batch of `stubs` but the last is whole chunks. `bounds` is (2, 3): least, greatest."""
    bring_waveforms(source, path)
    header, layout = source.header, _layout(source.header.point_format)
    coder, points_at = lazrs.LazVlr(laszip_record(header)), header.offset_to_point_data
    with explaining_failure(source.path):
        old = source.stored_as.open("rb")
    with old, path.open("wb") as new:
        new.write(old.read(points_at) + bytes(8))
        old_table, table = lazrs.read_chunk_table(old, coder), []
        old.seek(points_at + 8)
        layers = (layer for batch in stubs for layer in _class_layers(batch))
        for (count, first, layer), (_, size) in zip(layers, old_table, strict=False):
            table.append((count, new.write(_spliced(old.read(size), layout, first, layer))))
        if CloudFile(source.path, is_tile=True).fingerprint != source.fingerprint:
            raise BareEarthError(f"{source.path} changed while it was in use. Run again.")

        patches = {
            points_at: struct.pack("<q", new.tell()),
            BOUNDS_AT: bounds[::-1].T.astype("<f8").tobytes(),
        }
        lazrs.write_chunk_table(buffer := io.BytesIO(), table, coder)
        new.write(buffer.getvalue())
        if header.number_of_evlrs:
            patches[EVLRS_AT] = struct.pack("<Q", new.tell())
            old.seek(header.start_of_first_evlr)
            shutil.copyfileobj(old, new)
        for at, patch in patches.items():
            new.seek(at)
            new.write(patch)
