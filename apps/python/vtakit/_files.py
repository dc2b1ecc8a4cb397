"""Writing files under the command's rule: no output takes the place of an input.

An object that was read from files keeps their names, and hands them to all that is made of it.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from vtakit import _native
from vtakit._arguments import StrPath, as_bytes, as_path

Sources: TypeAlias = Sequence[Path]


@contextmanager
def output_files(sources: Iterable[Path]) -> Iterator[_native.OutputFiles]:
    """What is written is put in place if the block ends well."""
    files = _native.OutputFiles()
    try:
        for source in sources:
            files.protect(source)
        yield files
        files.commit()
    finally:
        files.discard()


def write_file(file: StrPath, contents: bytes, role: str, sources: Sources) -> None:
    with output_files(sources) as files:
        files.claim(as_path(file), role)
        files.write(file, as_bytes(contents))
