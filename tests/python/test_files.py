"""No output takes the place of an input, of another output, or of anything that is the user's."""

import json
import os
import shutil
import signal
import subprocess
from itertools import permutations
from pathlib import Path

import numpy as np
import onnx
import pytest
from conftest import COMMAND, DIGITS, MODEL, ROOT
from fronts import (
    FRONTS,
    VTAKIT,
    assembled,
    client,
    loaded,
    names_in,
    native,
    process,
    refused,
    run_model,
    succeeds,
    sweep,
    tree,
)
from matplotlib.figure import Figure
from onnx import helper, numpy_helper

import vtakit
from vtakit.installation import BINARIES


def save_onnx_with_external_data():
    ports = [[helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, (1, 4))] for n in "xy"]
    weights = numpy_helper.from_array(np.eye(4, dtype=np.float32), "w")
    graph = helper.make_graph([helper.make_node("MatMul", "xw", "y")], "dense", *ports, [weights])
    model = helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 21)])
    onnx.save(model, "m.onnx", save_as_external_data=True, location="m.data", size_threshold=0)
    np.save("row.npy", np.ones((1, 4), np.float32))


@pytest.fixture
def inputs():
    """A file of each kind, in the current folder."""
    shutil.copy(MODEL, "m.tflite")
    shutil.copy(MODEL, "other.tflite")
    shutil.copy(DIGITS / "sample.npy", "x.npy")
    np.save("three.npy", np.load(DIGITS / "samples.npy")[:3])
    save_onnx_with_external_data()
    Path("machine.json").write_text('{"DRAM_LATENCY": 30}')
    for name in ("a.npy", "w.npy"):
        shutil.copy(ROOT / "examples/assembly" / name, name)
    text = (ROOT / "examples/assembly/matmul.vta").read_text()
    Path("p.vta").write_text(text + "\n.buffer ACC\n.int32 1\n")
    succeeds("asm p.vta -o p")
    succeeds("exec p -o memory.bin")
    succeeds("run m.tflite -i x.npy -o y.npy")


def spellings(file):
    """Names for it, whether it is there or not. Each link lasts until the next name is taken."""
    yield file
    yield f"p/../{file}"
    Path("link").symlink_to(".")
    yield f"{Path.cwd()}/link/{file}"
    Path("link").unlink()
    yield from links_to(file, Path("link"))


def links_to(file, link):
    for make in (link.symlink_to, link.hardlink_to)[: 1 + Path(file).exists()]:
        make(Path(file).absolute())
        yield str(link)
        link.unlink()


@pytest.mark.usefixtures("inputs")
@pytest.mark.parametrize("name", FRONTS)
def test_every_output_against_every_input_and_every_other_output(name):
    front = FRONTS[name]
    shutil.copy(BINARIES / "vtakit-rtl/libvta_0_4_15_15_18_17_6_256.so", "core.so")
    shutil.copy(vtakit.driver_library(), "libvtakit_driver.so")

    def check(outputs, *phrases):
        before = tree()
        refusal = front.attempt(outputs)
        assert any(phrase in (refusal or "") for phrase in phrases), (outputs, refusal)
        assert tree() == before, outputs

    for source in front.inputs:
        for output in front.files:
            for spelling in spellings(source):
                check({output: spelling}, "an input", "the input")
        for output, inside in front.folders.items():
            place = Path("folder", inside)
            place.parent.mkdir(parents=True)
            for _ in links_to(source, place):
                check({output: "folder"}, "input", "no record of", "not a sweep's")
            shutil.rmtree("folder")

    Path("earlier").write_text("precious")
    for first, second in permutations(front.files, 2):
        file = "earlier" if first < second else "new"
        for spelling in spellings(file):
            check({first: file, second: spelling}, "two outputs")
    for first, second in permutations(front.folders, 2):
        check({first: "new", second: "p/../new"}, "two outputs")

    # With places of their own they are all written, and written again.
    outputs = {output: f"out{i}" for i, output in enumerate([*front.files, *front.folders])}
    for _ in range(2):
        assert front.attempt(outputs) is None
    assert all(Path(place).exists() for place in outputs.values())
    for output, inside in front.folders.items():
        place = Path(outputs[output], inside)
        for other in front.files if place.exists() else ():
            for file in (place, place.with_name("new")):
                for spelling in spellings(str(file)):
                    check({output: outputs[output], other: spelling}, "two outputs", "belongs to")


