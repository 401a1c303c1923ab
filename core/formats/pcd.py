"""The points of a PCD file. Open3D's readers lose doubles and upper-case fields without a word."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ..kernels import kernel
from .columns import BATCH, MOST_COLUMNS, Batch, binary_records, header_lines, text_records

KINDS = {"F": "f", "U": "u", "I": "i"}
PADDING = "_"
MOST_EXPANSION = 100  # LZF can give 264 bytes for 3


@kernel
def _expand(packed: np.ndarray, out: np.ndarray) -> bool:
    """LZF: runs of plain bytes, and copies of what came before. False if the stream is unsound."""
    at = done = np.int64(0)
    while at < len(packed):
        control, at = np.int64(packed[at]), at + 1
        if control < 32:
            length = control + 1
            if at + length > len(packed) or done + length > len(out):
                return False
            for step in range(length):
                out[done + step] = packed[at + step]
            at += length
        else:
            is_long = control >> 5 == 7
            if at + is_long >= len(packed):
                return False
            length = (control >> 5) + 2 + (np.int64(packed[at]) if is_long else 0)
            source = done - ((control & 31) << 8) - np.int64(packed[at + is_long]) - 1
            if source < 0 or done + length > len(out):
                return False
            for step in range(length):
                out[done + step] = out[source + step]
            at += 1 + is_long
        done += length
    return done == len(out)


def _compressed_records(file: BinaryIO, record: np.dtype, count: int) -> Iterator[np.ndarray]:
    """The data holds each field for all the points, and then the next field."""
    packed_size, size = struct.unpack("<II", file.read(8))
    packed = np.frombuffer(file.read()[:packed_size], np.uint8)
    if size != count * record.itemsize or size > MOST_EXPANSION * len(packed):
        raise ValueError("its compressed data has the wrong size")
    if not _expand(packed, plain := np.empty(size, np.uint8)):
        raise ValueError("its compressed data is damaged")
    for done in range(0, count, BATCH):
        records, start = np.empty(min(BATCH, count - done), record), 0
        for name in record.names or ():
            kind = record[name]
            records[name] = np.frombuffer(plain, kind, len(records), start + done * kind.itemsize)
            start += count * kind.itemsize
        yield records


def _with_colour(batch: Batch, is_text: bool, kind: str) -> Batch:
    """PCL packs red, green and blue into the bytes of one number, which may be a float."""
    for name in {"rgb", "rgba"} & batch.keys():
        packed = batch.pop(name)
        if is_text:  # PCL writes even a float's bytes as a whole number
            is_whole = (packed == np.floor(packed)) & (packed >= 0) & (packed < 2**32)
            as_float = np.where(np.abs(packed) < 3e38, packed, 0).astype(np.float32).view(np.uint32)
            packed = np.where(
                is_whole | (kind != "F"), np.where(is_whole, packed, 0), as_float
            ).astype(np.uint32)
        bands = np.ascontiguousarray(packed).view(np.uint8).reshape(len(packed), 4)
        batch |= {"red": bands[:, 2], "green": bands[:, 1], "blue": bands[:, 0]}
    return batch


def read_pcd(file: BinaryIO, path: Path) -> Iterator[Batch]:
    header = {words[0].upper(): words[1:] for words in header_lines(file, "data")}
    names, way = header["FIELDS"], header["DATA"][0].lower()
    repeats = [int(each) for each in header.get("COUNT", ["1"] * len(names))]
    if not 0 < sum(map(abs, repeats)) <= MOST_COLUMNS:
        raise ValueError(f"it has over {MOST_COLUMNS} fields")
    fields, colour_kind = [], ""
    for at, (name, kind, size, repeat) in enumerate(
        zip(names, header["TYPE"], header["SIZE"], repeats, strict=True)
    ):
        if name.lower() in ("rgb", "rgba"):
            name, colour_kind = name.lower(), kind.upper()
        # The fields of a list lie together, which only a compressed file lets one tell.
        if repeat != 1 and way == "binary_compressed":
            raise ValueError("it is compressed and has a field of several values")
        label = f"{PADDING}{at}" if name == PADDING else name
        fields += [
            (label + f"{n + 1}" * (repeat > 1), f"<{KINDS[kind.upper()]}{int(size)}")
            for n in range(repeat)
        ]
    record = np.dtype(fields)
    count = (
        int(header["POINTS"][0])
        if "POINTS" in header
        else int(header["WIDTH"][0]) * int(header["HEIGHT"][0])
    )
    kept = [name for name, _ in fields if not name.startswith(PADDING)]
    if way == "ascii":
        batches = text_records(file, kept, count, path)
    else:
        parts = {
            "binary": binary_records(file, record, count, path),
            "binary_compressed": _compressed_records(file, record, count),
        }
        batches = ({name: records[name] for name in kept} for records in parts[way])
    return (_with_colour(batch, way == "ascii", colour_kind) for batch in batches)
