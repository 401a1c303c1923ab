"""A survey in the blocks that the cell stage works on."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np

from ..features.lowest import Window, cell_size_for
from ..learning.architecture import STRIDE
from ..progress import Progress
from ..survey.blocks import Block, Box, plan_blocks
from ..survey.survey import Survey
from ..survey.tiles import Run
from .cell_stage import Verdicts, judge_cells

BLOCK_CELLS = 640
BUFFER_CELLS = 80


def window_over(box: Box, cell_size: float) -> Window:
    """Widened to the network's stride, so that its coarse levels lie on a fixed grid too."""
    step = STRIDE * cell_size
    column, row = (int(edge // step) * STRIDE for edge in box[:2])
    east, north = (-int(-edge // step) * STRIDE for edge in box[2:])
    return Window(cell_size, column, row, east - column, north - row)


class CellBlocks:
    def __init__(self, survey: Survey) -> None:
        self.survey, self.cell_size = survey, cell_size_for(survey.coverage())
        side, buffer = (int(cells * self.cell_size) for cells in (BLOCK_CELLS, BUFFER_CELLS))
        # The largest first, so that no thread is left with a big one at the end.
        self.blocks = sorted(plan_blocks(survey, side, buffer), key=lambda block: -len(block.own))

    def judge(
        self,
        block: Block,
        network: Mapping[str, np.ndarray],
        progress: Progress,
        *,
        with_table: bool,
        read: Callable[[Run], np.ndarray] | None = None,
    ) -> Verdicts:
        def source() -> Iterator[np.ndarray]:
            for run in self.survey.runs_in(block.seen):
                progress.check()
                yield self.survey.less_repeats(run, (read or self.survey.read)(run))

        window = window_over(block.box, self.cell_size)
        return judge_cells(window, source, network, progress.check, with_table=with_table)
