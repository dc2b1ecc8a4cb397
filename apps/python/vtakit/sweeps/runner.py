"""A sweep, from the grid to its table and files."""

import dataclasses
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from contextlib import nullcontext

from numpy.typing import ArrayLike

from vtakit._arguments import StrPath, as_path
from vtakit.config import Config, Setting, as_mapping
from vtakit.errors import InputError
from vtakit.model import Arithmetic
from vtakit.sweeps.folder import JOURNAL, check_folder, write_results
from vtakit.sweeps.grid import Grid, Point, points_of, settings_in
from vtakit.sweeps.job import Job, Measurement
from vtakit.sweeps.journal import Journal
from vtakit.sweeps.migration import complete_old_lines
from vtakit.sweeps.table import SweepRow, SweepTable, pareto_front
from vtakit.sweeps.workers import local_processes, measure_all


def sweep(
    model: StrPath,
    grid: Grid,
    *inputs: ArrayLike,
    base: Mapping[str, Setting] | None = None,
    expected: Sequence[ArrayLike] | None = None,
    output: StrPath | None = None,
    executor: Executor | None = None,
    jobs: int | None = None,
    progress: bool = True,
    signature: str | None = None,
    arithmetic: Arithmetic = "micro",
) -> SweepTable:
    """Runs a model file on the `model` back end for each config of a grid.

    >>> sweep("model.tflite", {"LOG_BLOCK": [3, 4, 5], "LOG_BATCH": range(2)}, output="sweep")

    `grid` maps config keys to their values, and stands for every combination; a list of such
    mappings stands for all of theirs. Other keys are those of `base`. Without `inputs`, seeded
    random ones are used: cycles do not depend on values. Outputs are compared with `expected`, a
    list with an array for each, or else with those of the default config. `signature` and
    `arithmetic` are as for a Model.

    The folder `output` gets sweep.csv and sweep.png, and a journal from which a later call with the
    same model and inputs resumes. The work is done by `executor`, such as a Dask client's
    `get_executor()`, or else by `jobs` local processes: by default one for each core.
    """
    if jobs is not None and (jobs < 1 or executor is not None):
        raise InputError("jobs must be at least 1, and cannot be given with an executor")
    if expected is not None and not (inputs and isinstance(expected, list | tuple)):
        raise InputError("expected is a list with an array for each output, and needs inputs")
    points = points_of(grid)
    if not isinstance(base, Config):
        # It may be impossible until the grid has set the rest.
        base = Config()._with(settings_in(as_mapping(base)))
    configs = [_config_at(point, base) for point in points]
    folder = None if output is None else as_path(output)
    if folder is not None:
        check_folder(folder, [as_path(model), *base._sources])
    job = Job.prepare(as_path(model), inputs, expected, signature, arithmetic)
    sources = (*job.sources, *base._sources)
    if folder is not None:
        # Only now is the model's external data known.
        check_folder(folder, sources)
        folder.mkdir(parents=True, exist_ok=True)

    journal = Journal(folder and folder / JOURNAL, job)
    wanted = list(dict.fromkeys(config for config in configs if isinstance(config, Config)))
    complete_old_lines(journal, job, wanted)
    _measure_missing(job, wanted, journal, executor, jobs, progress)
    table = _table_of(
        [_row_of(p, c, journal.measurements) for p, c in zip(points, configs, strict=True)]
    )
    table = dataclasses.replace(table, _sources=sources)
    if folder is not None:
        write_results(folder, table)
    return table


def _config_at(point: Point, base: Config) -> Config | InputError:
    try:
        return base.replace(**point)
    except InputError as error:
        return error


def _measure_missing(
    job: Job,
    configs: list[Config],
    journal: Journal,
    executor: Executor | None,
    jobs: int | None,
    progress: bool,
) -> None:
    from tqdm.auto import tqdm

    missing = [config for config in configs if config not in journal.measurements]
    if not missing:
        return
    workers = local_processes(jobs, len(missing)) if executor is None else nullcontext(executor)
    done = len(configs) - len(missing)
    with (
        workers as pool,
        tqdm(total=len(configs), initial=done, unit="config", disable=not progress) as bar,
    ):

        def record(config: Config, measurement: Measurement) -> None:
            journal.add(config, measurement)
            bar.update()

        measure_all(pool, job, missing, record, cancels=executor is not None)


def _row_of(
    point: Point, config: Config | InputError, measurements: Mapping[Config, Measurement]
) -> SweepRow:
    if isinstance(config, InputError):
        return SweepRow(point, reason=str(config))
    found = measurements[config]
    megahertz = float(config["CLOCK_MHZ"])
    return SweepRow(
        point,
        milliseconds=found.cycles and found.cycles / (1e3 * megahertz),
        device_seconds=found.cycles and found.cycles / (1e6 * megahertz),
        on_chip_bytes=config.on_chip_bytes,
        multipliers=config.multipliers,
        **dataclasses.asdict(found),
    )


def _table_of(rows: list[SweepRow]) -> SweepTable:
    def costs(row: SweepRow) -> tuple[int, ...]:
        return (row.cycles or 0, row.on_chip_bytes or 0, row.multipliers or 0, *row.host_work)

    front = set(pareto_front(costs(row) for row in rows if row.possible))
    return SweepTable(tuple(dataclasses.replace(row, pareto=costs(row) in front) for row in rows))
