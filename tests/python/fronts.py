"""Each way to run vtakit that writes files, with its inputs and outputs."""

import os
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from conftest import COMMAND

import vtakit
from vtakit.installation import BINARIES

VTAKIT = str(BINARIES / "vtakit")
GRID = {"DRAM_LATENCY": [24, 100]}

# Makes as many launches as its argument says, and stops at a failure. It prints on the way.
CLIENT = f"""
import ctypes, os, sys
driver = ctypes.CDLL({str(vtakit.driver_library())!r})
driver.VTAMemAlloc.restype = driver.VTADeviceAlloc.restype = ctypes.c_void_p
stream = ctypes.c_void_p(driver.VTAMemAlloc(ctypes.c_size_t(16), 0) or sys.exit(2))
device = ctypes.c_void_p(driver.VTADeviceAlloc() or sys.exit(2))
ctypes.memset(stream, 3, 1)
for _ in range(int(sys.argv[1])):
    if status := driver.VTADeviceRun(device, driver.VTAMemGetPhyAddr(stream), 1, 1):
        sys.exit(status)
    for number in (1, 2):
        ctypes.CDLL(None).write(number, b"chatter " * 999, 8 * 999)
"""


def process(*words, redirection="", **variables):
    shell = ["/bin/sh", "-c", f'exec "$@" {redirection}', "sh"] if redirection else []
    return subprocess.run(
        [*shell, *map(str, words)],
        env=os.environ | variables,
        capture_output=True,
        text=True,
        check=False,
    )


def native(line, **options):
    return process(VTAKIT, *line.split(), **options)


def succeeds(line):
    outcome = native(line)
    assert outcome.returncode == 0, outcome.stderr
    return outcome


def client(launches, **options):
    return process(sys.executable, "-S", "-c", CLIENT, launches, **options)


def tree(folder="."):
    """All that is there. A file that is replaced or written has another inode or time."""
    found = {path: path.lstat() for path in Path(folder).rglob("*")}
    return {
        path: None if path.is_dir() else (status.st_ino, status.st_size, status.st_mtime_ns)
        for path, status in found.items()
    }


def names_in(folder):
    return sorted(path.name for path in Path(folder).iterdir())


def refused(line):
    before = tree()
    outcome = native(line)
    assert (outcome.returncode, outcome.stdout) == (2, ""), outcome.stderr
    assert tree() == before
    return outcome.stderr


@dataclass
class Front:
    """A way to run vtakit. `attempt` gets a place for some outputs, and returns any refusal."""

    attempt: Callable[[dict[str, str]], str | None]
    inputs: list[str]
    files: list[str]
    # For each output that is a folder, a file that it writes there.
    folders: dict[str, str] = field(default_factory=dict)


def refusal_in(outcome):
    assert outcome.returncode in (0, 2), outcome.stderr
    if outcome.returncode == 0:
        return None
    assert outcome.stdout == ""
    return outcome.stderr


def by_command(line, start=(VTAKIT,), **variables):
    def attempt(outputs):
        named = {key: name for key, name in outputs.items() if key.startswith("VTAKIT_")}
        words = [word for pair in outputs.items() if pair[0] not in named for word in pair]
        return refusal_in(process(*start, *line.split(), *words, **variables, **named))

    return attempt


def by_python(call):
    def attempt(outputs):
        try:
            call(**outputs)
        except vtakit.InputError as error:
            return str(error)
        return None

    return attempt


def machine():
    return vtakit.Config.load("machine.json").replace(CLOCK_MHZ=200)


def run_model(name="m.tflite", array="x.npy", **options):
    return vtakit.Model(name, machine()).run(np.load(array), **options)


def run_layer(**options):
    image = np.ones((1, 1, 1, 1), np.int8)
    vtakit.Convolution(image.shape, image, config=machine()).run(image, **options)


def sweep(**options):
    with ThreadPoolExecutor(1) as one:
        return vtakit.sweep("m.tflite", GRID, base=machine(), executor=one, **options)


def assembled():
    return vtakit.assemble(Path("p.vta"), machine())


def loaded():
    program = vtakit.Program.load("p")
    return program.with_memory(program.memory)


PROGRAM = [f"p/{n}" for n in ("config.json", "insn.bin", "dram.bin", "program.json", "buffers.bin")]
TEXT = ["p.vta", "a.npy", "w.npy", "machine.json"]
TFLITE = ["m.tflite", "machine.json"]
RECORDS = ["--json", "--trace", "--report"]
LAUNCH = "0000/dram.bin"
DUMP = {"--dump": LAUNCH}
CONFIG = "--config machine.json"
RTL = "--backend rtl:core.so"
VARIABLES = ["VTAKIT_STATS", "VTAKIT_TRACE"]

