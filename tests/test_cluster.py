"""A real Dask scheduler with two worker processes, on loopback."""

import os
import signal
import time

import numpy as np
import pandas as pd
import pytest

from starcast import Study, cluster, make, parallel
from tests.planted import halves, planted

distributed = pytest.importorskip("distributed", reason="the cluster extra is not installed")
FRAME = planted(1500, 100, 30_000)


@pytest.fixture(scope="module")
def workers():
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=2, **options) as local:
        yield local
        cluster.connect(local.scheduler_address).close()


def tasks_run(workers):
    return workers.scheduler.n_tasks


def test_the_same_numbers_as_a_local_run(workers, monkeypatch, tmp_path):
    tables = []
    for address in ("", workers.scheduler_address):
        monkeypatch.setenv("STARCAST_CACHE", str(tmp_path / str(len(tables))))
        monkeypatch.setenv(cluster.VARIABLE, address)
        study = Study(FRAME, effort="quick")
        tables.append(study.validate("ubcf-tuned", "svd", "bayes", "xgb13-knn").predictions())
    assert tasks_run(workers) > 8
    pd.testing.assert_frame_equal(*tables, check_exact=True)


def test_a_worker_killed_midway(workers, monkeypatch):
    train, held = halves(FRAME)
    model = make("knn-user").fit(train)
    expected = model.predict(held)
    client = cluster.connect(workers.scheduler_address)
    victim, results = min(client.run(os.getpid).values()), cluster.run

    def slowly(work):
        return lambda shared, task: time.sleep(0.3) or work(shared, task)

    def with_a_death(work, shared, tasks):
        for number, result in enumerate(results(slowly(work), shared, tasks)):
            if number == 0:
                os.kill(victim, signal.SIGKILL)
            yield result

    monkeypatch.setenv(cluster.VARIABLE, workers.scheduler_address)
    monkeypatch.setattr(parallel.cluster, "run", with_a_death)
    assert np.array_equal(model.predict(held), expected)
    assert victim not in client.run(os.getpid).values()
