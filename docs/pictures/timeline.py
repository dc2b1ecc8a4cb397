"""Draws the instructions of a short trace as SVG: timeline.py TRACE.json > timeline.svg"""

import json
import sys
from pathlib import Path
from typing import Any

MODULES = ("load", "compute", "store")
COLOURS = {"LOAD": "#9ecae1", "GEMM": "#fdae6b", "ALU": "#fdd9a8", "STORE": "#a1d99b"}
LEFT, WIDTH, ROW, BAR = 70, 820, 56, 30
AXIS = ROW * len(MODULES)
TICK_CYCLES = 200


def text(x: float, y: float, words: object, anchor: str = "middle") -> str:
    return f'<text x="{x:.1f}" y="{y}" text-anchor="{anchor}">{words}</text>'


def picture(events: list[dict[str, Any]]) -> str:
    names = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    tops = {tid: 12 + ROW * MODULES.index(name) for tid, name in names.items() if name in MODULES}
    instructions = [event for event in events if event.get("cat") == "instruction"]
    end = max(event["ts"] + event["dur"] for event in instructions)

    def x_of(cycle: int) -> float:
        return float(LEFT + WIDTH * cycle / end)

    def bar(event: dict[str, Any], style: str, inset: int = 0) -> str:
        return (
            f'<rect x="{x_of(event["ts"]):.1f}" y="{tops[event["tid"]] + inset}" '
            f'width="{WIDTH * event["dur"] / end:.1f}" height="{BAR - inset}" {style}/>'
        )

    shapes = [text(LEFT - 8, top + 19, names[tid], "end") for tid, top in tops.items()]
    for event in instructions:
        colour = COLOURS.get(event["name"].split()[0], "#ddd")
        shapes.append(bar(event, f'fill="{colour}" stroke="#444" stroke-width="0.5"'))
        room = WIDTH * event["dur"] / end
        labels = (f"{event['args']['index']} {event['name']}", str(event["args"]["index"]), "")
        label = next(label for label in labels if 7 * len(label) <= room)
        shapes.append(text(x_of(event["ts"]) + room / 2, tops[event["tid"]] + 17, label))
    shapes += [
        bar(event, 'fill="#555"', inset=BAR - 5)
        for event in events
        if event["name"] == "wait for memory" and event["tid"] in tops
    ]
    pushes = {event["id"]: event for event in events if event["ph"] == "s"}
    for pop in (event for event in events if event["ph"] == "f"):
        source, target = tops[pushes[pop["id"]]["tid"]], tops[pop["tid"]]
        start, stop = (source + BAR, target) if source < target else (source, target + BAR)
        shapes.append(
            f'<path d="M{x_of(pushes[pop["id"]]["ts"]):.1f} {start}L{x_of(pop["ts"]):.1f} {stop}" '
            'stroke="#c00" marker-end="url(#tip)"/>'
        )
    shapes.append(text(LEFT - 14, AXIS + 12, "cycle", "end"))
    shapes += [text(x_of(cycle), AXIS + 12, cycle) for cycle in range(0, end, TICK_CYCLES)]
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {LEFT + WIDTH + 10} {AXIS + 22}"'
            ' font-family="sans-serif" font-size="12">',
            '<marker id="tip" markerWidth="6" markerHeight="6" refX="6" refY="3" orient="auto">'
            '<path d="M0 0L6 3L0 6z" fill="#c00"/></marker>',
            '<rect width="100%" height="100%" fill="white"/>',
            *shapes,
            "</svg>",
        ]
    )


if __name__ == "__main__":
    print(picture(json.loads(Path(sys.argv[1]).read_text())["traceEvents"]))
