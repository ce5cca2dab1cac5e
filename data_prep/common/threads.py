"""Shares work in Numba, NumPy or SciPy between two threads."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from threadpoolctl import threadpool_limits

from data_prep.common.cores import usable_cores

_Result = TypeVar("_Result")


def for_both_languages(work: Callable[[int], _Result]) -> list[_Result]:
    """Returns `[work(0), work(1)]`, computed as `side_by_side` does."""
    return side_by_side(work, 2)


def side_by_side(work: Callable[[int], _Result], count: int) -> list[_Result]:
    """Returns `work(i)` for each i below `count`, from two threads if there are two cores.

    This saves time where the work is in Numba, NumPy or SciPy, which let other threads run. Each
    thread's matrix products get half of the cores. More threads would each need as much memory.
    """
    cores = usable_cores()
    with threadpool_limits(max(1, cores // 2)), ThreadPoolExecutor(min(cores, 2)) as pool:
        return list(pool.map(work, range(count)))
