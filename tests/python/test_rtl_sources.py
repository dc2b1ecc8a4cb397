"""The RTL as other tools get it, and `vtakit build-rtl`."""

import os
import re
import shlex
import shutil
from pathlib import Path

import pytest
from conftest import MODEL, ROOT, command

import vtakit
from vtakit.installation import BINARIES

RTL = ROOT / "hw/rtl"
LISTED = (RTL / "vta_core.f").read_text().splitlines()
TOY = ROOT / "tests/hw/toy_core"


def refusal(*arguments):
    outcome = command(*arguments)
    assert (outcome.returncode, outcome.stdout) == (2, "")
    return outcome.stderr


def test_the_list_has_each_source_once():
    assert sorted(LISTED) == sorted(f.name for f in RTL.iterdir() if f.suffix in (".sv", ".v"))


def test_the_command_knows_where_the_list_is():
    printed = command("build-rtl", "--print-sources").stdout
    assert Path(printed.removesuffix("\n")).samefile(RTL / "vta_core.f")


def test_fusesoc_has_the_same_sources_macros_and_version():
    core = (RTL / "vta.core").read_text()
    assert re.findall(r"- (\w+\.s?v)\b", core) == LISTED
    macros = re.findall(r"`define (VTA_\w+)", (RTL / "vta_pkg.sv").read_text())
    assert re.findall(r"- (VTA_\w+)", core) == macros
    assert f"name: vtakit:hw:vta:{vtakit.__version__}\n" in core


@pytest.mark.parametrize(
    "config",
    ["TARGET=de10nano", "TARGET=ultra96 LOG_INP_BUFF_SIZE=14", "ISA=vtax LOG_ACC_BUFF_SIZE=19"],
)
def test_the_line_in_the_message_builds_what_is_sought(config, monkeypatch):
    """A library of the wrong kind, put where the line would put the right one, is found."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("cache").resolve()))
    run = ["run", MODEL, "--backend", "rtl", *(f"--set={key}" for key in config.split())]
    line = re.search(r"Run: vtakit (build-rtl .*)", refusal(*run))[1]

    # The script's first argument is the library's name, and this stands in for its interpreter.
    Path("bash").write_text('#!/bin/sh\nmkdir -p "${2%/*}" && echo not a library >"$2"\n')
    Path("bash").chmod(0o755)
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(Path.cwd()), prepend=os.pathsep)
        assert command(*shlex.split(line)).returncode == 0
    assert f"cannot load the RTL: {Path('cache').resolve()}" in refusal(*run)


@pytest.mark.parametrize(
    ("variable", "value", "complaint"),
    [
        ("VERILATOR", "absent", "cannot run absent. Install Verilator"),
        ("CXX", "absent", "cannot run absent -std=c++20. Install a C++ compiler"),
        ("CXXFLAGS", "-nostdinc", "need zlib.h"),
    ],
)
def test_a_missing_tool_is_named(variable, value, complaint, monkeypatch):
    monkeypatch.setenv(variable, value)
    assert complaint in refusal("build-rtl", "-o", "core.so")
    assert list(Path().iterdir()) == []


def test_bad_arguments_are_named(monkeypatch):
    Path("empty").mkdir()
    Path("bare.v").write_text("module bare(input aclk); endmodule")
    assert "requires top" in refusal("build-rtl", TOY)
    assert "neither a folder nor a .f file" in refusal("build-rtl", "absent", "top")
    assert "has no .sv or .v files" in refusal("build-rtl", "empty", "top")
    assert "cannot compile other" in refusal("build-rtl", TOY, "other")
    assert "bare lacks these ports: aresetn m_axi_arvalid" in refusal("build-rtl", ".", "bare")
    assert "--coverage needs -o" in refusal("build-rtl", "--coverage")
    assert "cannot write bare.v/core.so" in refusal("build-rtl", "-o", "bare.v/core.so")
    monkeypatch.delenv("HOME", raising=False)
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    assert "set HOME or XDG_CACHE_HOME, or give -o" in refusal("build-rtl")
    assert sorted(path.name for path in Path().iterdir()) == ["bare.v", "empty"]


def test_a_listed_core_builds_under_any_name_and_writes_coverage(monkeypatch):
    folder = Path("""it's a "core" in $HOME""")
    shutil.copytree(TOY, folder)
    (folder / "unlisted.v").write_text("not Verilog")
    (folder / "the core.f").write_text("toy_core.v\n")
    library = folder / "the core.so"
    monkeypatch.setenv("VTAKIT_VERILATED", str(BINARIES / "hw/libvtakit_verilated.a"))
    built = command("build-rtl", folder / "the core.f", "toy_core", "--coverage", "-o", library)
    assert built.stdout == f"{library}\n", built.stderr

    Path("finish.vta").write_text("FINISH\n")
    assert command("asm", "finish.vta", "-o", "program").returncode == 0
    monkeypatch.setenv("VTAKIT_COVERAGE", "counts")
    for _ in range(2):
        ran = command("exec", "program", "--backend", f"rtl:{library}")
        assert ran.returncode == 0, ran.stderr
    first, second = (file.read_text() for file in Path("counts").iterdir())
    assert first == second
    assert re.search(r"toy_core\.v.* [1-9]\d*$", first, re.MULTILINE)
