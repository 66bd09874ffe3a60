"""A ceiling on what one call into a C library may allocate."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

if sys.platform == "linux":
    import os
    import resource

_one_at_a_time = threading.Lock()


def _data_bytes() -> int | None:
    """What counts against RLIMIT_DATA now. Only Linux holds all of `malloc` to that limit."""
    if sys.platform != "linux":
        return None
    try:
        descriptor = os.open("/proc/self/statm", os.O_RDONLY)
    except OSError:
        return None
    try:
        return int(os.read(descriptor, 200).split()[5]) * resource.getpagesize() or None
    finally:
        os.close(descriptor)


@contextmanager
def growing_by_at_most(allowance: int) -> Iterator[None]:
    """Past it, allocations fail. The limit is the whole process's, so the body must be short and must not await."""
    if (used := _data_bytes()) is None:
        yield
        return
    with _one_at_a_time:
        soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
        ceiling = used + allowance if soft == resource.RLIM_INFINITY else min(soft, used + allowance)
        resource.setrlimit(resource.RLIMIT_DATA, (ceiling, hard))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))
