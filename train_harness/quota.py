"""The CPU quota and the memory limit of a container or a batch job, which the machine's own figures do not show."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

GROUPS, MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


@cache
def cpu_quota(groups: Path = GROUPS, membership: Path = MEMBERSHIP) -> float | None:
    """The tightest quota, in cores, of the process's control group and those above it. None if there is none."""
    found = _limits(groups, membership, "cpu", ["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"])
    return min((numbers[0] / numbers[1] for numbers in found if len(numbers) == 2 and numbers[0] > 0), default=None)


@cache
def memory_limit(groups: Path = GROUPS, membership: Path = MEMBERSHIP) -> int:
    """The bytes of the machine's memory, or fewer if a control group allows fewer."""
    import psutil  # slow to import

    found = _limits(groups, membership, "memory", ["memory.max"], ["memory.limit_in_bytes"])
    return min([int(psutil.virtual_memory().total), *(each for row in found for each in row)])


def _limits(groups: Path, membership: Path, kind: str, new: list[str], old: list[str]) -> Iterator[list[int]]:
    """The numbers in each group's files, which are named `old` in version 1 of control groups."""
    try:
        lines = membership.read_text(errors="surrogateescape").splitlines()
    except OSError:  # not Linux
        return
    for line in lines:
        _, controllers, group = line.split(":", 2)
        if controllers and kind not in controllers.split(","):
            continue
        root, files = (groups / kind, old) if controllers else (groups, new)
        path = Path(group.lstrip("/"))
        for folder in (path, *path.parents):
            with suppress(OSError, ValueError):  # a group that a container hides, or the limit "max"
                yield [*map(int, " ".join((root / folder / name).read_text() for name in files).split())]
