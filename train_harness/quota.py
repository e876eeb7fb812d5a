"""The CPU quota of a container or a batch job, which counts of cores do not show."""

from contextlib import suppress
from functools import cache
from pathlib import Path

GROUPS, MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


@cache
def cpu_quota(groups: Path = GROUPS, membership: Path = MEMBERSHIP) -> float | None:
    """The tightest quota, in cores, of the process's control group and those above it. None if there is none."""
    try:
        lines = membership.read_text(errors="surrogateescape").splitlines()
    except OSError:  # not Linux
        return None
    quotas = []
    for line in lines:
        _, controllers, group = line.split(":", 2)
        if not controllers:
            root, files = groups, ["cpu.max"]
        elif "cpu" in controllers.split(","):  # version 1 of control groups
            root, files = groups / "cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        else:
            continue
        path = Path(group.lstrip("/"))
        for folder in (path, *path.parents):
            with suppress(OSError, ValueError):  # a group that a container hides, or the quota "max"
                quota, period = map(int, " ".join((root / folder / name).read_text() for name in files).split())
                if quota > 0:
                    quotas.append(quota / period)
    return min(quotas, default=None)
