"""A sweep, from the grid to its table and files."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import nullcontext

from numpy.typing import ArrayLike

from vtakit._arguments import StrPath, as_path
from vtakit.config import Config, Setting, as_mapping
from vtakit.errors import InputError
from vtakit.estimates import load_technology
from vtakit.model import Arithmetic
from vtakit.sweeps.folder import JOURNAL, check_folder, write_results
from vtakit.sweeps.goals import Goals, pareto_front
from vtakit.sweeps.grid import NUMBER_KEYS, Grid, Point, amounts_of, points_of, settings_in
from vtakit.sweeps.job import Job
from vtakit.sweeps.journal import Journal
from vtakit.sweeps.measurement import Measurement
from vtakit.sweeps.row import SweepRow, number_columns, row_of
from vtakit.sweeps.suite import Member, Models, members_of
from vtakit.sweeps.table import SweepTable
from vtakit.sweeps.task import Task, tasks_for
from vtakit.sweeps.workers import local_processes, run_all


def sweep(
    model: Models,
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
    check: bool = True,
    front: str | Iterable[str] | None = None,
    limits: str | Iterable[str] = (),
    chip: str | None = None,
    technology: StrPath | None = None,
) -> SweepTable:
    """Runs models on each config of a grid, and finds the designs that nothing beats.

    >>> sweep("model.tflite", {"LOG_BLOCK": [3, 4, 5], "LOG_BATCH": range(2)}, output="sweep")

    `model` is a file, a list of files, or a mapping from files to how often a frame runs each.
    `grid` maps config keys to their values, and stands for every combination; a list of such
    mappings stands for all of theirs. Other keys are those of `base`. `signature` and `arithmetic`
    are as for a Model.

    Without `inputs`, seeded random ones are used: cycles do not depend on values. Outputs are
    compared with `expected`, a list with an array for each, or else with those of the default
    config. With `check=False` none are computed, which is faster and gives the same figures.

    The Pareto front is over the columns in `front`, by default seconds, mm2 and joules. It has only
    configs that keep the `limits`, as in ["fps>=30"], and fit the FPGA `chip`, as in "xc7z020".
    `technology` is the file of a table for the area and the energy.

    The folder `output` gets sweep.csv, sweep.html and sweep.png, and a journal from which a later
    call with the same model and inputs resumes. The work is done by `executor`, such as a Dask
    client's `get_executor()`, or else by `jobs` local processes: by default one for each core.
    """
    members = members_of(model)
    if jobs is not None and (jobs < 1 or executor is not None):
        raise InputError("jobs must be at least 1, and cannot be given with an executor")
    if expected is not None and not (inputs and isinstance(expected, list | tuple)):
        raise InputError("expected is a list with an array for each output, and needs inputs")
    if expected is not None and not check:
        raise InputError("expected outputs are of no use if none are checked")
    if inputs and len(members) > 1:
        raise InputError("inputs are for a sweep of one model; several get random ones")
    points = points_of(grid)
    goals = Goals.parse(front, limits, chip, [*number_columns(members), *NUMBER_KEYS])
    prices = load_technology(technology)
    if not isinstance(base, Config):
        # It may be impossible until the grid has set the rest.
        base = Config()._with(settings_in(as_mapping(base)))
    configs = [_config_at(point, base) for point in points]

    sources = [*base._sources, *([] if technology is None else [as_path(technology).absolute()])]
    folder = None if output is None else as_path(output)
    if folder is not None:
        check_folder(folder, [*(member.file for member in members), *sources])
    suite = {m: Job.prepare(m.file, inputs, expected, signature, arithmetic) for m in members}
    sources += [source for job in suite.values() for source in job.sources]
    if folder is not None:
        # Only now is the models' external data known.
        check_folder(folder, sources)
        folder.mkdir(parents=True, exist_ok=True)

    journal = Journal(folder and folder / JOURNAL)
    wanted = list(dict.fromkeys(config for config in configs if isinstance(config, Config)))
    distinct = list(dict.fromkeys(suite.values()))
    for job in distinct:
        journal.adopt_first_version_lines(job, wanted)
    tasks = [task for job in distinct for task in tasks_for(job, wanted, journal.of(job), check)]
    _run_tasks(tasks, len(distinct) * len(wanted), journal, executor, jobs, progress)

    rows = [
        row_of(point, config, {m: journal.of(job)[config] for m, job in suite.items()}, prices)
        if isinstance(config, Config)
        else SweepRow(point, reason=str(config))
        for point, config in zip(points, configs, strict=True)
    ]
    table = SweepTable(
        _ranked(rows, configs, goals), sources, goals, _subject(members, prices.name), base
    )
    if folder is not None:
        write_results(folder, table)
    return table


def _config_at(point: Point, base: Config) -> Config | InputError:
    try:
        return base.replace(**point)
    except InputError as error:
        return error


def _run_tasks(
    tasks: Sequence[Task],
    all_runs: int,
    journal: Journal,
    executor: Executor | None,
    jobs: int | None,
    progress: bool,
) -> None:
    from tqdm.auto import tqdm

    if not tasks:
        return
    workers = local_processes(jobs, len(tasks)) if executor is None else nullcontext(executor)
    done = all_runs - sum(len(task.configs) for task in tasks)
    with (
        workers as pool,
        tqdm(total=all_runs, initial=done, unit="run", disable=not progress) as bar,
    ):

        def record(task: Task, measurements: Sequence[Measurement]) -> None:
            for config, measurement in zip(task.configs, measurements, strict=True):
                journal.add(task.job, config, measurement)
            bar.update(len(measurements))

        run_all(pool, tasks, record, cancels=executor is not None)


def _ranked(
    rows: Sequence[SweepRow], configs: Sequence[Config | InputError], goals: Goals
) -> tuple[SweepRow, ...]:
    judged, costs = list(rows), {}
    for index, (row, config) in enumerate(zip(rows, configs, strict=True)):
        if row.possible and isinstance(config, Config):
            columns = {**row.columns, **amounts_of(config)}
            if broken := goals.broken(columns):
                judged[index] = dataclasses.replace(row, over_limit=broken)
            else:
                costs[index] = goals.costs(columns)
    best = set(pareto_front(costs.values()))
    on_front = sorted((index for index in costs if costs[index] in best), key=costs.__getitem__)
    for rank, index in enumerate(on_front, 1):
        judged[index] = dataclasses.replace(rows[index], pareto=True, rank=rank)
    return tuple(judged)


def _subject(members: Sequence[Member], technology: str) -> str:
    frame = " + ".join(
        f"{member.weight:g} \N{MULTIPLICATION SIGN} {member.name}" for member in members
    )
    return (
        f"The figures are for a frame of {frame}. Area and energy are estimates, by the table "
        f'"{technology}". No figure has the time or the energy of layers on the host.'
    )
