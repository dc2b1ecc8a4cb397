"""What each part of the device did, cycle by cycle."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from vtakit._arguments import StrPath
from vtakit._files import Sources, write_file
from vtakit.errors import InputError


@dataclass(frozen=True)
class Span:
    """The cycles from `start` up to `end` on one `track`: a module, the bus, layers or launches.

    `kind` is "instruction", "stall", "bus", "fetch", "layer" or "launch". An instruction also has
    its `index` in its launch, its assembly `text`, and perhaps the layer or line of its `origin`.
    """

    track: str
    kind: str
    name: str
    start: int
    end: int
    index: int | None = None
    text: str | None = None
    origin: str | None = None


class Trace:
    """A trace in the format that Perfetto opens. Launches lie end to end in it."""

    _sources: Sources = ()

    def __init__(self, text: str, sources: Sources = ()) -> None:
        self._text = text
        self._sources = sources

    @classmethod
    def load(cls, file: StrPath) -> Self:
        """Reads what `save`, --trace or the driver's VTAKIT_TRACE wrote."""
        return cls(
            Path(file).read_text(encoding="utf-8-sig", errors="replace"), (Path(file).absolute(),)
        )

    def save(self, file: StrPath) -> None:
        """Writes it for Perfetto."""
        write_file(file, self._text.encode(), "the trace", self._sources)

    @cached_property
    def spans(self) -> tuple[Span, ...]:
        """All of them, in the order of their starts."""
        try:
            events = json.loads(self._text)["traceEvents"]
            tracks = {
                e["tid"]: e["args"]["name"]
                for e in events
                if (e["ph"], e["name"]) == ("M", "thread_name")
            }
            spans = [
                Span(
                    tracks[e["tid"]],
                    e["cat"],
                    e["name"],
                    e["ts"],
                    e["ts"] + e["dur"],
                    *(e.get("args", {}).get(key) for key in ("index", "text", "from")),
                )
                for e in events
                if e["ph"] == "X"
            ]
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"this is not a trace that vtakit wrote for Perfetto: {error!r}"
            ) from error
        return tuple(sorted(spans, key=lambda span: span.start))

    @property
    def instructions(self) -> tuple[Span, ...]:
        """The spans in which instructions ran."""
        return tuple(span for span in self.spans if span.kind == "instruction")

    @property
    def stalls(self) -> tuple[Span, ...]:
        """The spans in which modules waited. Their names say for what."""
        return tuple(span for span in self.spans if span.kind == "stall")


def recorded(trace: Trace | None) -> Trace:
    if trace is None:
        raise InputError("nothing was traced; run with trace=True")
    return trace