@pytest.mark.usefixtures("inputs")
def test_an_output_may_lie_beside_a_program_or_the_launches():
    succeeds("exec p -o p/result.bin --dump d --json d/figures.json --trace /dev/null")
    succeeds("disasm p -o p/p.vta")
    assert names_in("d") == ["0000", "figures.json"]
    # The folder has no such file, but would be another program with one.
    Path("p/buffers.bin").unlink()
    assert "which is an input" in refused("exec p -o p/buffers.bin")
    with pytest.raises(vtakit.InputError, match="which is the input"):
        loaded().save("p")
    with pytest.raises(vtakit.InputError, match="the input"):
        sweep().plot(next(links_to("m.tflite", Path("plot.png"))))


@pytest.mark.usefixtures("inputs")
@pytest.mark.parametrize("name", ["config.json", "buffers.bin", "expected.bin", "program.json"])
def test_asm_leaves_a_file_of_the_users(name):
    Path(name).write_text("{}")
    assert f"would replace ./{name}, but vtakit has no record" in refused("asm p.vta -o .")
    with pytest.raises(vtakit.InputError, match="no record"):
        assembled().save(".")
    Path(name).unlink()
    succeeds("asm p.vta -o .")
    succeeds("asm p.vta -o .")


@pytest.mark.usefixtures("inputs")
def test_asm_leaves_no_old_expected_memory():
    succeeds("run m.tflite -i x.npy --dump d")
    succeeds("asm p.vta -o d/0000")
    assert names_in("d/0000") == names_in("p")

    for number in (1, 2):
        Path("p/expected.bin").write_text(f"golden {number}")
        assert f"becomes p/expected.old{number}.bin" in succeeds("asm p.vta -o p").stderr
    assert not Path("p/expected.bin").exists()
    assert Path("p/expected.old1.bin").read_text() == "golden 1"


@pytest.mark.usefixtures("inputs")
def test_a_dump_replaces_only_a_dump():
    succeeds("asm p.vta -o d/2024")
    np.save("five.npy", np.load(DIGITS / "samples.npy")[:5])
    succeeds("run m.tflite -i five.npy --dump d")
    assert "which is an input" in refused("exec d/0003 --dump d")
    assert "holds the input" in refused(f"run {shutil.copy(MODEL, 'd/0002')} -i x.npy --dump d")
    for notes in ("d/0000/notes", "d/0002/notes"):
        Path(notes).write_text("precious")
    Path("d/0003/config.json").write_text("{}")
    Path("d/0007").symlink_to(shutil.copytree("d/0004", Path("kept").absolute()))
    before = tree()

    succeeds("run m.tflite -i x.npy --dump d")
    assert names_in("d") == ["0000", "0002", "0003", "0007", "2024"]
    changed = {path.parts[1] for path, _ in tree().items() ^ before.items()}
    assert changed == {"0000", "0001", "0004"}
    assert Path("d/0000/notes").exists()
    succeeds("exec d/0000 --expect d/0000/expected.bin")

    # The fourth launch has no place, which is known before the first runs.
    outcome = native("run m.tflite -i five.npy --dump d -v")
    assert "d/0003/config.json, but it has changed" in outcome.stderr
    assert (outcome.returncode, "ran " in outcome.stderr) == (2, False)
    with pytest.raises(vtakit.InputError, match="it has changed"):
        run_model(array="five.npy", dump="d")
    succeeds("asm p.vta -o e/0000")
    assert "it is of a program, and not of a dump" in refused("exec p --dump e")


