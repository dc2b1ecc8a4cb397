"""From what callers give to what the native module takes."""

import io
import itertools
import operator
import threading
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vtakit import _native
from vtakit.errors import InputError

StrPath: TypeAlias = str | PathLike[str]
Pair: TypeAlias = int | Sequence[int]
Padding: TypeAlias = Literal["same", "valid"] | int | Sequence[int]
Number = TypeVar("Number", bound=np.generic)


def as_bytes(data: bytes | bytearray) -> NDArray[np.uint8]:
    return np.frombuffer(data, np.uint8)


def as_path(file: StrPath) -> Path:
    """An empty name must not mean the current folder."""
    if not isinstance(file, str | PathLike) or file == "":
        raise InputError(f"{file!r:.60} is not the name of a file or folder")
    return Path(file)


def read_bytes(file: StrPath, limit: int) -> bytes:
    try:
        with as_path(file).open("rb") as stream:
            # Reading up to a limit would first allocate all of it.
            pieces = iter(lambda: stream.read(2**20), b"")
            data = b"".join(itertools.islice(pieces, limit // 2**20 + 1))
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from error
    if len(data) > limit:
        raise InputError(f"{file} is over the limit of {limit} bytes")
    return data


def as_npy(values: ArrayLike) -> NDArray[np.uint8]:
    array = np.asarray(values)
    if array.dtype.kind not in "iufb":
        raise InputError(f"an input must hold integers or real numbers, not {array.dtype}")
    file = io.BytesIO()
    np.save(file, array.astype(np.float32) if array.dtype == np.float16 else array)
    return np.frombuffer(file.getbuffer(), np.uint8)


def from_npy(data: bytes) -> NDArray[Any]:
    array: NDArray[Any] = np.load(io.BytesIO(data))
    return array


def as_dense(role: str, values: ArrayLike, dtype: type[Number], axes: int) -> NDArray[Number]:
    """Refuses what the conversion to an integer type would change."""
    array = np.asarray(values)
    if array.ndim != axes:
        raise InputError(f"{role} must have {axes} axes, but the shape is {array.shape}")
    is_integer = np.issubdtype(dtype, np.integer)
    if array.size > 0 and array.dtype.kind not in ("iu" if is_integer else "iuf"):
        raise InputError(f"{role} must be {np.dtype(dtype)}, not {array.dtype}")
    result = np.ascontiguousarray(array, dtype)
    if is_integer and not np.array_equal(result, array):
        raise InputError(f"{role} must fit in {np.dtype(dtype)}")
    return result


def as_ints(role: str, values: Pair, count: int) -> list[int]:
    """One number stands for `count` of it."""
    numbers = [operator.index(n) for n in np.ravel(values)]
    if np.ndim(values) == 0:
        return numbers * count
    if len(numbers) != count:
        raise InputError(f"{role} has {len(numbers)} numbers, but must have {count}")
    return numbers


def geometry(
    input_shape: Sequence[int],
    stride: Pair,
    dilation: Pair,
    padding: Padding,
    groups: int,
    transposed: bool,
    output_padding: Pair,
) -> "_native._Geometry":
    if isinstance(padding, str) and (padding != "valid" and (padding != "same" or transposed)):
        same = "" if transposed else '"same", '
        raise InputError(f'the padding must be {same}"valid", one number or four, not {padding!r}')
    pads = (
        {"same": None, "valid": [0] * 4}[padding]
        if isinstance(padding, str)
        else as_ints("the padding", padding, 4)
    )
    return (
        as_ints("the input's shape", tuple(input_shape), 4),
        as_ints("the stride", stride, 2),
        as_ints("the dilation", dilation, 2),
        pads,
        operator.index(groups),
        bool(transposed),
        as_ints("the output padding", output_padding, 2),
    )


def run_settings(
    backend: str,
    trace: bool = False,
    report: StrPath | None = None,
    dump: StrPath | None = None,
    technology: StrPath | None = None,
    sources: Sequence[Path] = (),
    layers: bool = True,
) -> _native.RunSettings:
    if not isinstance(trace, bool):
        raise InputError("trace is True or False; result.trace.save(file) writes it")
    is_main = threading.current_thread() is threading.main_thread()
    page, folder, table = (
        None if path is None else as_path(path) for path in (report, dump, technology)
    )
    return _native.RunSettings(backend, trace, page, folder, table, sources, is_main, layers)
