"""The number of threads, and a report of the build in use."""

import math
import operator
import os
import sys
from contextlib import suppress

import numpy as np

from snapline._extension import LEVEL, USABLE_LEVELS, native

_MAX_THREADS = 1024
# A container's CPU quota and its period, in cgroup v2 and in cgroup v1.
_QUOTA_FILES = (
    ["/sys/fs/cgroup/cpu.max"],
    ["/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "/sys/fs/cgroup/cpu/cpu.cfs_period_us"],
)

_threads: int | None = None


def _words_in(path: str) -> list[str]:
    with open(path) as file:  # noqa: PTH123 (pathlib is slow to import)
        return file.read().split()


def _usable_cores() -> int:
    limits = [len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1]
    for paths in _QUOTA_FILES:
        with suppress(OSError, ValueError):
            quota, period = (int(word) for path in paths for word in _words_in(path))
            limits.append(math.ceil(quota / period))
    with suppress(ValueError):
        limits.append(int(os.environ.get("OMP_NUM_THREADS", "").partition(",")[0]))
    return min(limit for limit in limits if limit > 0)


def get_num_threads() -> int:
    """Return the most threads that a call uses.

    The default is the least of the cores that the process may run on, its container's CPU quota
    and ``OMP_NUM_THREADS``, as they are at the first call.
    """
    global _threads
    if _threads is None:
        _threads = _usable_cores()
    return _threads


def set_num_threads(n: int | None) -> None:
    """Set the most threads that a call uses, for the whole process; None restores the default.

    Results have the same bits for any number.
    """
    global _threads
    if n is not None:
        if not hasattr(n, "__index__"):
            raise TypeError(f"n must be an integer or None, not {type(n).__name__}.")
        n = operator.index(n)
        if not 1 <= n <= _MAX_THREADS:
            raise ValueError(f"n must be from 1 to {_MAX_THREADS}, but is {n}.")
    _threads = n


def show_config() -> None:
    """Print the version, the instruction level in use, the threads and how it was built."""
    facts = {
        "snapline": native.VERSION,
        "instruction level": LEVEL,
        "usable levels": ", ".join(USABLE_LEVELS),
        "threads": get_num_threads(),
        "compiler": native.COMPILER,
        "Eigen": native.EIGEN_VERSION,
        "NumPy": np.__version__,
        "Python": sys.version.split()[0],
    }
    for name, value in facts.items():
        print(f"{name + ':':<19}{value}")
