"""Run starcast beside its peers, one process at a time, and update `results.csv`.

    python benchmarks/run.py DATA_FOLDER [SUITE]...

The folder holds ml-100k.zip, ml-1m.zip, ml-10m.zip, ml-latest-small.zip and netflix-kaggle/,
and synthetic-100m/ as `synthetic.py` writes it.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
from uv import find_uv_bin

HERE = Path(__file__).parent
RESULTS = HERE / "results.csv"
PEERS = {
    "surprise": ["scikit-surprise==1.1.5"],
    "lenskit": ["lenskit>=2025.8,<2026"],
    "cmfrec": ["cmfrec>=3.5,<4", "threadpoolctl"],
    "myfm": ["myfm==0.5.*"],
    "implicit": ["implicit==0.7.*"],
    "sparse_dot_topn": ["sparse_dot_topn>=1.1,<2"],
}
# Each job is DATA, a peer or a function of `ours.py`, and its arguments.
SUITES = {
    "capstone": ["ml-10m capstone", "ml-10m surprise baseline", "ml-10m models baseline"],
    "neighbours": ["ml-10m neighbours", "ml-10m sparse_dot_topn"],
    "twins-1m": [
        f"ml-1m {library} {name}"
        for name in ("baseline", "knn-user", "knn-item", "svd", "svdpp")
        for library in ("models", "surprise")
    ],
    "svd-10m": ["ml-10m models svd", "ml-10m surprise svd"],
    "knn-10m": ["ml-10m models knn-item", "ml-10m surprise knn-item", "ml-10m lenskit"],
    "wide-10m": ["ml-10m models knn-user", "ml-10m features"],
    # These settings were chosen on a validation part of the training rows.
    "als-10m": ["ml-10m models svd factors=64 epochs=50 penalty=0.04 rate=0.007", "ml-10m cmfrec"],
    "bayes-small": [
        "ml-100k models bayes best",
        "ml-100k myfm 10 512",
        "netflix-kaggle models baseline xgb13-all bayes best",
        "ml-1m models bayes best xgb13-all",
    ],
    "others-small": [
        *(f"{data} capstone" for data in ("ml-100k", "netflix-kaggle", "ml-1m")),
        "ml-100k models baseline knn-user knn-item svd svdpp xgb13-all",
        "netflix-kaggle models knn-user knn-item svd svdpp",
    ],
    "myfm-1m": ["ml-1m models bayes rank=31 sweeps=60", "ml-1m myfm 32 512"],
    "bayes-10m": ["ml-10m models bayes best xgb13-all svdpp"],
    "lists": [f"{d} {job}" for d in ("ml-latest-small", "ml-1m") for job in ("lists", "implicit")],
    "neighbours-100m": ["synthetic-100m neighbours"],
    "newcomers": ["ml-1m newcomers"],
}


def environment(peer):
    """A command that runs Python with this peer, which uv installs on first use."""
    packages = [f"--with={name}" for name in [*PEERS[peer], "pandas", "scipy"]]
    return [find_uv_bin(), "run", "-q", "--isolated", "--no-project", "-p3.12", *packages, "python"]


def run(folder, scratch, line):
    name, job, *words = line.split()
    data = folder / name if (folder / name).exists() else folder / f"{name}.zip"
    ours, split = [sys.executable, HERE / "ours.py", data], scratch / f"{name}.npz"
    if not split.exists():  # This also fills the cache, so no job's peak memory is the reader's.
        subprocess.run([*ours, "export", split], check=True)
    start = [*environment(job), HERE / "peers.py", split] if job in PEERS else ours
    # These peers have threads of their own, and ask for BLAS to have none.
    blas = {"OPENBLAS_NUM_THREADS": "1"} if job in ("implicit", "cmfrec") else {}
    output = subprocess.check_output([*start, job, *words], env=os.environ | blas, text=True)
    label = {"data": name, "library": job if job in PEERS else "starcast"}
    return [label | json.loads(row) for row in output.splitlines() if row.startswith("{")]


def record(rows):
    old = [pd.read_csv(RESULTS)] if RESULTS.exists() else []
    key, new = ["data", "job", "library"], pd.DataFrame(rows)
    print(new.to_string(index=False), flush=True)
    table = pd.concat([*old, new]).drop_duplicates(key, keep="last").sort_values(key)
    table.to_csv(RESULTS, index=False)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(f"{__doc__}\nSuites: {', '.join(SUITES)}. A single job may be given in quotes.")
    with tempfile.TemporaryDirectory() as scratch:
        for suite in sys.argv[2:] or SUITES:
            for line in SUITES.get(suite, [suite]):
                record(run(Path(sys.argv[1]), Path(scratch), line))
