"""The cell network's wiring, written once for training (PyTorch) and for use (numba).

It is a U-Net with sweeps: gated running means along rows and columns. A gate can close at a
wall and stay open along a ramp, so a sweep carries "this is ground" as far as one could walk,
which convolutions alone do poorly.
"""

from typing import Any, Protocol

WIDTHS = (16, 32, 48, 64, 64)
STRIDE = 2 ** (len(WIDTHS) - 1)  # a grid's sides must be multiples of this
SWEEP_WIDTH = 8  # channels for each of the four directions
MOST_OPEN = 1 - 1 / 128  # of a gate, so that nothing is carried without end

# The outputs: logits that the cell's lowest point is ground or low noise, its squashed height
# above the ground, and logits that the cell's second lowest and highest points are ground.
IS_GROUND, IS_NOISE, HEIGHT, NEXT_IS_GROUND, TOP_IS_GROUND = range(5)
OUTPUTS = 5
LAST_LAYER = "head.b"

Grid = Any  # a backend's own array of channels, rows and columns


class Backend(Protocol):
    def conv(
        self, name: str, x: Grid, width: int, size: int, *, plus: Grid = None, relu: bool = True
    ) -> Grid:
        """A `size` by `size` convolution to `width` channels, plus another grid, rectified.

        Size 2 moves in steps of two, and so halves the grid.
        """

    def double(self, x: Grid) -> Grid:
        """Repeat each cell two by two."""

    def sweep(self, x: Grid) -> Grid:
        """From values and then as many gate logits, running means to north, south, east, west."""


def forward(net: Backend, features: Grid) -> Grid:
    def block(name: str, x: Grid, width: int) -> Grid:
        return net.conv(f"{name}.b", net.conv(f"{name}.a", x, width, 3), width, 3, plus=x)

    def sweeps(name: str, x: Grid, width: int) -> Grid:
        carried = net.sweep(net.conv(f"{name}.gates", x, 8 * SWEEP_WIDTH, 1, relu=False))
        return net.conv(f"{name}.mix", carried, width, 1, plus=x)

    x = net.conv("stem.a", features, 32, 1)
    del features
    x = net.conv("stem.b", x, WIDTHS[0], 1)
    skips = [net.conv("stem.c", x, WIDTHS[0], 3, plus=x)]
    for level, width in enumerate(WIDTHS[1:], 1):
        x = block(f"down{level}", net.conv(f"down{level}.in", skips[-1], width, 2), width)
        skips.append(sweeps(f"down{level}", x, width))

    x = skips.pop()
    for level, width in reversed(list(enumerate(WIDTHS[:-1]))):
        coarse = net.double(net.conv(f"up{level}.in", x, width, 1, relu=False))
        x = net.conv(f"up{level}.skip", skips.pop(), width, 1, plus=coarse)
        if level:
            x = sweeps(f"up{level}", x, width)
        x = block(f"up{level}", x, width)
    x = net.conv("head.a", x, WIDTHS[0], 3, plus=x)
    return net.conv(LAST_LAYER, x, OUTPUTS, 1, relu=False)
