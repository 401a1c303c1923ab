"""Blocks of tiles on a fixed grid, each seen with a buffer of its neighbours."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from .survey import Survey
from .tiles import TILE, Tile

Box = tuple[int, int, int, int]  # west, south, east and north, in metres


@dataclass(frozen=True)
class Block:
    own: list[Tile]
    seen: list[Tile]  # its own, and those that reach into its buffer
    box: Box  # round its points and the buffer's


def _occupied_box(survey: Survey, tile: Tile) -> Box:
    occupied = survey.occupied(tile)
    columns, rows = (np.flatnonzero(occupied.any(axis=axis)) for axis in (0, 1))
    west, south = tile[0] * TILE, tile[1] * TILE
    return west + columns[0], south + rows[0], west + columns[-1] + 1, south + rows[-1] + 1


def plan_blocks(survey: Survey, side: int, buffer: int) -> list[Block]:
    """Blocks `side` metres across, a multiple of TILE. Empty space gets none."""
    boxes = {tile: _occupied_box(survey, tile) for tile in survey.runs}
    groups = defaultdict(list)
    for column, row in sorted(boxes):
        groups[column * TILE // side, row * TILE // side].append((column, row))

    blocks = []
    for own in groups.values():
        corners = np.array([boxes[tile] for tile in own])
        low, high = corners[:, :2].min(axis=0) - buffer, corners[:, 2:].max(axis=0) + buffer
        columns, rows = (
            range(a // TILE, (b - 1) // TILE + 1) for a, b in zip(low, high, strict=True)
        )
        seen = [(column, row) for column in columns for row in rows if (column, row) in boxes]
        corners = np.array([boxes[tile] for tile in seen])
        west, south = np.maximum(corners[:, :2].min(axis=0), low).tolist()
        east, north = np.minimum(corners[:, 2:].max(axis=0), high).tolist()
        blocks.append(Block(own, seen, (west, south, east, north)))
    return blocks


def whole_survey(survey: Survey) -> Block:
    tiles = sorted(survey.runs)
    corners = np.array([_occupied_box(survey, tile) for tile in tiles])
    box = *corners[:, :2].min(axis=0).tolist(), *corners[:, 2:].max(axis=0).tolist()
    return Block(tiles, tiles, box)
