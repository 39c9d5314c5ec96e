"""Which of this machine's fonts can show a text."""

from contextlib import suppress
from pathlib import Path

import matplotlib
from matplotlib import font_manager

FALLBACK = Path(matplotlib.get_data_path()) / "fonts" / "ttf" / "DejaVuSans.ttf"


def fonts_for(text: str) -> tuple[list[str], set[str]]:
    """The font families to use, and the characters that none of them has."""
    wanted, families = {char for char in text if char.isprintable()}, []

    def take(path: str) -> None:
        font = font_manager.get_font(path)
        if found := {char for char in wanted if font.get_char_index(ord(char))}:
            font_manager.fontManager.addfont(path)
            families.append(font.family_name)
            wanted.difference_update(found)

    take(str(FALLBACK))
    installed = font_manager.findSystemFonts() if wanted else []
    for path in sorted(installed, key=lambda path: ("Regular" not in path, path)):
        if wanted and "LastResort" not in path:
            with suppress(RuntimeError, OSError):  # A font that FreeType cannot scale or read.
                take(path)
    return families, wanted
