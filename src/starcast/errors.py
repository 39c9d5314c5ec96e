"""The one exception that is meant for users."""

from collections.abc import Iterable
from difflib import get_close_matches


class StarcastError(ValueError):
    """A problem that the user can mend. The message names the cause and the remedy."""


def unknown(kind: str, name: str, choices: Iterable[str]) -> StarcastError:
    """The error for a misspelt name, with the nearest match and every valid choice."""
    choices = list(choices)
    hint = "".join(f" Did you mean {close!r}?" for close in get_close_matches(name, choices, 1))
    return StarcastError(f"Unknown {kind} {name!r}.{hint} Choose from: {', '.join(choices)}.")
