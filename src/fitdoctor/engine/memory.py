"""The memory that this process may use."""

import os
from contextlib import suppress
from math import inf
from pathlib import Path

OWN_GROUPS, GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
LIMITS = {"": "memory.max", "memory": "memory.limit_in_bytes"}  # in versions 2 and 1


def usable_bytes() -> float:
    """The machine's, or less where a container or a batch system sets a limit."""
    limits = [inf]
    with suppress(AttributeError, ValueError, OSError):  # not every system tells
        limits.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
        for line in OWN_GROUPS.read_text().splitlines():
            _, controller, name = line.split(":", 2)
            group = Path(name.lstrip("/"))
            # A limit on any group above holds too, and a container sees its own as the root.
            for folder in (group, *group.parents) if controller in LIMITS else ():
                with suppress(OSError, ValueError):  # no such file, or "max"
                    limits.append(
                        int((GROUPS / controller / folder / LIMITS[controller]).read_text())
                    )
    return min(limits)