@pytest.mark.usefixtures("inputs")
def test_a_folder_without_a_record_opens_and_is_not_replaced():
    succeeds("exec p --dump d")
    Path("d/0000/written-by-vtakit.json").unlink()
    succeeds("exec d/0000 --expect d/0000/expected.bin")
    assert "no record" in refused("exec p --dump d")
    assert "no record" in client(1, VTAKIT_DUMP="d").stderr


def test_the_driver_replaces_nothing_before_a_launch():
    places = {"VTAKIT_DUMP": "d", "VTAKIT_STATS": "d/stats.json", "VTAKIT_TRACE": "trace.json"}
    assert client(0, **places).returncode == 0
    assert json.loads(Path("d/stats.json").read_text())["launches"] == []
    assert client(3, **places).returncode == 0
    before = tree()
    assert client(0, **places).returncode == 0
    assert client(1, VTAKIT_BACKEND="rtl:none.so", **places).returncode == 2
    assert tree() == before
    assert client(1, **places).returncode == 0
    assert names_in("d") == ["0000", "stats.json"]

    vtakit.assemble("FINISH").save("d/0002")
    before = tree("d/0002")
    assert "it is of a program" in client(3, **places).stderr
    assert len(json.loads(Path("d/stats.json").read_text())["launches"]) == 3
    assert tree("d/0002") == before


@pytest.mark.usefixtures("inputs")
def test_a_sweep_replaces_only_its_own_files():
    for name in ("sweep.csv", "sweep.html", "sweep.png", "journal.jsonl"):
        Path(name).write_text('{"mine": 1}')
        before = tree()
        with pytest.raises(vtakit.InputError, match=f"{name}.*move it away"):
            sweep(output=".")
        assert tree() == before
        Path(name).unlink()
    sweep(output=".")
    sweep(output=".")
    Path("sweep.csv").write_text(Path("sweep.csv").read_text() + "my notes")
    with pytest.raises(vtakit.InputError, match="it has changed"):
        sweep(output=".")


@pytest.mark.usefixtures("inputs")
def test_a_sweep_knows_the_files_of_the_first_version():
    figures = {"cycles": 7, "instructions": 3, "gemm_steps": 2, "alu_steps": 1, "exact": True}
    line = {"version": 1, "job": "0" * 64, "config": {}, "measurement": figures | {"reason": ""}}
    table = (
        "MAX_BURST,cycles,milliseconds,on_chip_bytes,multipliers,instructions,gemm_steps,alu_steps,"
        'exact,pareto,reason\r\n8,7,7e-05,9,256,3,2,1,True,True,\r\n0,,,,,,,,,False,"no, sorry"\r\n'
    )
    Path("journal.jsonl").write_text(json.dumps(line) + "\n")
    Figure(figsize=(11, 4.5)).savefig("sweep.png", dpi=120)
    for edited in (
        table + "notes\r\n",
        table.replace("8,7", "8,6"),
        table.replace("True,\r", "True,x\r"),
    ):
        Path("sweep.csv").write_bytes(edited.encode())
        with pytest.raises(vtakit.InputError, match="no record"):
            sweep(output=".")
    Path("sweep.csv").write_bytes(table.encode())
    sweep(output=".")
    assert Path("sweep.csv").read_text().startswith("DRAM_LATENCY,")


@pytest.mark.usefixtures("inputs")
@pytest.mark.parametrize("closed", [">&-", "2>&-", "<&-", "<&- >&- 2>&-"])
def test_a_closed_stream_does_not_end_up_in_a_file(closed):
    line = "run m.tflite -i three.npy -v --trace trace.json --report page.html"
    succeeds(line)
    right = {name: Path(name).read_bytes() for name in ("trace.json", "page.html")}
    status = 2 if ">&-" in closed.split() else 0
    assert native(line, redirection=closed).returncode == status
    assert {name: Path(name).read_bytes() for name in right} == right

    places = {"VTAKIT_STATS": "stats.json", "VTAKIT_TRACE": "trace.json"}
    assert client(2, redirection=closed, **places).returncode == 0
    for file in places.values():
        json.loads(Path(file).read_text())

    words = [*COMMAND, "sweep", "m.tflite", "--grid", "MAX_BURST=8"]
    assert process(*words, redirection=closed).returncode == status
    if status == 0:
        json.loads(Path("sweep/journal.jsonl").read_text())


