"""What a sweep has measured so far: a line of JSON for each run, written as it is done."""

import dataclasses
import json
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from vtakit.config import Config
from vtakit.errors import InputError
from vtakit.sweeps.job import Job
from vtakit.sweeps.measurement import Measurement

VERSION = 1


class Journal:
    """Lines of other models and inputs stay in the file, and are passed over."""

    def __init__(self, file: Path | None) -> None:
        self._file = file
        self._opened: set[Job] = set()
        self._by_job: dict[str, dict[Config, Measurement]] = defaultdict(dict)
        if file is not None:
            with file.open("a+", encoding="utf-8", errors="replace") as lines:
                lines.seek(0)
                line = "\n"
                for line in lines:
                    self._read(line)
                if not line.endswith("\n"):
                    lines.write("\n")

    def of(self, job: Job) -> Mapping[Config, Measurement]:
        """The last line of each config."""
        lines = self._by_job[job.fingerprint]
        if job not in self._opened:
            self._opened.add(job)
            for config, measurement in self._first_version_lines(job).items():
                if measurement.cycles is not None:
                    lines.setdefault(config, measurement)
        return lines

    def add(self, job: Job, config: Config, measurement: Measurement) -> None:
        self._by_job[job.fingerprint][config] = measurement
        if self._file is None:
            return
        record = {
            "version": VERSION,
            "job": job.fingerprint,
            "config": json.loads(config.to_json()),
            "measurement": dataclasses.asdict(measurement),
        }
        with self._file.open("a", encoding="utf-8") as lines:
            lines.write(json.dumps(record) + "\n")

    def _first_version_lines(self, job: Job) -> dict[Config, Measurement]:
        """Those of vtakit 0.1.0. Their fingerprint has the cycles that the default config took
        then. Where today's schedule takes others, only a line for that config still tells them.
        """
        default = Config()
        for fingerprint, lines in self._by_job.items():
            is_old = lines and all(each.launches == 0 for each in lines.values())
            cycles = lines[default].cycles if default in lines else job.cycles
            if is_old and fingerprint == job.first_fingerprint(cycles):
                return lines
        return {}

    def _read(self, line: str) -> None:
        try:
            record = json.loads(line)
            version = record["version"]
            if version == VERSION:
                # Earlier versions wrote null for what an impossible config lacks.
                given = record["measurement"].items()
                measurement = Measurement(**{key: each for key, each in given if each is not None})
                self._by_job[record["job"]][Config(**record["config"])] = measurement
        except (ValueError, KeyError, TypeError, AttributeError):
            return  # An interruption tore it, so its config is measured again.
        if version != VERSION:
            raise InputError(
                f"{self._file} has format version {version}; this vtakit reads {VERSION}"
            )