FRONTS = {
    "run": Front(
        by_command(f"run m.tflite -i x.npy {CONFIG} {RTL}"),
        [*TFLITE, "x.npy", "core.so"],
        ["-o", *RECORDS, "--waves"],
        DUMP,
    ),
    "run onnx": Front(
        by_command("run m.onnx -i row.npy"), ["m.onnx", "m.data"], ["-o", *RECORDS], DUMP
    ),
    "run on a driver": Front(
        by_command(
            "run m.tflite -i x.npy --backend driver:libvtakit_driver.so",
            VTAKIT_CONFIG="machine.json",
        ),
        [*TFLITE, "libvtakit_driver.so"],
        ["-o", "--json", *VARIABLES],
        DUMP | {"VTAKIT_DUMP": LAUNCH},
    ),
    "compile": Front(
        by_command(f"compile m.tflite -i x.npy {CONFIG}"), [*TFLITE, "x.npy"], [], {"-o": LAUNCH}
    ),
    "conv": Front(
        by_command(f"conv --input 1x1x1x1 --filters 1 --kernel 1 {CONFIG} {RTL}"),
        ["machine.json", "core.so"],
        [*RECORDS, "--waves"],
        DUMP,
    ),
    "exec": Front(
        by_command(f"exec p --expect memory.bin {CONFIG} {RTL}"),
        [*PROGRAM, "memory.bin", "machine.json", "core.so"],
        ["-o", *RECORDS, "--waves"],
        DUMP,
    ),
    "cosim": Front(
        by_command(f"cosim p {RTL}"), [*PROGRAM, "core.so"], [*RECORDS, "--waves"], DUMP
    ),
    "cosim a model": Front(
        by_command(f"cosim m.tflite -i x.npy {CONFIG}"),
        [*TFLITE, "x.npy"],
        [*RECORDS, "--waves"],
        DUMP,
    ),
    "compare": Front(
        by_command(f"compare m.tflite other.tflite -i x.npy {CONFIG}"),
        [*TFLITE, "other.tflite", "x.npy"],
        ["--json"],
    ),
    "check": Front(by_command(f"check p {CONFIG}"), [*PROGRAM, "machine.json"], ["--json"]),
    "area": Front(by_command(f"area {CONFIG}"), ["machine.json"], ["--json"]),
    "disasm": Front(by_command(f"disasm p {CONFIG}"), [*PROGRAM, "machine.json"], ["-o"]),
    "asm": Front(by_command(f"asm p.vta {CONFIG}"), TEXT, [], {"-o": "config.json"}),
    "sweep": Front(
        by_command(f"sweep m.tflite --grid MAX_BURST=8 -i x.npy --expect y.npy {CONFIG}", COMMAND),
        [*TFLITE, "x.npy", "y.npy"],
        [],
        {"-o": "journal.jsonl"},
    ),
    "the driver": Front(
        by_command(
            "1",
            (sys.executable, "-S", "-c", CLIENT),
            VTAKIT_CONFIG="machine.json",
            VTAKIT_BACKEND="rtl:core.so",
        ),
        ["machine.json", "core.so"],
        VARIABLES,
        {"VTAKIT_DUMP": LAUNCH},
    ),
    "Model.run": Front(
        by_python(lambda **places: run_model(backend="rtl:core.so", **places)),
        [*TFLITE, "core.so"],
        ["report"],
        {"dump": LAUNCH},
    ),
    "Model.run onnx": Front(
        by_python(lambda **places: run_model("m.onnx", "row.npy", **places)),
        ["m.onnx", "m.data"],
        ["report"],
        {"dump": LAUNCH},
    ),
    "Convolution.run": Front(by_python(run_layer), ["machine.json"], ["report"], {"dump": LAUNCH}),
    "Trace.save": Front(
        by_python(lambda file: run_model(trace=True).trace.save(file)), TFLITE, ["file"]
    ),
    "Trace.save of a program": Front(
        by_python(lambda file: loaded().execute(trace=True).trace.save(file)), PROGRAM, ["file"]
    ),
    "execute": Front(
        by_python(lambda report: assembled().execute(report=report)), TEXT, ["report"]
    ),
    "save": Front(by_python(lambda to: assembled().save(to)), TEXT, [], {"to": "insn.bin"}),
    "save what was loaded": Front(
        by_python(lambda to: loaded().save(to)), PROGRAM, [], {"to": "insn.bin"}
    ),
    "save a launch": Front(
        by_python(lambda to: vtakit.Model("m.tflite", machine()).programs()[0].save(to)),
        TFLITE,
        [],
        {"to": "insn.bin"},
    ),
    "vtakit.sweep": Front(by_python(sweep), TFLITE, [], {"output": "sweep.csv"}),
    "write_csv": Front(by_python(lambda file: sweep().write_csv(file)), TFLITE, ["file"]),
    "write_html": Front(by_python(lambda file: sweep().write_html(file)), TFLITE, ["file"]),
}