@pytest.mark.usefixtures("inputs")
@pytest.mark.parametrize(
    ("line", "status", "text"),
    [
        ("run m.tflite -i x.npy --json", 0, "top index 7"),
        ("run m.tflite -i x.npy --trace", 0, "top index 7"),
        ("conv --input 1x1x1x1 --filters 1 --kernel 1 --json", 0, "Tiling"),
        ("exec p --expect p/dram.bin --json", 1, "MISMATCH"),
        ("cosim p --json", 0, "cycles"),
        ("check p --json", 0, "faults: 0"),
        ("compare m.tflite other.tflite -i x.npy --json", 0, "stem"),
    ],
)
def test_json_has_standard_output_to_itself(line, status, text):
    outcome = native(f"{line} /dev/stdout")
    assert (outcome.returncode, text in outcome.stderr) == (status, True)
    keys = json.loads(outcome.stdout).keys()
    native(f"{line} out.json", redirection=">out.json")
    assert json.loads(Path("out.json").read_text()).keys() == keys
    assert native(f"{line} /dev/null", redirection=">/dev/null").stderr == ""


@pytest.mark.usefixtures("inputs")
def test_standard_output_is_an_output_too():
    assert "two outputs" in refused("exec p --json /dev/stdout --trace /dev/fd/1")
    Path("script").write_text("where\n")
    before = tree()
    for line, redirection in (("disasm p", ">>p/dram.bin"), ("debug p", "<script >>script")):
        assert "goes to the input" in native(line, redirection=redirection).stderr
    outcome = client(1, VTAKIT_STATS="/dev/stdout", redirection=">>script")
    assert "must be a regular file" in outcome.stderr
    assert tree() == before


@pytest.mark.usefixtures("inputs")
def test_each_output_of_a_model_needs_a_file_of_its_own():
    model = onnx.load("m.onnx")
    model.graph.node.append(helper.make_node("Relu", "y", "z"))
    model.graph.output.append(helper.make_tensor_value_info("z", onnx.TensorProto.FLOAT, (1, 4)))
    onnx.save(model, "two.onnx")
    assert "-o and -o number 2" in refused("run two.onnx -i row.npy -o new.npy -o ./new.npy")


def test_build_rtl_leaves_its_sources_and_its_config():
    shutil.copytree(ROOT / "tests/hw/toy_core", "core")
    Path("machine.json").write_text("{}")
    before = tree()
    for file in ("core/toy_core.v", "./machine.json", "core"):
        line = f"build-rtl core toy_core --config machine.json -o {file}"
        assert "which is not a library" in refused(line)
    assert tree() == before


@pytest.mark.usefixtures("inputs")
def test_a_failed_run_leaves_earlier_waves():
    Path("waves.fst").write_text("precious")
    refused("run m.tflite -i row.npy --backend rtl --waves waves.fst")


@pytest.mark.usefixtures("inputs")
def test_a_rerun_clears_what_a_killed_run_left_and_spares_a_live_one():
    os.mkfifo("pipe")
    line = "run m.tflite -o y.npy --trace t.json --dump d --backend rtl --waves w.fst -i"
    succeeds(f"{line} x.npy")
    clean = tree().keys()

    # With everything drafted, it waits for a reader of the pipe.
    words = [VTAKIT, *f"{line} three.npy --json pipe".split()]
    for ending in ("killed", "finished"):
        with subprocess.Popen(words, stdout=subprocess.PIPE) as child:
            assert child.stdout.readline()
            if ending == "killed":
                child.kill()
                child.wait()
                assert tree().keys() > clean
            succeeds(f"{line} x.npy")
            if ending == "killed":
                assert tree().keys() == clean
            else:
                assert json.loads(Path("pipe").read_text())["samples"] == 3
        assert child.returncode == (-signal.SIGKILL if ending == "killed" else 0)
    assert names_in("d") == ["0000", "0001", "0002"]
