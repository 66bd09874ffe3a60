"""A ceiling on what one call into a C library may allocate."""

import mmap
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

if sys.platform == "linux":
    import resource

_one_at_a_time = threading.Lock()
_process_is_ours = False


def claim_process() -> None:
    """Until then there is no ceiling: in someone else's process, it could fail an allocation of their threads."""
    global _process_is_ours
    _process_is_ours = True


def _data_bytes() -> int | None:
    """What counts against RLIMIT_DATA now."""
    try:
        descriptor = os.open("/proc/self/statm", os.O_RDONLY)
    except OSError:
        return None
    try:
        return int(os.read(descriptor, 200).split()[5]) * mmap.PAGESIZE or None
    finally:
        os.close(descriptor)


@contextmanager
def growing_by_at_most(allowance: int) -> Iterator[None]:
    """Past it, allocations fail. The limit is the whole process's, so the body must be short and must not await."""
    # Only Linux holds all of `malloc` to that limit.
    if sys.platform == "linux" and _process_is_ours and (used := _data_bytes()):
        with _one_at_a_time:
            soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
            ceiling = used + allowance if soft == resource.RLIM_INFINITY else min(soft, used + allowance)
            resource.setrlimit(resource.RLIMIT_DATA, (ceiling, hard))
            try:
                yield
            finally:
                resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))
    else:
        yield
