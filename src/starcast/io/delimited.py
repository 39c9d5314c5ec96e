"""Text with separators as a table. Arrow parses it; `csv` finds the line of anything doubtful."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice

import pyarrow as pa
import pyarrow.csv

from starcast.data.columns import KNOWN, NUMBER, simple
from starcast.data.table import TEXT, Table
from starcast.errors import StarcastError
from starcast.parallel import thread_count

SEPARATORS = [b"::", b"\t", b";", b"|", b",", b" "]  # From the rarest in prose to the commonest.
UNIT = b"\x1f"  # Stands in for a separator between cells in which a quote means nothing.
HEAD = 200
BLOCK = 2**22
csv.field_size_limit(2**31 - 1)


def read_delimited(name: str, content: bytes) -> Table:
    head = list(islice(filter(bytes.strip, io.BytesIO(content)), HEAD))
    if not head:
        raise StarcastError(f"{name} is empty. Export it again.")
    scores = {separator: _score(head, separator) for separator in SEPARATORS}
    separator = next(each for each in SEPARATORS if scores[each] >= 0.8 * max(scores.values()))
    try:
        return _parse(name, lambda: _standard(content, separator))
    except StarcastError:
        if separator == b"\t" and b'"' not in head[0]:  # Many programs never quote between tabs.
            with suppress(StarcastError):
                return _parse(name, lambda: (content.replace(separator, UNIT), UNIT))
        raise


def _score(head: list[bytes], separator: bytes) -> int:
    """How well the lines agree on a number of cells. Numbers and a header count extra."""
    points, headed = Counter[int](), set()
    for line in head:
        _, cells = next(_records(*_standard(line, separator)), (0, []))
        if len(cells) > 1:
            points[len(cells)] += 2 if _numeric(cells) else 1
            if len(KNOWN.intersection(simple(cell[:50]) for cell in cells)) > 1:
                headed.add(len(cells))
    return max((total * (2 if w in headed else 1) for w, total in points.items()), default=0)


def _standard(content: bytes, separator: bytes) -> tuple[bytes, bytes]:
    """The content as CSV parsers expect it, and its one-character delimiter."""
    if separator == b"::":
        return content.replace(separator, UNIT), UNIT
    if b"\\" in content and re.search(rb'\\"[^"\n%b]' % separator, content):  # As MySQL escapes.
        content = re.sub(rb'(?<!\\)\\"', b'""', content)
    if separator == b" ":
        return re.sub(rb'(?m)("[^"]*")|^ +| +(?= |$)', rb"\1", content), separator
    if separator + b' "' in content[:200_000]:  # Padding hides a quoted cell from the parser.
        content = re.sub(rb'("[^"]*")|([%b]) +(?=")' % separator, rb"\1\2", content)
    return content, separator


def _records(content: bytes, delimiter: bytes) -> Iterator[tuple[range, list[str]]]:
    """Each record's line numbers and cells, slowly."""
    lines = map(bytes.decode, io.BytesIO(content))
    reader = csv.reader(lines, delimiter=delimiter.decode(), quotechar=_quote(delimiter) or None)
    first = 1
    for cells in reader:
        yield range(first, reader.line_num + 1), cells
        first = reader.line_num + 1


def _quote(delimiter: bytes) -> str:
    return "" if delimiter == UNIT else '"'


def _numeric(cells: list[str]) -> list[int]:
    return [at for at, cell in enumerate(cells) if NUMBER.fullmatch(cell.strip(' "\n'))]


