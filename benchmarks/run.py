"""Run starcast beside its last release and its peers, one process at a time.

Each result goes into `results.csv` as it arrives. A job reads "DATA LIBRARY WORD...". The library
is `starcast`, `release` or a peer. For the first two, the words are `commands` and jobs from
`commands.py`, or a function of `ours.py` and its arguments.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import synthetic
from measure import record

HERE = Path(__file__).resolve().parent
RELEASE, RELEASE_COMMIT = "starcast 0.1.0", "6ecd023"
PEERS = {
    "surprise": ["scikit-surprise==1.1.5"],
    "lenskit": ["lenskit>=2025.8,<2026"],
    "cmfrec": ["cmfrec>=3.5,<4", "threadpoolctl"],
    "myfm": ["myfm==0.5.*"],
    "implicit": ["implicit==0.7.*"],
    "rectools": ["rectools[torch]==0.19.*"],
    "sparse_dot_topn": ["sparse_dot_topn>=1.1,<2"],
}
SHOPS = {"shop-100k": 0.1, "shop-1m": 1.0}
CLASSICS = "baseline knn-user knn-item svd svdpp"
SUITES = {
    "bayes": ["ml-10m starcast models bayes", "ml-10m release models bayes"],
    # The same race over a quarter of each side's sweeps.
    "bayes-short": [
        "ml-10m starcast models bayes sweeps=20",
        "ml-10m release models bayes sweeps=32",
    ],
    "record": ["ml-10m starcast models bayes rank=127 sweeps=36"],
    "best": ["ml-10m starcast models bayes best xgb13-all"],
    "folds": ["ml-10m starcast folds bayes"],
    # These settings were chosen on a validation part of the training rows.
    "cmfrec": [
        "ml-10m starcast models svd factors=64 epochs=33 penalty=0.04 rate=0.009",
        "ml-10m cmfrec",
    ],
    "capstone": ["ml-10m starcast commands capstone", "ml-10m surprise commands"],
    "classics": [f"{data} starcast models {CLASSICS}" for data in ("ml-1m", "ml-10m")],
    "sparse": [
        *(f"{data} starcast models {CLASSICS}" for data in SHOPS),
        "shop-1m release models knn-user knn-item",
    ],
    "small": [
        f"{data} starcast models {CLASSICS} xgb13-all bayes best"
        for data in ("ml-100k", "netflix-kaggle")
    ],
    "medium": ["ml-1m starcast models bayes best xgb13-all"],
    "commands": [
        f"{data} starcast commands describe fit-quick recommend-all"
        for data in ("sample", "ml-1m", "ml-10m", *SHOPS)
    ],
    "reports": [
        *(f"{data} starcast commands report" for data in ("sample", "ml-10m")),
        *(f"{data} starcast commands report-quick" for data in SHOPS),
    ],
    "surprise": [
        *(f"ml-1m surprise {name}" for name in CLASSICS.split()),
        *(f"ml-10m surprise {name}" for name in ("svd", "knn-item")),
    ],
    "others": [
        "ml-10m lenskit",
        "ml-10m starcast neighbours",
        "ml-10m sparse_dot_topn",
        "ml-1m starcast models bayes rank=31 sweeps=60",
        "ml-1m myfm 32 512",
    ],
}


def environment(peer):
    """A command that runs Python with this peer, which uv installs on first use."""
    from uv import find_uv_bin

    packages = [f"--with={name}" for name in [*PEERS.get(peer, [peer]), "pandas", "scipy"]]
    return [find_uv_bin(), "run", "-q", "--isolated", "--no-project", "-p3.12", *packages, "python"]


def located(name, options):
    if name in SHOPS:
        path = options.work / f"{name}.csv"
        if not path.exists():
            synthetic.shop(path, SHOPS[name])
        return path
    found = [options.data / name, options.data / f"{name}.zip"]
    return next(filter(Path.exists, found), name)


def release_source(work):
    folder = work / RELEASE_COMMIT
    if not folder.exists():
        archive = subprocess.check_output(["git", "archive", RELEASE_COMMIT], cwd=HERE.parent)
        folder.mkdir()
        subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
    return str(folder / "src")


def command(name, library, words, options):
    """What to run, and what to add to its environment."""
    data = located(name, options)
    ours, is_whole = [sys.executable, HERE / "ours.py", data], words[:1] == ["commands"]
    if library in ("starcast", "release"):
        source = {"PYTHONPATH": release_source(options.work)} if library == "release" else {}
        whole = [sys.executable, HERE / "commands.py", data, *words[1:]]
        return whole if is_whole else [*ours, *words], source
    python = [options.python] if options.python else environment(library)
    if is_whole:
        return [*python, HERE / f"{library}_command.py", data], {}
    split = options.work / f"{name}.npz"
    if not split.exists():
        subprocess.run([*ours, "export", split], check=True)
    # cmfrec has threads of its own, and asks for BLAS to have none.
    blas = {"OPENBLAS_NUM_THREADS": "1"} if library == "cmfrec" else {}
    return [*python, HERE / "peers.py", split, library, *words], blas


def run(job, options):
    """Whether the job succeeded."""
    name, library, *words = job.split()
    if options.rehearse:
        name = re.sub("ml-10?m", "ml-100k", name).replace("shop-1m", "shop-100k")
    start, added = command(name, library, words, options)
    label = {"data": name, "library": RELEASE if library == "release" else library}
    with subprocess.Popen(start, env=os.environ | added, stdout=subprocess.PIPE) as process:
        for line in process.stdout:
            if line.startswith(b"{"):
                row = label | json.loads(line)
                print(row, flush=True)
                if not options.rehearse:
                    record([row])
    return process.returncode == 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="has ml-100k.zip, ml-1m.zip, ml-10m.zip and so on")
    parser.add_argument("jobs", nargs="*", help=f"a job in quotes, or a suite: {', '.join(SUITES)}")
    parser.add_argument("--python", help="one that has the peers; otherwise uv installs them")
    parser.add_argument(
        "--rehearse",
        action="store_true",
        help="use small data and record nothing, so that kernels are compiled before a timing",
    )
    parser.add_argument(
        "--work", type=Path, default=HERE / ".work_cache", help="keeps splits and the last release"
    )
    options = parser.parse_intermixed_args()
    options.work = options.work.resolve()
    options.work.mkdir(exist_ok=True)
    jobs = [job for suite in options.jobs or SUITES for job in SUITES.get(suite, [suite])]
    if unknown := [job for job in jobs if len(job.split()) < 2]:
        parser.error(f"No suite is called {unknown[0]!r}. There are: {', '.join(SUITES)}.")
    if failed := [job for job in jobs if not run(job, options)]:
        sys.exit(f"These jobs failed: {failed}")
