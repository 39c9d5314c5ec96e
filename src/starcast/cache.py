"""Finished work on disk, keyed by what it was made from and by the code that made it."""

import hashlib
import pickle
import zlib
from collections.abc import Callable
from functools import cache
from importlib.metadata import distributions, version
from pathlib import Path
from typing import TypeVar

from starcast.files import PACKAGE, atomic, cache_folder

T = TypeVar("T")

# These parts only present results, so editing them makes nothing stale.
PRESENTATION = {"bundled", "cli.py", "commands.py", "display", "publish"}
LIBRARIES = ["numpy", "scipy", "pandas", "pyarrow", "numba", "scikit-surprise"]


def xgboost_version() -> str:
    """It comes under two names."""
    found = (each for name in ("xgboost-cpu", "xgboost") for each in distributions(name=name))
    return f"xgboost {next(found).version}"


@cache
def code_version() -> str:
    digest = hashlib.sha256(repr([*map(version, LIBRARIES), xgboost_version()]).encode())
    for path in sorted(PACKAGE.rglob("*.py")):
        if path.relative_to(PACKAGE).parts[0] not in PRESENTATION:
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def cached(key: object, compute: Callable[[], T]) -> T:
    """Return the value stored under `repr(key)`, or compute and store it.

    An entry that is missing or fails its checksum is made again. Writes are atomic, so any
    number of runs may share the folder.
    """
    path = _path(key)
    stored = memoryview(path.read_bytes() if path.is_file() else b"")
    if stored[:4] == _checksum(stored[4:]) and len(stored) > 4:
        return pickle.loads(stored[4:])
    value = compute()
    payload = pickle.dumps(value, protocol=5)
    with atomic(path) as scratch, scratch.open("wb") as file:
        file.writelines([_checksum(payload), payload])
    return value


def is_cached(key: object) -> bool:
    return _path(key).is_file()


def _path(key: object) -> Path:
    name = hashlib.sha256(repr(key).encode()).hexdigest()[:32]
    return cache_folder() / "results" / code_version() / name


def _checksum(payload: bytes | memoryview) -> bytes:
    return zlib.crc32(payload).to_bytes(4)
