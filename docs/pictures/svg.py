"""The little of SVG that the pictures need."""

BLUE, ORANGE, PALE_ORANGE, GREEN, GREY = "#9ecae1", "#fdae6b", "#fdd9a8", "#a1d99b", "#e8e8e8"
LETTER_WIDTH = 7


def text(x: float, y: float, words: object, anchor: str = "middle", more: str = "") -> str:
    return (
        f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"{more and " " + more}>{words}</text>'
    )


def box(x: float, y: float, width: float, height: float, fill: str, edge: str = "#444") -> str:
    return (
        f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" '
        f'fill="{fill}" stroke="{edge}" stroke-width="0.5"/>'
    )


def document(width: float, height: float, shapes: list[str]) -> str:
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" '
            f'width="{width}" font-family="sans-serif" font-size="12">',
            '<rect width="100%" height="100%" fill="white"/>',
            *shapes,
            "</svg>\n",
        ]
    )
