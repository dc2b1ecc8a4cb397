"""Draws the manual's pictures again, from what vtakit does now.

With --check it only names those that are out of date. No two machines render a page alike, so a
screenshot counts as up to date while the page that it was taken of is the same.
"""

import argparse
import contextlib
import hashlib
import json
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import formats
import layers
import tiling
import timeline
from PIL import Image, PngImagePlugin

import vtakit

HERE = Path(__file__).resolve().parent
DOCS = HERE.parent
DIGITS = "examples/digits/model.tflite"
WINDOWS = {"report.png": "1160,1300", "sweep.png": "1000,720"}


def run_from(page: str, containing: str, *more: str) -> None:
    """Runs the first command of the page that has those words."""
    source = (DOCS / page).read_text().replace("\\\n", "")
    commands = re.findall(r"^(?:\$ )?vtakit (.*)", source, re.MULTILINE)
    words = shlex.split(next(each for each in commands if containing in each), comments=True)
    subprocess.run([sys.executable, "-m", "vtakit", *words, *more], check=True, capture_output=True)


def drawings() -> dict[str, str]:
    run_from("introduction.md", "--trace tiny.json")
    run_from(
        "tiling.md", "--input 1x56x56x64 --filters 64 --kernel 3x3 --tiling", "--json=cut.json"
    )
    trace, cut = (json.loads(Path(name).read_text()) for name in ("tiny.json", "cut.json"))
    cores = [vtakit.Model(DIGITS, {"ISA": isa}).run().statistics for isa in ("vta", "vtax")]
    return {
        "formats.svg": formats.vta(),
        "layers.svg": layers.picture(cores),
        "reduce.svg": formats.reduce(),
        "tiling.svg": tiling.picture(56, 64, cut["layers"][0]["tiling"]),
        "timeline.svg": timeline.picture(trace["traceEvents"]),
    }


def pages() -> dict[str, Path]:
    run_from("traces.md", "--report digits.html")
    run_from("sweeps.md", "-o digits")
    return {"report.png": Path("digits.html"), "sweep.png": Path("digits/sweep.html")}


def digest(page: Path) -> str:
    """Without the version, and the last digits of numbers, which may differ between CPUs."""
    source = re.sub(r"(\.\d{4})\d+", r"\1", page.read_text().replace(vtakit.__version__, ""))
    return hashlib.sha256(source.encode()).hexdigest()


def shows(picture: Path, page: Path) -> bool:
    return picture.exists() and Image.open(picture).info.get("page") == digest(page)


def take_screenshot(browser: str, page: Path, picture: Path) -> None:
    options = ["--no-sandbox", "--hide-scrollbars", f"--window-size={WINDOWS[picture.name]}"]
    command = [browser, *options, "--screenshot=shot.png", page.resolve().as_uri()]
    subprocess.run(command, check=True, capture_output=True)
    record = PngImagePlugin.PngInfo()
    record.add_text("page", digest(page))
    Image.open("shot.png").save(picture, pnginfo=record, optimize=True)


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/draw-pictures", description=__doc__)
    parser.add_argument("--check", action="store_true", help="change nothing, and fail if any is")
    parser.add_argument("--browser", default="chromium-headless-shell", help=argparse.SUPPRESS)
    options = parser.parse_args()
    stale = []
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("examples").symlink_to(DOCS.parent / "examples")
        for name, drawing in drawings().items():
            if not (HERE / name).exists() or (HERE / name).read_text() != drawing:
                stale.append(name)
                if not options.check:
                    (HERE / name).write_text(drawing)
        for name, page in pages().items():
            if not shows(HERE / name, page):
                stale.append(name)
                if not options.check:
                    take_screenshot(options.browser, page, HERE / name)
    for name in stale:
        print(
            f"{name} is out of date; run scripts/draw-pictures" if options.check else f"Drew {name}"
        )
    return int(options.check and bool(stale))


if __name__ == "__main__":
    sys.exit(main())
