"""Hands a sweep's tasks to an executor."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from functools import partial
from queue import SimpleQueue

from vtakit.sweeps.measurement import Measurement
from vtakit.sweeps.task import Task, perform

# Each task carries the model, and a cluster's client holds a copy for each one that it has sent.
_BYTES_IN_FLIGHT = 2**29
_TASKS_IN_FLIGHT = (64, 1024)
# For local workers, unless the user has set them.
_ENVIRONMENT = {
    # Each config takes and frees tens of megabytes. A heap of huge pages that is kept from one to
    # the next spares a quarter of the time.
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1:glibc.malloc.mmap_max=0"
    ":glibc.malloc.trim_threshold=0x20000000",
    # loky would take that heap for a leak, and start a worker that has to import and fit again.
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e18",
    # NumPy's threads would only spin.
    "OPENBLAS_NUM_THREADS": "1",
}


def _serve(parent: int) -> None:
    """Makes a worker end with its parent, and not before."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    # Ctrl-C reaches the whole process group, and is the parent's to handle.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def local_processes(jobs: int | None, tasks: int) -> Iterator[Executor]:
    # Unlike the standard pool, loky's neither forks threads nor runs the caller's script again.
    import loky

    pool = loky.ProcessPoolExecutor(
        min(jobs or loky.cpu_count(), tasks),
        initializer=_serve,
        initargs=(os.getpid(),),
        env={name: os.environ.get(name, value) for name, value in _ENVIRONMENT.items()},
    )
    try:
        yield pool
    except BaseException:
        pool.shutdown(kill_workers=True)
        raise
    pool.shutdown()


def run_all(
    executor: Executor,
    tasks: Sequence[Task],
    record: Callable[[Task, list[Measurement]], None],
    *,
    cancels: bool,
) -> None:
    """Calls `record` for each task as it is done. If that fails, `cancels` withdraws the rest.

    Only a thread of its own touches the executor and its futures: a KeyboardInterrupt within their
    code can leave a lock held, and the pool could then never be shut down.
    """
    outcomes: SimpleQueue[tuple[Task, list[Measurement]] | BaseException] = SimpleQueue()
    # Each lets one more task go out.
    permits: SimpleQueue[None] = SimpleQueue()
    stopped = threading.Event()
    running: set[Future[list[Measurement]]] = set()

    def report(task: Task, future: Future[list[Measurement]]) -> None:
        running.discard(future)
        try:
            outcomes.put((task, future.result()))
        except BaseException as error:
            outcomes.put(error)

    def feed() -> None:
        try:
            for task in tasks:
                permits.get()
                if stopped.is_set():
                    break
                future = executor.submit(perform, task)
                running.add(future)
                future.add_done_callback(partial(report, task))
        except BaseException as error:
            outcomes.put(error)

    fewest, most = _TASKS_IN_FLIGHT
    largest = max(task.job.size for task in tasks)
    for _ in range(max(fewest, min(_BYTES_IN_FLIGHT // largest, most))):
        permits.put(None)
    feeder = threading.Thread(target=feed, daemon=True)
    try:
        feeder.start()
        for _ in tasks:
            outcome = outcomes.get()
            if isinstance(outcome, BaseException):
                raise outcome
            record(*outcome)
            permits.put(None)
    finally:
        stopped.set()
        permits.put(None)
        if feeder.is_alive():
            feeder.join()
        for future in running.copy() if cancels else ():
            future.cancel()
