"""Runs a program folder on vta_top, between cocotbext-axi's memory and its AXI-Lite master.

It shares no code with vtakit's own testbench, and knows only what docs/rtl.md says of the core.
"""

import logging
import random
from pathlib import Path

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge, with_timeout
from cocotbext.axi import AxiBus, AxiLiteBus, AxiLiteMaster, AxiRam

CONTROL, COUNT, STREAM, FAULT, IRQ_ENABLE, IRQ_PENDING = 0x00, 0x08, 0x0C, 0x28, 0x30, 0x34
BASES = range(0x10, 0x24, 4)
DONE = 2
PAGE = 4096
PERIOD_NS = 10
MAX_CYCLES = 200_000

ADDRESS = ["id", "addr", "len", "size", "burst", "lock", "cache", "prot", "qos", "user"]
PAYLOADS = {
    "m_axi_ar": ADDRESS,
    "m_axi_aw": ADDRESS,
    "m_axi_w": ["data", "strb", "last"],
    "s_axi_b": ["resp"],
    "s_axi_r": ["data", "resp"],
}
ALWAYS_DEFINED = [
    *(channel + "valid" for channel in PAYLOADS),
    *(f"{channel}ready" for channel in ["m_axi_r", "m_axi_b", "s_axi_ar", "s_axi_aw", "s_axi_w"]),
    "irq",
]


async def refuse_unknown_bits(dut):
    """Every output must be 0 or 1, a payload whenever it is valid: unstrobed bytes too."""
    while True:
        await RisingEdge(dut.aclk)
        names = ALWAYS_DEFINED + [
            channel + field
            for channel, fields in PAYLOADS.items()
            if dut[channel + "valid"].value == 1
            for field in fields
        ]
        for name in names:
            value = dut[name].value
            assert value.is_resolvable, f"unknown bits on {name}: {value}"


def pauses(rng):
    """Stretches without a pause, with some, and with little else."""
    while True:
        chance = rng.choice([0, 0, 0.3, 0.8])
        for _ in range(rng.randint(1, 40)):
            yield rng.random() < chance


def channels(port):
    write, read = port.write_if, port.read_if
    return write.aw_channel, write.w_channel, write.b_channel, read.ar_channel, read.r_channel


@cocotb.test()
async def leaves_the_expected_memory(dut):
    folder = Path(cocotb.plusargs["program"])
    image = (folder / "dram.bin").read_bytes()
    stream = (folder / "insn.bin").read_bytes()
    rng = random.Random(cocotb.RANDOM_SEED)

    # Noise surrounds the image and the stream, and the stream begins just before a page ends.
    image_at = PAGE
    stream_at = image_at + (len(image) // PAGE + 2) * PAGE - 64
    before = bytearray(rng.randbytes(stream_at + len(stream) + PAGE))
    before[image_at : image_at + len(image)] = image
    before[stream_at : stream_at + len(stream)] = stream
    expected = before.copy()
    expected[image_at : image_at + len(image)] = (folder / "expected.bin").read_bytes()

    logging.getLogger(f"cocotb.{dut._name}").setLevel(logging.WARNING)
    dut.aresetn.value = 0
    Clock(dut.aclk, PERIOD_NS, "ns").start(start_high=False)
    clocking = {"clock": dut.aclk, "reset": dut.aresetn, "reset_active_level": False}
    # Matching in any case would look at each wire of the netlist.
    master = AxiBus.from_prefix(dut, "m_axi", case_insensitive=False)
    slave = AxiLiteBus.from_prefix(dut, "s_axi", case_insensitive=False)
    memory = AxiRam(master, size=len(before), **clocking)
    host = AxiLiteMaster(slave, **clocking)
    memory.write(0, before)
    for channel in channels(memory) + channels(host):
        channel.set_pause_generator(pauses(random.Random(rng.random())))
    await ClockCycles(dut.aclk, 8)
    dut.aresetn.value = 1
    cocotb.start_soon(refuse_unknown_bits(dut))

    settings = {COUNT: len(stream) // 16, STREAM: stream_at, IRQ_ENABLE: 1}
    settings |= dict.fromkeys(BASES, image_at)
    for register, value in settings.items():
        await host.write_dword(register, value)
    await host.write_dword(CONTROL, 1)
    await with_timeout(RisingEdge(dut.irq), MAX_CYCLES * PERIOD_NS, "ns")
    after = memory.read(0, len(before))

    registers = {at: await host.read_dword(at) for at in range(0, IRQ_PENDING + 4, 4)}
    assert registers[CONTROL] == DONE, f"fault {registers[FAULT]}"
    assert settings.items() <= registers.items()
    wrong = [at - image_at for at, byte in enumerate(after) if byte != expected[at]]
    assert not wrong, f"{len(wrong)} bytes differ, the first at {wrong[0]:#x}"
    await host.write_dword(IRQ_PENDING, 1)
    assert dut.irq.value == 0
