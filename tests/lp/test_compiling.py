import errno

import pytest
from numba.core import caching

from ecofrontier.lp.compiling import Kernel


def build(stamp):
    return lambda x: x + 1 if stamp else x


def full(*_):
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize("broken", ["no folder is writable", "the disk is full"])
def test_a_kernel_runs_where_its_code_cannot_be_kept(monkeypatch, broken):
    if broken == "no folder is writable":
        monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", full)
    else:
        monkeypatch.setattr(caching.IndexDataCacheFile, "save", full)
    assert Kernel("a test", build).ready_for(lambda: (1,))(1) == 2
