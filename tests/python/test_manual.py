"""Compiles and runs the manual's examples. The blocks of one language on a page are one program."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import onnx
import pytest
from conftest import COMMAND, ROOT

from vtakit.installation import BINARIES

PAGES = [
    ROOT / "README.md",
    ROOT / "CONTRIBUTING.md",
    *sorted((ROOT / "docs").glob("*.md")),
    *sorted(ROOT.glob("examples/*/README.md")),
]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL)


def pages_with(language):
    pages = [page for page in PAGES if blocks(page, language)]
    return pytest.mark.parametrize(
        "page", pages, ids=[str(page.relative_to(ROOT)) for page in pages]
    )


def succeeds(*words):
    outcome = subprocess.run(words, capture_output=True, text=True, check=False)
    assert outcome.returncode == 0, f"{words}\n{outcome.stdout}{outcome.stderr}"


@pytest.fixture(autouse=True)
def _with_the_files_that_pages_name(float_model):
    # As PyTorch's exporter does.
    external = {"save_as_external_data": True, "location": "float.onnx.data"}
    onnx.save(onnx.load("float.onnx"), "float.onnx", **external)
    Path("examples").symlink_to(ROOT / "examples")


def needs_only_vtakit(block):
    return not re.search(r"tensorflow|(import|from) tvm", block)


def commands(page):
    """Those that are whole: a synopsis has brackets or words in capitals."""
    for line in "".join(blocks(page, "sh")).replace("\\\n", "").splitlines():
        if re.match(r"(build/)?vtakit ", line) and not re.search(
            r"\[|\b(MODEL|PROGRAM|FILE|ADDRESS)\b", line
        ):
            yield shlex.split(line, comments=True)[1:]


@pytest.mark.parametrize("page", PAGES, ids=[str(page.relative_to(ROOT)) for page in PAGES])
def test_python_and_commands_run_and_links_lead_somewhere(page):
    if program := "".join(filter(needs_only_vtakit, blocks(page, "python"))):
        Path("example.py").write_text(program)
        succeeds(sys.executable, "example.py")
    for arguments in commands(page):
        succeeds(*COMMAND, *arguments)
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles
            ]


def test_the_compilers_stages_are_as_printed():
    page = ROOT / "docs/compiler.md"
    (arguments,) = commands(page)
    printed = subprocess.run([*COMMAND, *arguments], capture_output=True, text=True, check=True)
    position = 0
    for block in blocks(page, "stage"):
        for excerpt in block.split("...\n"):
            position = printed.stdout.find(excerpt, position)
            assert position > 0, excerpt
    assert position > 0


def test_the_pictures_are_up_to_date():
    succeeds(sys.executable, ROOT / "docs/pictures/draw.py", "--check")


@pytest.mark.parametrize("page", ["CONTRIBUTING.md", "docs/architecture.md", "docs/lowering.md"])
def test_the_files_that_readers_are_sent_to_exist(page):
    paths = re.findall(r"(?:`|<br>)(\w+/[\w/.]*)[`\"]", (ROOT / page).read_text())
    folders = [ROOT, ROOT / "runtime/compile/src", ROOT / "tests", ROOT / "isa"]
    assert paths
    assert [path for path in paths if not any((each / path).exists() for each in folders)] == []


def test_the_modules_in_the_rtls_diagrams_exist():
    names = re.findall(r"vtax?_\w+", "".join(blocks(ROOT / "docs/rtl.md", "mermaid")))
    assert names
    assert [name for name in names if not (ROOT / f"hw/rtl/{name}.sv").exists()] == []


def test_each_command_is_listed_with_the_options_of_its_help():
    def help_of(*words):
        return subprocess.check_output([BINARIES / "vtakit", *words, "--help"], text=True)

    def options_in(text):
        return set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", re.sub(r"\]\([^)]*\)", "", text)))

    page = (ROOT / "docs/commands.md").read_text()
    sections = dict(re.findall(r"^## (.*)\n((?:(?!## ).*\n)*)", page, re.MULTILINE))
    common = options_in("".join(re.findall(r"^\| `[^`]*`", sections["Options"], re.MULTILINE)))
    of_the_rtl = options_in((ROOT / "docs/cosim.md").read_text())
    names = re.findall(r"^  (\S+)", help_of().partition("Subcommands:")[2], re.MULTILINE)
    assert "compare" in names
    for name in set(names) - {"sweep"}:
        (synopsis,) = re.findall(rf"^\| `vtakit {name}[ `].*|^vtakit {name} [^`]*", page, re.M)
        own, _, for_the_rtl = help_of(name).partition("\nRTL:")
        listed = options_in(synopsis) | (common if for_the_rtl else set()) | {"--help"}
        spellings = [set(each.split(",")) for each in re.findall(r"^  (-[\w,-]+)", own, re.M)]
        assert [each for each in spellings if not each & listed] == [], name
        assert listed <= set().union(*spellings), name
        assert options_in(for_the_rtl) <= of_the_rtl


def test_the_tflite_recipe():
    python = os.environ.get("VTAKIT_TEST_TENSORFLOW")
    if not python:
        pytest.skip("VTAKIT_TEST_TENSORFLOW names no Python with TensorFlow")
    (recipe,) = (
        block for block in blocks(ROOT / "docs/quantising.md", "python") if "tensorflow" in block
    )
    setup = """
import keras, numpy
keras.Sequential([keras.Input((32, 32, 3)), keras.layers.Conv2D(8, 3)]).save("float.keras")
numpy.save("samples.npy", numpy.load("samples.npy").transpose(0, 2, 3, 1))
"""
    succeeds(python, "-c", setup + recipe)
    succeeds(*COMMAND, "compare", "float.tflite", "int8.tflite", "-i", "samples.npy")


@pages_with("cpp")
def test_cpp_compiles_and_runs(page):
    lines = "".join(blocks(page, "cpp")).splitlines()
    includes = [line for line in lines if line.startswith("#include")]
    body = [line for line in lines if line not in includes]
    is_platform = any("accelerator.hpp" in line for line in includes)
    if not any(line.startswith("int sc_main") for line in body):
        body = ["int main() {", *body, "}"]
    Path("example.cpp").write_text("\n".join(includes + body))
    succeeds(
        "g++",
        "-std=c++20",
        "-DSC_CPLUSPLUS=201703L",
        *shlex.split(os.environ.get("CXXFLAGS", "")),
        "example.cpp",
        "-o",
        "example",
        *(f"-I{folder}" for folder in (*ROOT.glob("*/include"), *ROOT.glob("runtime/*/include"))),
        f"-I{ROOT}/examples/platform",
        f"-L{BINARIES}",
        f"-Wl,-rpath,{BINARIES}",
        "-lvtakit_runtime",
        "-lvtakit_sim",
        "-lvtakit_isa",
        *["-lsystemc"] * is_platform,
    )
    succeeds("./example")


@pages_with("cmake")
def test_cmake_is_that_of_the_examples_project(page):
    project = [line.strip() for line in (ROOT / "examples/CMakeLists.txt").read_text().splitlines()]
    assert [
        line for line in "".join(blocks(page, "cmake")).splitlines() if line not in project
    ] == []
