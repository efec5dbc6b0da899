"""Where work goes: the local cores, or a cluster. Each is a `concurrent.futures.Executor`."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from importlib import import_module
from typing import Any, TypeVar

import cloudpickle  # type: ignore[import-untyped]
import loky  # type: ignore[import-untyped]

from verigame.compiler.guards import SOURCES
from verigame.errors import InputError, VerigameError, whole

Key = TypeVar("Key")
Result = TypeVar("Result")


def cores() -> int:
    """How many cores this process may use. The variable LOKY_MAX_CPU_COUNT lowers it."""
    return int(loky.cpu_count())


@contextmanager
def chosen_executor(
    workers: int | None, executor: Executor | None, jobs: int
) -> Iterator[Executor | None]:
    """The user's `executor`, or up to `workers` local processes, or None to work in this one."""
    if not (executor is None or isinstance(executor, Executor)):
        raise InputError(
            f"executor is a {type(executor).__name__}; give a concurrent.futures.Executor, "
            "such as client.get_executor() with Dask"
        )
    if workers is not None and executor is not None:
        raise InputError("an executor or a scheduler has its own workers; give one or the other")
    count = 1 if workers is None else min(whole(workers, "workers"), jobs)
    with processes(count) if count > 1 else nullcontext(executor) as pool:
        yield pool


@contextmanager
def processes(count: int) -> Iterator[Executor]:
    """Local workers. Unlike multiprocessing's, they do not run the user's script again."""
    limit = {"LOKY_MAX_MEMORY_LEAK_SIZE": "4e9"}  # loky would take numba's compiler for a leak.
    safe = {"PYTHONSAFEPATH": "1"}  # No file in the current folder may shadow a worker's modules.
    pool = loky.ProcessPoolExecutor(
        count, initializer=_begin, initargs=(sys.dont_write_bytecode,), env=limit | safe
    )
    try:
        yield pool
    finally:
        pool.shutdown(kill_workers=True)


def _begin(dont_write_bytecode: bool) -> None:
    sys.dont_write_bytecode = dont_write_bytecode
    os.dup2(2, 1)
    sys.stdout = sys.stderr  # What a worker prints must not end up in a report.


def packed(work: object, sources: bool = True) -> bytes:
    """`work` for another process. Lambdas and the classes of a script or a notebook travel too.

    With `sources`, so does the text of users' compiled learners, which the compiler reads.
    """
    return bytes(cloudpickle.dumps((work, SOURCES if sources else {})))


def unpacked(data: bytes) -> Any:
    """A copy of the work that was `packed`."""
    try:
        work, sources = cloudpickle.loads(data)
    except (ImportError, AttributeError) as error:
        raise InputError(f"a worker lacks the players' code ({error}); install it there") from None
    SOURCES.update(sources)
    return work


@contextmanager
def cluster(address: str | None) -> Iterator[Executor | None]:
    """The workers of the Dask scheduler at `address`, or None without an address."""
    if address is None:
        yield None
        return
    try:
        distributed = import_module("distributed")
    except ImportError:
        raise InputError("a scheduler needs Dask; install the extra verigame[cluster]") from None
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no scheduler answers at {address!r} ({error}); give HOST:PORT") from None
    with client:
        if not client.nthreads():
            raise InputError(f"the scheduler at {address} has no worker; start one first")
        yield client.get_executor(pure=False)


@contextmanager
def submitted(
    executor: Executor, jobs: Mapping[Key, Callable[[], Result]]
) -> Iterator[Iterator[tuple[Key, Future[Result]]]]:
    """Start the jobs, and yield each as it ends. Leaving cancels those that have not begun.

    A job in another process that fails, other than on purpose, gets a second try: when a worker
    dies, Dask's executor can report an error for a result that it has just fetched.
    """

    def start(keys: Iterable[Key]) -> dict[Future[Result], Key]:
        futures = {}
        for key in keys:
            futures[future := executor.submit(jobs[key])] = key
            stack.callback(future.cancel)
        return futures

    def finished(futures: dict[Future[Result], Key]) -> Iterator[tuple[Key, Future[Result]]]:
        again, retries = dict[Future[Result], Key](), not isinstance(executor, ThreadPoolExecutor)
        for future in as_completed(futures):
            if retries and not isinstance(future.exception(), VerigameError | None):
                with suppress(BrokenExecutor):
                    again |= start([futures[future]])
                    continue
            yield futures[future], future
        yield from ((again[future], future) for future in as_completed(again))

    with ExitStack() as stack:
        yield finished(start(jobs))
