"""What a sweep has measured so far: a line of JSON for each run, written as it is done."""

import dataclasses
import json
import warnings
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from vtakit.config import Config
from vtakit.errors import InputError, InputWarning
from vtakit.sweeps.job import Job
from vtakit.sweeps.measurement import Measurement
from vtakit.sweeps.migration import first_fingerprints

VERSION = 1


class Journal:
    """Lines of other models and inputs stay in the file, and are passed over."""

    def __init__(self, file: Path | None) -> None:
        self._file = file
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
        return self._by_job[job.fingerprint]

    def adopt_first_version_lines(self, job: Job, configs: Sequence[Config]) -> None:
        """Takes those that vtakit 0.1.0 wrote for the job, if they have a config that it lacks."""
        own = self._by_job[job.fingerprint]
        missing = {config for config in configs if config not in own}
        is_in_doubt = False
        for fingerprint, lines in self._by_job.items():
            useful = {
                config: line
                for config, line in lines.items()
                if config in missing and not line.is_complete
            }
            if useful and fingerprint in first_fingerprints(job, lines):
                own.update(useful)
                return
            is_in_doubt |= bool(useful) and Config() not in lines
        if is_in_doubt:
            warnings.warn(
                f"{self._file} has lines of vtakit 0.1.0 that cannot be shown to be of this model "
                "and these inputs; they stay in the file, and their configs are measured anew",
                InputWarning,
                stacklevel=3,
            )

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
