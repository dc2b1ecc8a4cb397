"""The cycles of a model's layers on each core."""

from svg import BLUE, ORANGE, box, document, text

from vtakit import Statistics

LEFT, BASE, HEIGHT, COLUMN, BAR = 14, 150, 110, 92, 38


def picture(cores: list[Statistics]) -> str:
    rows = [
        (layers[0].name, [layer.cycles or 0 for layer in layers])
        for layers in zip(*(core.layers for core in cores), strict=True)
        if layers[0].cycles
    ]
    most = max(max(cycles) for _, cycles in rows)
    shapes = [text(LEFT, 18, "Cycles of each layer", "start", 'font-weight="bold"')]
    for number, (core, colour) in enumerate(zip(cores, (BLUE, ORANGE), strict=True)):
        key = LEFT + COLUMN * len(rows) - 320 + 160 * number
        shapes.append(box(key, 8, 12, 12, colour))
        shapes.append(text(key + 18, 18, f"{core.isa}: {core.cycles:,} in all", "start"))
        for column, (_, cycles) in enumerate(rows):
            x, height = LEFT + COLUMN * column + BAR * number, HEIGHT * cycles[number] / most
            shapes.append(box(x, BASE - height, BAR, height, colour))
            shapes.append(text(x + BAR / 2, BASE - height - 4, f"{cycles[number]:,}"))
    shapes += [text(LEFT + COLUMN * i + BAR, BASE + 16, name) for i, (name, _) in enumerate(rows)]
    return document(LEFT + COLUMN * len(rows), BASE + 24, shapes)
