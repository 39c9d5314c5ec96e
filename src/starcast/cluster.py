"""A Dask cluster in place of this machine's threads, when `STARCAST_SCHEDULER` names one."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from functools import cache
from typing import Any

from starcast.cache import code_version
from starcast.errors import StarcastError

VARIABLE = "STARCAST_SCHEDULER"
CONNECT_SECONDS = 10
_sent: dict[tuple[int, ...], tuple[Any, Any]] = {}


def in_use() -> bool:
    """A worker does its task itself, whatever its environment says."""
    worker = getattr(sys.modules.get("distributed"), "Worker", None)
    return bool(os.environ.get(VARIABLE)) and not (worker and worker._instances)


@cache
def connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise StarcastError("A scheduler needs Dask: pip install 'starcast[cluster]'.") from error
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        versions = set(client.run(code_version).values())
    except (OSError, ValueError, ImportError, RuntimeError) as error:
        raise StarcastError(
            f"Found no Dask scheduler with starcast workers at {address} ({error}). Start "
            "`dask scheduler` and `dask worker` where starcast is installed, or leave it out."
        ) from error
    if versions != {code_version()}:
        raise StarcastError(
            f"The workers at {address} have other versions of starcast or its libraries, and could "
            "give other numbers. Install the same versions everywhere."
        )
    return client


def run(work: Callable, shared: Any, tasks: Sequence) -> Iterator:
    """`work(shared, task)` for each task, in order. A dead worker's tasks go to the others."""
    client = connect(os.environ[VARIABLE])
    remote = _send(client, shared)
    futures = [client.submit(_call, work, remote, _Sealed(task), pure=False) for task in tasks]
    try:
        for future in futures:
            yield future.result()
    except CancelledError as error:
        raise StarcastError(
            "The cluster lost every copy of the data. Restart its workers and run this again."
        ) from error


def _send(client: Any, shared: Any) -> Any:
    """Give every worker the shared value once, and keep the latest for the next call."""
    identity = tuple(map(id, shared if isinstance(shared, tuple) else [shared]))
    if identity not in _sent:
        _sent.clear()
        [remote] = client.scatter([_Sealed(shared)], broadcast=True, hash=False)
        _sent[identity] = (shared, remote)
    return _sent[identity][1]


class _Sealed:
    """Hides a value from Dask, which would otherwise look inside it for tasks."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _call(work: Callable, shared: _Sealed, task: _Sealed) -> Any:
    return work(shared.value, task.value)
