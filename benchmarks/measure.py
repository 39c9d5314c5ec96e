"""The clock and the memory gauge that starcast and its peers share."""

import json
import resource
import sys
import time


def timed(work, *arguments):
    started = time.perf_counter()
    return work(*arguments), time.perf_counter() - started


def gigabytes(usage):
    return usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


def emit(job, **figures):
    """`gigabytes` is the whole process's peak so far."""
    figures = {"gigabytes": gigabytes(resource.getrusage(resource.RUSAGE_SELF))} | figures
    print(
        json.dumps({"job": job} | {k: round(float(v), 5) for k, v in figures.items()}), flush=True
    )
