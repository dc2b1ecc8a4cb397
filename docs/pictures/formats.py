"""The fields of instructions. To learn them, we set each bit in turn and disassemble."""

import itertools
from pathlib import Path

from svg import BLUE, GREEN, GREY, LETTER_WIDTH, PALE_ORANGE, box, document, text

import vtakit

WORD, OPCODE_BITS = 64, 3
LEFT, BIT, LEAST_HEIGHT = 66, 13, 34


def disassembled(config: dict[str, str], words: list[int], bits: int) -> list[list[str]]:
    """The words of each instruction's text."""
    vtakit.assemble("FINISH", config).save(folder := Path(f"bits-{words[0]}"))
    (folder / "program.json").unlink()
    (folder / "insn.bin").write_bytes(
        b"".join(each.to_bytes(bits // 8, "little") for each in words)
    )
    lines = vtakit.Program.load(folder).disassemble(data=False).splitlines()
    parts = (line.partition("#")[0].split() for line in lines)
    return [each[2:] for each in parts if each and each[0].isdigit()]


def field_of_each_bit(
    opcode: int, named_by_words: list[str], bits: int = 128, isa: str = "vta"
) -> list[str]:
    """`named_by_words` are the fields that show in the mnemonic, as the type does in LOAD INP."""
    words = [opcode | 1 << bit for bit in range(OPCODE_BITS, bits)]
    plain, *changed = disassembled({"ISA": isa}, [opcode, *words], bits)

    def field(line: list[str]) -> str:
        for position, name in enumerate(named_by_words, 1):
            if line[position] != plain[position]:
                return name
        names = [word.split("=")[0] for word in line if word not in plain and word[-2:] != "=0"]
        return names[0] if names and not names[0].startswith(("spare", "unused")) else ""

    return ["opcode"] * OPCODE_BITS + [field(line) for line in changed]


def uop_fields() -> list[str]:
    names = [""] * 32
    for name in ("dst", "src", "wgt"):
        program = vtakit.assemble(f".uops only at=0\n.uop {name}=1\nFINISH")
        start = int.from_bytes(program.memory, "little").bit_length() - 1
        names[start:] = [name] * (32 - start)
    return names


def colour_of(name: str) -> str:
    if name.startswith(("pop_", "push_")):
        return GREEN
    return {"opcode": PALE_ORANGE, "": GREY}.get(name, BLUE)


def row(names: list[str], bit: int, top: int) -> tuple[list[str], int]:
    """The shapes for one word, which begins at `bit`, and their height."""
    fields = [(name, BIT * len(list(run))) for name, run in itertools.groupby(names)]
    upright = [name for name, width in fields if LETTER_WIDTH * len(name) > width - 4]
    height = max([LEAST_HEIGHT, *(LETTER_WIDTH * len(name) + 6 for name in upright)])
    shapes, x, y = [], LEFT, top + 13
    for name, width in fields:
        if 6 * len(str(bit)) < width:
            shapes.append(text(x + 1, y - 3, bit, "start", 'font-size="9" fill="#555"'))
        shapes.append(box(x, y, width, height, colour_of(name)))
        across, down = x + width / 2, y + height / 2
        turn = f'transform="rotate(-90 {across} {down})" font-size="11"'
        shapes.append(text(across, down + 3, name, more=turn if name in upright else ""))
        x, bit = x + width, bit + width // BIT
    return shapes, height + 18


def picture(formats: dict[str, list[str]]) -> str:
    shapes, top = [], 4
    for title, names in formats.items():
        for line, word in enumerate(title.split()):
            shapes.append(text(4, top + 28 + 16 * line, word, "start", 'font-weight="bold"'))
        for start in range(0, len(names), WORD):
            more, height = row(names[start : start + WORD], start, top)
            shapes += more
            top += height
        top += 12
    return document(LEFT + BIT * WORD + 6, top - 12, shapes)


def vta() -> str:
    return picture(
        {
            "LOAD STORE": field_of_each_bit(0, ["memory_type"]),
            "GEMM": field_of_each_bit(2, []),
            "ALU": field_of_each_bit(4, ["alu_opcode"]),
            "uop": uop_fields(),
        }
    )


def reduce() -> str:
    return picture({"REDUCE": field_of_each_bit(5, ["kind", "result"], 256, "vtax")})