def _parse(name: str, standard: Callable[[], tuple[bytes, bytes]]) -> Table:
    """`standard` makes the content and its delimiter on demand, so that no copy has to be kept."""
    content, delimiter = standard()
    head = list(islice(_records(content, delimiter), HEAD))
    widths = Counter(len(cells) for _, cells in head if len(cells) > 1)
    width = max(widths, key=lambda width: (widths[width], width), default=1)
    start = next(at for at, (_, cells) in enumerate(head) if len(cells) == width)
    top = head[start][0].start
    ragged = []

    def skip(row: pyarrow.csv.InvalidRow) -> str:
        ragged.append(bool(row.text.replace(delimiter.decode(), "").strip()))
        return "skip"

    labels = [str(at) for at in range(width)]
    threaded = len(content) > 4 * BLOCK and thread_count() > 1
    rows = pyarrow.csv.ReadOptions(
        use_threads=threaded, block_size=BLOCK, skip_rows=top - 1, column_names=labels
    )
    dialect = pyarrow.csv.ParseOptions(delimiter=delimiter.decode(), invalid_row_handler=skip)
    dialect.quote_char, dialect.newlines_in_values = _quote(delimiter) or False, b'"' in content
    as_text = pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(labels, pa.large_string()))
    try:
        table = pyarrow.csv.read_csv(pa.BufferReader(content), rows, dialect, as_text)
    except pa.ArrowInvalid as error:
        _refuse_damage(name, content, delimiter, width, top)
        raise StarcastError(f"{name} is not a table ({error}). Save it as CSV.") from error
    if any(ragged) or (b'"' in content and content.count(b"\n") > len(table)):
        _refuse_damage(name, content, delimiter, width, top)
    if width == 1:
        raise StarcastError(
            f"{name} has one column, starting {head[start][1][0][:60]!r}. Separate its columns "
            "with commas, semicolons, tabs, spaces or '::'."
        )
    cells = table.to_pandas(types_mapper={pa.large_string(): TEXT}.get)
    if b"'" in content and re.search(rb"'[=+\-@]", content):  # As `export` shields a formula.
        cells = cells.apply(lambda column: column.str.replace(r"^'('*[=+\-@])", r"\1", regex=True))

    def place(row: int) -> str:
        found = (lines for lines, cells in _records(*standard()) if len(cells) == width)
        return f"line {next(islice(found, row, None)).start}"

    above = (_ragged(name, *record, width) for record in head[:start] if _may_be_data(record[1]))
    return Table(name, cells, place=place, unless_header=next(above, None))


def _may_be_data(cells: list[str]) -> bool:
    """Whether a line is more than a comment, or a title without digits."""
    first, *others = [cell for cell in cells if cell.strip()] or [""]
    return not first.startswith(("#", "%")) and bool(others or re.search(r"\d", first))


def _refuse_damage(name: str, content: bytes, delimiter: bytes, width: int, top: int) -> None:
    source = io.BytesIO(content)
    for lines, cells in _records(content, delimiter):
        written = [source.readline().decode() for _ in lines]
        if len(written) > 1 and _swallows_rows(written, delimiter.decode(), width):
            raise StarcastError(
                f"{name}, line {lines.start}: a quote opens here and takes in the lines below. "
                'Close or remove it. Inside quotes, write a quote twice: "".'
            )
        if lines.start > top and len(cells) != width and "".join(cells).strip():
            raise _ragged(name, lines, cells, width)


def _swallows_rows(lines: list[str], delimiter: str, width: int) -> bool:
    """Whether a cell of several lines is badly closed, or its lines are really rows."""
    try:
        next(csv.reader(lines, delimiter=delimiter, strict=True))
    except csv.Error:
        return True
    first, *others = (line.split(delimiter) for line in lines)
    is_whole = width in (len(first), len(next(csv.reader(lines[:1], delimiter=delimiter))))
    rows = [cells for cells in others if len(cells) >= width]
    return is_whole and any(_numeric(cells) == _numeric(first) != [] for cells in rows)


def _ragged(name: str, lines: range, cells: list[str], width: int) -> StarcastError:
    return StarcastError(
        f"{name}, line {lines.start}: {str(cells)[:100]} does not have {width} cells, as most lines"
        " do. Mend or remove the line, and put quotes around text that holds the separator."
    )
