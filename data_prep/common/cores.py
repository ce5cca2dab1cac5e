"""Counts the CPU cores that this process may really use."""

import math
import os
from pathlib import Path

_CGROUP_ROOT = Path("/sys/fs/cgroup")
_OWN_CGROUPS = Path("/proc/self/cgroup")


def usable_cores() -> int:
    """Returns the number of cores that this process can keep busy, which is at least 1.

    `os.cpu_count()` counts the host's cores, even in a container that is limited to one. This
    also respects the process's CPU affinity and its cgroup's CPU quota, rounded up.
    """
    if hasattr(os, "sched_getaffinity"):
        cores = len(os.sched_getaffinity(0))
    else:
        cores = os.cpu_count() or 1
    quotas = [_quota(folder) for folder in _cgroup_folders()]
    return max(1, math.ceil(min([cores, *quotas])))


def thread_settings() -> dict[str, str]:
    """Returns the environment variable that keeps NumPy's threads within the usable cores.

    OpenBLAS ignores a container's CPU quota, and reads this variable when it is first imported.
    A value that the user has set is kept.
    """
    return {"OMP_NUM_THREADS": os.environ.get("OMP_NUM_THREADS", str(usable_cores()))}


def _cgroup_folders() -> list[Path]:
    """Returns the folders of this process's CPU cgroup and its ancestors, whose limits all apply.

    A container often mounts its own cgroup at the root, so some of the folders may not exist.
    """
    try:
        lines = _OWN_CGROUPS.read_text(encoding="utf-8").splitlines()
    except OSError:  # This is not Linux.
        return []
    folders = []
    for line in lines:
        _, controllers, name = line.split(":", 2)
        # Version 2 of cgroups names no controller. Version 1 has a tree for each.
        if not controllers or "cpu" in controllers.split(","):
            group = Path(name.lstrip("/"))
            folders += [_CGROUP_ROOT / controllers / path for path in (group, *group.parents)]
    return folders


def _quota(folder: Path) -> float:
    """Returns the CPU quota of one cgroup in cores, or infinity if it sets none."""
    for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):  # versions 2 and 1
        try:
            text = " ".join((folder / name).read_text(encoding="utf-8") for name in names)
        except OSError:
            continue
        quota, period = text.split()
        return math.inf if quota in ("max", "-1") else int(quota) / int(period)
    return math.inf
