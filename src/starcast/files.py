"""Where starcast keeps its files, and how it writes them."""

import os
import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from starcast.errors import StarcastError

PACKAGE = Path(__file__).parent


def bundled(name: str) -> Path:
    """A folder that travels with the code: inside a wheel, or at the top of a checkout."""
    in_wheel = PACKAGE / "bundled"
    return (in_wheel if in_wheel.is_dir() else PACKAGE.parents[1]) / name


def cache_folder() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "starcast"
    return Path(os.environ.get("STARCAST_CACHE") or default).expanduser().absolute()


def check_target(path: Path, is_ours: Callable[[Path], bool]) -> None:
    """Refuse, before any long work, a path that cannot be written or is someone else's file."""
    if path.exists() and not (path.is_file() and (not path.stat().st_size or is_ours(path))):
        raise StarcastError(
            f"{path} exists and is not as starcast wrote it, so it stays. Choose another name, or "
            "move it away."
        )
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(folder)) from error


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` only once it is written whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{uuid.uuid4().hex}.part")
    try:
        yield scratch
        scratch.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        scratch.unlink(missing_ok=True)
