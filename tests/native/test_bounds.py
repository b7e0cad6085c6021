import pytest

from unhiss.native import Floats, State, bounds, floats, kernel, loader
from unhiss.native.compiler import compile_kernel
from unhiss.native.primitives import load, splat, store

pytestmark = pytest.mark.skipif(not bounds.IS_CHECKED, reason="needs UNHISS_CHECK_BOUNDS=1")


class Access(State):
    values: Floats
    way: int
    at: int


@kernel
def access(job: Access) -> int:
    if job.way == 0:
        job.values[0] = job.values[job.at]
    elif job.way == 1:
        job.values[4:10][job.at] = 1.0
    elif job.way == 2:
        store(job.values, job.at, splat(1.0))
    else:
        store(job.values, 0, load(job.values, job.at))
    return 0


@pytest.fixture(scope="module")
def run():
    return bounds.checked(loader.ENTRY(loader.link(access, compile_kernel(access))))


@pytest.mark.parametrize(
    ("way", "inside", "outside"),
    [(0, 0, -1), (0, 15, 16), (1, 5, 6), (2, 8, 9), (2, 0, -1), (3, 15, 16), (3, -7, -8)],
)
def test_the_first_index_outside_raises(run, way, inside, outside):
    job = Access(values=floats(16), way=way, at=inside)
    assert run(job.address) == 0
    job.at = outside
    with pytest.raises(IndexError, match="access"):
        run(job.address)
