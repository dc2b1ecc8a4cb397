"""The instructions of a short trace, with their tokens and their waits for memory."""

from typing import Any

from svg import BLUE, GREEN, GREY, LETTER_WIDTH, ORANGE, PALE_ORANGE, box, document, text

MODULES = ("load", "compute", "store")
COLOURS = {"LOAD": BLUE, "GEMM": ORANGE, "ALU": PALE_ORANGE, "STORE": GREEN}
LEFT, WIDTH, ROW, BAR = 70, 820, 56, 30
AXIS = ROW * len(MODULES)
TICK_CYCLES = 200


def picture(events: list[dict[str, Any]]) -> str:
    names = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    tops = {tid: 12 + ROW * MODULES.index(name) for tid, name in names.items() if name in MODULES}
    instructions = [event for event in events if event.get("cat") == "instruction"]
    end = max(event["ts"] + event["dur"] for event in instructions)

    def x_of(cycle: int) -> float:
        return float(LEFT + WIDTH * cycle / end)

    def bar(event: dict[str, Any], fill: str, inset: int = 0) -> str:
        top, width = tops[event["tid"]] + inset, WIDTH * event["dur"] / end
        return box(x_of(event["ts"]), top, width, BAR - inset, fill)

    shapes = [text(LEFT - 8, top + 19, names[tid], "end") for tid, top in tops.items()]
    for event in instructions:
        shapes.append(bar(event, COLOURS.get(event["name"].split()[0], GREY)))
        room = WIDTH * event["dur"] / end
        labels = (f"{event['args']['index']} {event['name']}", str(event["args"]["index"]), "")
        label = next(label for label in labels if LETTER_WIDTH * len(label) <= room)
        shapes.append(text(x_of(event["ts"]) + room / 2, tops[event["tid"]] + 17, label))
    shapes += [
        bar(event, "#555", inset=BAR - 5)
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
    tip = (
        '<marker id="tip" markerWidth="6" markerHeight="6" refX="6" refY="3" orient="auto">'
        '<path d="M0 0L6 3L0 6z" fill="#c00"/></marker>'
    )
    return document(LEFT + WIDTH + 10, AXIS + 22, [tip, *shapes])
