"""The vertices of a PLY file, ASCII or binary."""

from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from .columns import Batch, binary_records, header_lines, text_records

TYPES = {
    **{"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4"},
    **{"int8": "i1", "uint8": "u1", "int16": "i2", "uint16": "u2", "int32": "i4", "uint32": "u4"},
    **{"float": "f4", "double": "f8", "float32": "f4", "float64": "f8"},
}
ORDERS = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}


def read_ply(file: BinaryIO, path: Path) -> Iterator[Batch]:
    lines = list(header_lines(file, "end_header"))
    if lines[0] != ["ply"]:
        raise ValueError("it does not start with ply")
    order = ORDERS[{words[0]: words for words in lines}["format"][1]]
    elements: list[tuple[str, int, list[list[str]]]] = []
    for words in lines:
        if words[0] == "element":
            elements.append((words[1], int(words[2]), []))
        elif words[0] == "property":
            elements[-1][2].append(words[1:])
    kind, count, properties = next((each for each in elements if each[1]), ("vertex", 0, []))
    if kind != "vertex" or any(words[0] == "list" for words in properties):
        raise ValueError("it does not start with plain vertices")
    record = np.dtype([(name, order + TYPES[kind]) for kind, name in properties])
    if order and count > 0:
        for records in binary_records(file, record, count, path):
            yield {name: records[name] for name in record.names or ()}
    else:
        yield from text_records(file, list(record.names or ()), count, path)
