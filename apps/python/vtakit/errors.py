"""What vtakit raises."""

import json
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Finding:
    """Something wrong with a program: a `kind` such as "race", and the instructions' indices."""

    kind: str
    instructions: tuple[int, ...]
    message: str

    def __str__(self) -> str:
        return self.message


class Error(Exception):
    """The base of vtakit's exceptions."""


class InputError(Error, ValueError):
    """A file, array, config or argument that cannot be used."""


class UnsupportedError(InputError):
    """Valid input that vtakit has no way to run, or that is beyond a limit."""


class InternalError(Error):
    """A bug in vtakit, whatever the input was. Please report it."""


class InputWarning(UserWarning):
    """Input that was taken, but is unlikely to be what was meant."""


class Fault(Error):
    """A program is faulty. `finding` says how."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(finding)
        self.finding = finding


class DeviceError(Error):
    """A driver or RTL has failed on a good program."""


class RtlError(DeviceError):
    """The RTL has broken a rule of AXI, failed an assertion, or hung."""


def findings_of(records: list[dict[str, Any]]) -> tuple[Finding, ...]:
    return tuple(Finding(r["kind"], tuple(r["instructions"]), r["message"]) for r in records)


def fault_from_json(text: str) -> Fault:
    return Fault(findings_of(json.loads(text))[0])
