"""The driver's functions one by one, each test in a process of its own."""

import ctypes
import json
import multiprocessing
import os
import shutil
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest

import vtakit


def open_driver():
    driver = ctypes.CDLL(vtakit.driver_library())
    pointer, word = ctypes.c_void_p, ctypes.c_uint32
    for name, result, arguments in (
        ("VTAMemAlloc", pointer, [ctypes.c_size_t, ctypes.c_int]),
        ("VTAMemFree", None, [pointer]),
        ("VTAMemGetPhyAddr", word, [pointer]),
        ("VTADeviceAlloc", pointer, []),
        ("VTADeviceRun", ctypes.c_int, [pointer, word, word, word]),
    ):
        getattr(driver, name).restype = result
        getattr(driver, name).argtypes = arguments
    return driver


def launch(driver, device, text):
    vtakit.assemble(text).save("program")
    stream = Path("program/insn.bin").read_bytes()
    place = driver.VTAMemAlloc(len(stream), 1)
    ctypes.memmove(place, stream, len(stream))
    return driver.VTADeviceRun(device, driver.VTAMemGetPhyAddr(place), len(stream) // 16, 2**31)


def in_a_process(function):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        process.submit(function).result()


def allocations():
    driver = open_driver()
    first, empty = driver.VTAMemAlloc(5000, 1), driver.VTAMemAlloc(0, 0)
    address = driver.VTAMemGetPhyAddr(first)
    assert address > 0
    assert address % 4096 == driver.VTAMemGetPhyAddr(empty) % 4096 == 0
    assert driver.VTAMemGetPhyAddr(first + 4321) == address + 4321
    assert driver.VTAMemGetPhyAddr(1234) == 0
    assert driver.VTAMemAlloc(2**63, 1) is None
    driver.VTAMemFree(first + 1)
    for _ in range(5):
        large = driver.VTAMemAlloc(2**29, 1)
        assert ctypes.string_at(large, 4) == bytes(4)
        ctypes.memset(large, 1, 4)
        driver.VTAMemAlloc(1, 1)
        driver.VTAMemFree(large)


def test_allocations(capfd):
    in_a_process(allocations)
    errors = capfd.readouterr().err
    for message in ("does not point into", "no room for", "not the start of an allocation"):
        assert message in errors


def faults():
    os.environ["VTAKIT_STATS"] = "stats.json"
    driver = open_driver()
    driver.VTAMemAlloc(2**25, 1)
    element = driver.VTAMemGetPhyAddr(driver.VTAMemAlloc(16, 1)) // 16
    device = driver.VTADeviceAlloc()
    for text, status in (
        ("LOAD INP dram_base=0 x_size=1\nFINISH", 1),
        (f"STORE dram_base={element} x_size=1\nFINISH", 1),
        ("FINISH pop_prev", 1),
        ("FINISH", 0),
    ):
        assert launch(driver, device, text) == status
        # The file is whole after each launch.
        json.loads(Path("stats.json").read_text())
    assert driver.VTADeviceRun(device, 2**31, 1, 1) == 1
    assert driver.VTADeviceRun(device, 4096, 2**31, 1) == 2
    assert driver.VTADeviceRun(1234, 4096, 1, 1) == 2


def test_faults_give_a_status_and_a_message(capfd):
    in_a_process(faults)
    errors = capfd.readouterr().err
    assert "launch 0: dram-range: instruction 0 moves 16 bytes at 0x0" in errors
    assert f"STORE OUT dram_base={(2**25 + 4096) // 16} " in errors
    assert "over the limit" in errors
    assert "not that of an open device" in errors
    launches = json.loads(Path("stats.json").read_text())["launches"]
    kinds = [[fault["kind"] for fault in each["faults"]] for each in launches]
    assert kinds == [["dram-range"], ["early-finish"], ["deadlock"], [], ["dram-range"]]


WORK = """
    LOAD UOP dram_base=1024 x_size=1
    LOAD INP dram_base=256 x_size=2
    LOAD WGT dram_base=16 x_size=1 push_next
    LOAD ACC_8BIT dram_base=256 x_size=1 pop_prev
    GEMM uop_end=1 iter_in=5
    ALU ADD imm=1 uop_end=1 iter_in=3 push_next
    STORE dram_base=256 x_size=1 pop_prev push_prev
    FINISH pop_next
    .memory 8192
"""


def counts():
    with pytest.raises(vtakit.Error, match="LD_PRELOAD"):
        vtakit.driver_counters()
    driver = open_driver()
    assert driver.VTAMemGetPhyAddr(driver.VTAMemAlloc(4096, 1)) == 4096
    device = driver.VTADeviceAlloc()
    launch(driver, device, WORK)
    vtakit.reset_driver_counters()
    assert vtakit.driver_counters() == vtakit.DriverCounters(0, 0, 0, 0, 0, 0, 0, 0)
    for text in (WORK, "FINISH pop_prev", WORK):
        launch(driver, device, text)
    is_timed = "VTAKIT_BACKEND" not in os.environ
    assert vtakit.driver_counters() == vtakit.DriverCounters(
        launches=3,
        faults=1,
        cycles=2 * vtakit.assemble(WORK).execute().statistics.cycles if is_timed else None,
        instructions=2 * 8,
        gemm_steps=2 * 5,
        alu_steps=2 * 3,
        bytes_loaded=2 * (4 + 32 + 256 + 16),
        bytes_stored=2 * 16,
    )


def test_a_running_program_reads_and_resets_the_counters(monkeypatch):
    in_a_process(counts)
    monkeypatch.setenv("VTAKIT_BACKEND", "fast")
    in_a_process(counts)


def test_the_counters_are_those_of_a_preloaded_copy():
    copy = shutil.copy(vtakit.driver_library(), Path.cwd())
    script = """if True:
        import ctypes, vtakit
        process = ctypes.CDLL(None)
        process.VTADeviceAlloc.restype = ctypes.c_void_p
        process.VTADeviceRun(ctypes.c_void_p(process.VTADeviceAlloc()), 0, 0, 0)
        assert vtakit.driver_counters().launches == 1
    """
    libraries = f"{vtakit.driver_library().resolve().parent}:{os.getenv('LD_LIBRARY_PATH', '')}"
    variables = {**os.environ, "LD_PRELOAD": copy, "LD_LIBRARY_PATH": libraries.rstrip(":")}
    subprocess.run([sys.executable, "-c", script], env=variables, check=True)


def forks():
    os.environ.update(VTAKIT_STATS="stats.json", VTAKIT_TRACE="trace-%p.json")
    driver = open_driver()
    device = driver.VTADeviceAlloc()
    launch(driver, device, "FINISH")
    if os.fork() == 0:
        launch(driver, device, "FINISH\nFINISH")
        os._exit(0)
    os.wait()
    launch(driver, device, "FINISH")


def test_a_forked_child_has_files_of_its_own():
    in_a_process(forks)
    (childs,) = Path().glob("stats.*.json")
    for file, counts in ((Path("stats.json"), [1, 1]), (childs, [2])):
        assert [each["instructions"] for each in json.loads(file.read_text())["launches"]] == counts
    traces = [vtakit.Trace.load(file) for file in Path().glob("trace-*.json")]
    assert [len(trace.instructions) for trace in traces] == [2, 2]
