"""Put a report's files in a folder that may hold other people's.

A manifest lists the hash of each file that we wrote. Only a file that still has it is ours.
"""

import hashlib
import json
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from starcast.errors import StarcastError
from starcast.files import atomic, check_target

MANIFEST = ".starcast-files.json"


def check_free(folder: Path, names: Iterable[str]) -> None:
    if folder.exists() and not folder.is_dir():
        raise StarcastError(f"{folder} is a file. Give --out a folder.")
    for name in names:
        check_target(folder / name, partial(_is_ours, _listed(folder), name))


def deliver(folder: Path, files: dict[str, bytes]) -> None:
    """Every file is written in full before any takes the place of an old one."""
    check_free(folder, files)
    old, new = _listed(folder), {(name, _hash(content)) for name, content in files.items()}
    _list(folder, old | new)  # If we are killed part-way, both generations are still ours.
    with ExitStack() as pending:
        for name, content in files.items():
            pending.enter_context(atomic(folder / name)).write_bytes(content)
    for path in [*folder.glob("figures/*"), *folder.glob("notebooks/*")]:
        name = path.relative_to(folder).as_posix()
        if name not in files and path.is_file() and _is_ours(old, name, path):
            path.unlink()
    _list(folder, new)


def _listed(folder: Path) -> set[tuple[str, str]]:
    with suppress(FileNotFoundError, ValueError, TypeError):
        return {(name, digest) for name, digest in json.loads((folder / MANIFEST).read_bytes())}
    return set()


def _list(folder: Path, entries: set[tuple[str, str]]) -> None:
    with atomic(folder / MANIFEST) as scratch:
        scratch.write_text(json.dumps(sorted(entries)), encoding="utf-8")


def _is_ours(listed: set[tuple[str, str]], name: str, path: Path) -> bool:
    return (name, _hash(path.read_bytes())) in listed


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
