"""How many threads this process can keep busy."""

from __future__ import annotations

import math
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def default_threads() -> int:
    """One for each core that the process may run on, within the CPU quota of its cgroups."""
    if sys.platform != "linux":
        return os.cpu_count() or 1
    quotas = cgroup_quotas(Path("/proc/self/cgroup"), Path("/sys/fs/cgroup"))
    # Rounding up would have the kernel stall every thread once the quota is spent.
    return max(1, math.floor(min([len(os.sched_getaffinity(0)), *quotas])))


def cgroup_quotas(membership: Path, mount: Path) -> Iterator[float]:
    """The limit in cores that each of the process's cgroups sets, and each of their parents."""
    for line in _read(membership).splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers:
            root, files = mount, ["cpu.max"]
        elif "cpu" in controllers.split(","):
            root, files = mount / "cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        else:
            continue
        group = Path(path.lstrip("/"))
        for folder in (group, *group.parents):
            match " ".join(_read(root / folder / name) for name in files).split():
                case [quota, period] if quota.isdigit():  # No limit is "max" or -1.
                    yield int(quota) / int(period)


def _read(path: Path) -> str:
    with suppress(OSError):
        return os.fsdecode(path.read_bytes())
    return ""
