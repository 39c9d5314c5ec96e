"""nbval passes on a stale or unexecuted notebook without comparing anything, so we check first."""

import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

from starcast.publish import find_chapters
from tests.notebook_outputs import roughly_equal

ROOT = Path(__file__).parents[1]


def python(*words):
    return subprocess.run([sys.executable, "-m", *words], cwd=ROOT, capture_output=True, text=True)


@pytest.mark.parametrize("chapter", find_chapters(), ids=lambda chapter: chapter.name)
def test_pairs_are_in_sync_and_executed(chapter):
    stored = nbformat.read(chapter.path.with_suffix(".ipynb"), 4)
    script, notebook = (
        [(cell.source, cell.metadata.get("tags", [])) for cell in each.cells]
        for each in (chapter.read(), stored)
    )
    assert script == notebook, "Run `make notebooks`."
    code = [cell for cell in stored.cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert code[0].metadata.tags == ["parameters"]
    assert code[-1].outputs
    prose = [out.get("data", {}).get("text/markdown", "") for cell in code for out in cell.outputs]
    assert not re.findall(r"\{\w+[.(\[].*?\}", " ".join(prose)), "A string lacks its f."


def test_only_the_results_chapter_scores_the_test_part():
    reads_test = re.compile(r"study\.final|split\.test")
    assert [c.name for c in find_chapters() if reads_test.search(c.path.read_text())] == [
        "11_results"
    ]


def test_a_changed_number_fails(tmp_path):
    notebook = nbformat.read(ROOT / "notebooks" / "02_baselines.ipynb", 4)
    data = notebook.cells[-1].outputs[0].data
    data["text/markdown"] = re.sub(
        r"\d(?=\.$)", lambda d: str(9 - int(d[0])), data["text/markdown"]
    )
    nbformat.write(notebook, tmp_path / "changed.ipynb")
    done = python(
        "pytest",
        "-c",
        "pyproject.toml",
        "-p",
        "conftest",
        "--noconftest",
        tmp_path / "changed.ipynb",
    )
    assert "1 failed" in done.stdout
    assert "mismatch 'text/markdown'" in done.stdout


def test_another_processor_may_change_only_the_last_digits():
    def outputs(score):
        return [{"data": {"text/markdown": f"| bayes | {score} |"}}]

    assert roughly_equal(outputs("0.8512"), outputs("0.8527"))
    assert not roughly_equal(outputs("0.8512"), outputs("0.8912"))


def test_plain_papermill(tmp_path):
    source, result = ROOT / "notebooks" / "02_baselines.ipynb", tmp_path / "out.ipynb"
    (tmp_path / "r.csv").write_text("".join(f"{n % 9},{n},{n % 2}\n" for n in range(100)))
    assert python("papermill", source, result, "-p", "data", tmp_path / "r.csv").returncode == 0
    assert '"rows": 9,' in result.read_text()
    assert "Did you mean 'seed'" in python("papermill", source, result, "-p", "sed", "1").stderr
