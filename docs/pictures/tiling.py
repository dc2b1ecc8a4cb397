"""One tile of a square 3x3 layer with a padding of 1, and one chunk of its work."""

from svg import BLUE, GREEN, ORANGE, box, document, text

BLOCK, PIXEL, SHEET, TOP = 16, 3, 9, 30


def stack(
    left: float, side: int, blocks: int, marked: int, area: list[int], fill: str
) -> list[str]:
    """A sheet for each block of channels. On the first few, an area of pixels is coloured."""
    shapes = []
    for block in reversed(range(blocks)):
        x, y = left + SHEET * block, TOP + SHEET * (blocks - 1 - block)
        shapes.append(box(x, y, PIXEL * side, PIXEL * side, "white"))
        if block < marked:
            row, column, rows, columns = (PIXEL * each for each in area)
            shapes.append(box(x + column, y + row, columns, rows, fill))
    return shapes


def picture(side: int, channels: int, tiling: str) -> str:
    keys = dict(each.split("=") for each in tiling.split(","))
    rows, columns = map(int, keys["pixels"].split("x"))
    blocks, filters, chunk = channels // BLOCK, int(keys["filters"]), int(keys["channels"])
    # The second tile of the last column, where the sheets behind show.
    row, column = rows, (side - 1) // columns * columns
    tile = [row, column, rows, side - column]
    read = [row - 1, column - 1, rows + 2, side - column + 1]
    front, size = TOP + SHEET * (blocks - 1), PIXEL * side
    inputs, weights, results, cell = 30, 320, 570, size / blocks
    shapes = stack(inputs, side, blocks, chunk, read, BLUE)
    shapes += stack(results, side, blocks, filters, tile, GREEN)
    shapes += [
        box(results + PIXEL * x, front + PIXEL * y, PIXEL * columns, PIXEL * rows, "none")
        for y in range(0, side, rows)
        for x in range(0, side, columns)
    ]
    for filter_block in range(blocks):
        for channel_block in range(blocks):
            x, y = weights + cell * channel_block, front + cell * filter_block
            used = filter_block < filters and channel_block < chunk
            shapes.append(box(x, y, cell, cell, ORANGE if used else "white"))
            shapes.append(text(x + cell / 2, y + cell / 2 + 4, keys["taps"] * used))
    shapes += [
        text(weights + size / 2, front - 6, "blocks of input channels"),
        text(weights - 6, front + size / 2, "blocks of filters",
             more=f'transform="rotate(-90 {weights - 6} {front + size / 2})"'),
        text(262, front + size / 2, "&#215;", more='font-size="24"'),
        text(530, front + size / 2, "=", more='font-size="24"'),
    ]  # fmt: skip
    for left, title, part, cut in (
        (inputs, "input", "a chunk, in INP", f"channels={chunk}"),
        (weights, "weights", "a chunk, in WGT", f"taps={keys['taps']}"),
        (results, "output", "a tile, in ACC", f"pixels={keys['pixels']}, filters={filters}"),
    ):
        shapes.append(text(left + size / 2, 18, title, more='font-weight="bold"'))
        shapes.append(text(left + size / 2, front + size + 20, part))
        shapes.append(text(left + size / 2, front + size + 38, cut, more='font-family="monospace"'))
    return document(790, front + size + 50, shapes)
