"""`vtakit sweep`."""

import argparse
import io
import re
import sys
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from vtakit.config import Config, Setting
from vtakit.errors import Error, InputError, InternalError
from vtakit.sweeps.folder import PAGE, PICTURE, TABLE, check_folder
from vtakit.sweeps.goals import CHIPS
from vtakit.sweeps.grid import MAX_POINTS, settings_in
from vtakit.sweeps.runner import sweep
from vtakit.sweeps.suite import check_distinct


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see --help")


def main(arguments: Sequence[str]) -> int:
    # It is None if it is closed, which the progress bar and the pool cannot take.
    sys.stderr = sys.stderr or io.StringIO()
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            return _run(_parser().parse_intermixed_args(arguments))
    except (Error, OSError, BrokenExecutor) as error:
        print(f"vtakit: error: {error}", file=sys.stderr)
        if isinstance(error, InternalError):
            return 3
        return 2 if isinstance(error, InputError | OSError) else 1
    except KeyboardInterrupt:
        print("vtakit: interrupted; the same command resumes the sweep", file=sys.stderr)
        return 130


def _show_warning(message: Warning | str, *_place: object, **_more: object) -> None:
    print(f"vtakit: warning: {message}", file=sys.stderr)


def _parser() -> _Parser:
    parser = _Parser(
        prog="vtakit sweep", description="Run models over a grid of configs.", allow_abbrev=False
    )
    add = parser.add_argument
    add("models", type=_path, nargs="+", metavar="MODEL", help="a .tflite or .onnx file")
    add("--weights", metavar="N,...", help="how often a frame runs each model; by default once")
    add(
        "--grid",
        action="append",
        required=True,
        metavar="KEY=VALUES",
        help="as in LOG_BLOCK=3,4,5 or LOG_BLOCK=3..5; repeat it for each config key",
    )
    add(
        "-i",
        "--input",
        action="append",
        type=_path,
        default=[],
        metavar="IN.npy",
        help="one for each input; by default seeded random values",
    )
    add(
        "--expect",
        action="append",
        type=_path,
        metavar="OUT.npy",
        help="one for each output; by default those of the default config",
    )
    add("--no-check", action="store_true", help="compute no outputs, which is faster")
    add(
        "--front",
        metavar="COLUMN,...",
        help="what the front is over (default: seconds,mm2,joules); max:COLUMN wants the most",
    )
    add(
        "--limit",
        action="append",
        default=[],
        help="as in 'fps>=30' or 'mm2<=2.5', in quotes; repeat it for each limit",
    )
    add("--chip", metavar="FPGA", help=f"the limits of one of {', '.join(CHIPS)}")
    add("--technology", type=_path, metavar="FILE", help="the table for area and energy")
    add(
        "-o",
        "--output",
        type=_path,
        default="sweep",
        metavar="DIR",
        help="gets the table, the page, the picture and the journal (default: sweep)",
    )
    add("--signature", metavar="NAME", help="the TFLite signature; by default serving_default")
    add(
        "--arithmetic",
        choices=("micro", "litert"),
        default="micro",
        help="match TFLite's integer kernels (the default), or LiteRT 2's",
    )
    add("--config", type=_path, metavar="FILE", help="the other keys, as a vta_config.json")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="override a key of that")
    where = parser.add_mutually_exclusive_group()
    where.add_argument(
        "-j", "--jobs", type=int, help="local processes; by default one for each core"
    )
    where.add_argument(
        "--scheduler", metavar="ADDRESS", help="use the Dask cluster at this address"
    )
    return parser


def _run(options: argparse.Namespace) -> int:
    if sys.stdout is None:
        raise InputError("cannot write to standard output")
    base = Config.load(options.config) if options.config else Config()
    grid: dict[str, list[Setting]] = {}
    for key, text in map(_key_and_text, options.grid):
        grid.setdefault(key, []).extend(
            value for item in text.split(",") for value in _values(item)
        )
    check_folder(options.output, [*options.input, *(options.expect or ())])
    inputs = [_load(file) for file in options.input]
    expected = options.expect and [_load(file) for file in options.expect]
    if expected and not inputs:
        raise InputError("--expect needs -i")
    with _cluster(options.scheduler) as executor:
        table = sweep(
            _weighted(options.models, options.weights),
            grid,
            *inputs,
            base=base._with(settings_in(dict(map(_key_and_text, options.set)))),
            expected=expected,
            output=options.output,
            executor=executor,
            jobs=options.jobs,
            signature=options.signature,
            arithmetic=options.arithmetic,
            check=not options.no_check,
            front=None if options.front is None else options.front.split(","),
            limits=options.limit,
            chip=options.chip,
            technology=options.technology,
        )
    print(f"{table}\n\nWrote {options.output / PAGE}, and {TABLE} and {PICTURE} beside it")
    if len(table.impossible) == len(table):
        raise InputError("no config of the grid is possible")
    return 1 if any(row.exact is False for row in table) else 0


def _path(text: str) -> Path:
    """An unset shell variable leaves an empty name, which must not mean the current folder."""
    if not text:
        raise argparse.ArgumentTypeError("needs the name of a file or folder")
    return Path(text)


def _weighted(models: Sequence[Path], weights: str | None) -> dict[Path, float]:
    check_distinct(models)
    if weights is None:
        return dict.fromkeys(models, 1)
    try:
        return dict(zip(models, map(float, weights.split(",")), strict=True))
    except ValueError:
        raise InputError(
            f"--weights is {weights!r}, but must have a number for each of the {len(models)} "
            "models, with commas between"
        ) from None


def _key_and_text(word: str) -> tuple[str, str]:
    key, equals, text = word.partition("=")
    if not equals:
        raise InputError(f"{word!r} is not KEY=VALUE")
    return key.strip(), text.strip()


def _values(item: str) -> Sequence[Setting]:
    item = item.strip()
    if ends := re.fullmatch(r"(\d{1,9}) *\.\. *(\d{1,9})", item):
        values = range(int(ends[1]), int(ends[2]) + 1)
        if not 0 < len(values) <= MAX_POINTS:
            raise InputError(f"{item} must rise, and have at most {MAX_POINTS:,} values")
        return values
    if re.fullmatch(r"-?\d{1,9}(\.\d+)?", item):
        return [float(item) if "." in item else int(item)]
    if re.fullmatch(r"[A-Za-z]\w*", item):
        return [item]
    raise InputError(f"{item!r} is no value of a grid; write them as in 3,4,5 or 3..5")


def _load(file: Path) -> NDArray[Any]:
    with file.open("rb") as stream:
        try:
            return np.lib.format.read_array(stream)
        except (ValueError, MemoryError) as error:
            raise InputError(f"{file} is not a usable .npy file: {error}") from error


@contextmanager
def _cluster(address: str | None) -> Iterator[Executor | None]:
    if address is None:
        yield None
        return
    try:
        import dask.config
        from distributed import Client
    except ImportError as error:
        raise InputError("--scheduler needs Dask: pip install 'dask[distributed]'") from error
    try:
        client = Client(address)
    except ValueError as error:
        raise InputError(f"--scheduler: {error}") from error
    # Dask would advise against tasks that carry their model, but their bytes are bounded.
    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
        yield client.get_executor()
