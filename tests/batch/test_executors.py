"""Batches on threads, on processes and on a real Dask cluster, and what their failures cost."""

import multiprocessing
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager

import pytest

import unhiss
from tests.batch.folders import AUDIO, make_corpus, tree
from tests.files.media import recording
from unhiss.batch.pools import LocalPool
from unhiss.batch.running import Work
from unhiss.prior import load as load_prior

SPAWN = multiprocessing.get_context("spawn")


@pytest.fixture
def corpus(tmp_path):
    return make_corpus(tmp_path / "corpus")


def test_a_given_executor_is_used_and_left_open(corpus, tmp_path):
    started = []
    with ThreadPoolExecutor(1, initializer=started.append, initargs=[True]) as executor:
        assert unhiss.enhance_files(corpus, tmp_path / "out", executor=executor).counts["cleaned"]
        assert started
        assert executor.submit(abs, -1).result() == 1


def test_a_loaded_prior_travels_to_other_processes(corpus, tmp_path):
    prior = load_prior("learned")
    unhiss.enhance_files(corpus, tmp_path / "threads", prior=prior)
    with ProcessPoolExecutor(1, SPAWN) as pool:
        assert not unhiss.enhance_files(corpus, tmp_path / "out", executor=pool, prior=prior).failed
    assert tree(tmp_path / "out") == tree(tmp_path / "threads")


def test_a_given_pool_that_breaks_still_gives_a_summary(tmp_path):
    for number in range(30):
        recording(tmp_path / "in" / f"{number:02}.wav", 0.01)

    def kill(result):
        if result.status == "cleaned" and not killed:
            killed.append(pool.submit(os._exit, 1).exception())

    killed = []
    with ProcessPoolExecutor(1, SPAWN) as pool:
        options = {"executor": pool, "jobs": 1, "on_result": kill}
        summary = unhiss.enhance_files(tmp_path / "in", tmp_path / "out", **options)
    assert summary.counts["cleaned"] == len(tree(tmp_path / "out")) > 0
    assert summary.counts["cleaned"] + len(summary.failed) == 30
    assert summary.failed[-1].error.endswith("a worker died and broke the executor")


def test_an_outcome_that_comes_after_an_interrupt_raises_nothing(corpus, tmp_path):
    """Dask and a breaking process pool set one, without asking if the future was cancelled."""

    class Careless(Executor):
        def submit(self, *_):
            if len(futures) == 2:
                raise KeyboardInterrupt
            futures.append(Future())
            return futures[-1]

    futures = []
    with pytest.raises(KeyboardInterrupt):
        unhiss.enhance_files(corpus, tmp_path / "out", executor=Careless())
    assert all(future.cancelled() for future in futures)
    futures[0].set_result([])
    futures[1].set_exception(RuntimeError())


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_pool_that_is_stopped_with_cancelled_work_raises_nothing():
    with LocalPool(1, lambda: None) as pool:
        futures = [pool.submit(time.sleep, 3600) for _ in range(9)]
        assert futures[-1].cancel()
        pool.terminate()


@pytest.mark.skipif(sys.platform != "linux", reason="the workers must inherit the patch")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_file_that_kills_its_worker_fails_alone(corpus, tmp_path, monkeypatch):
    one = Work._one

    def deadly(self, job):
        return os._exit(1) if job.source.endswith("c.FLAC") else one(self, job)

    monkeypatch.setattr(Work, "_one", deadly)
    with LocalPool(2, lambda: unhiss.Stream(16000)) as pool:
        (failure,) = unhiss.enhance_files(corpus, tmp_path / "out", executor=pool).failed
    assert failure.error == f"{corpus / 'b' / 'c.FLAC'}: its worker died"
    assert sorted(tree(tmp_path / "out")) == [name for name in AUDIO if "FLAC" not in name]


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_a_dask_cluster_that_loses_a_worker_gives_the_same_outputs(tmp_path):
    distributed = pytest.importorskip("distributed")
    for seed in range(24):
        end = ["wav", "flac", "mp3", "ogg"][seed % 4]
        recording(tmp_path / "in" / f"{seed:02}.{end}", 2, seed=seed)
    unhiss.enhance_files(tmp_path / "in", tmp_path / "local")

    def die_in_the_third_file():
        """Runs on one worker: it is killed with an output half written."""
        import unhiss.batch.single as single

        stream, calls = single.stream_for_track, []

        def counted(*arguments):
            calls.append(None)
            if len(calls) == 3:
                (tmp_path / "killed").touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return stream(*arguments)

        single.stream_for_track = counted

    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        client.run(die_in_the_third_file, workers=[min(client.nthreads())])
        arguments = ["enhance", "in", "-o", "cluster", "--scheduler", cluster.scheduler_address]
        subprocess.run([sys.executable, "-m", "unhiss", *arguments], cwd=tmp_path, check=True)
    assert (tmp_path / "killed").exists()
    assert len(tree(tmp_path / "local")) == 24
    assert tree(tmp_path / "cluster") == tree(tmp_path / "local")


@contextmanager
def started(*command, **options):
    with subprocess.Popen([sys.executable, *command], text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


# A scheduler with no workers, which ends when it is given its first task.
DOOMED_CLUSTER = """
import asyncio, os, sys, distributed

class Doom(distributed.SchedulerPlugin):
    def transition(self, *_, **__):
        doomed.set()

async def main():
    places = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    async with distributed.Scheduler(plugins=[Doom()], **places) as scheduler:
        print(scheduler.address, flush=True)
        await doomed.wait()
        if sys.argv[1] == "killed":
            os._exit(1)

doomed = asyncio.Event()
asyncio.run(main())
"""


@pytest.mark.parametrize("ending", ["killed", "shut down"])
def test_a_lost_scheduler_ends_the_command(tmp_path, ending):
    pytest.importorskip("distributed")
    for number in range(40):
        recording(tmp_path / "in" / f"{number:02}.wav", 0.01)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with started("-c", DOOMED_CLUSTER, ending, cwd=tmp_path, **pipes) as cluster:
        arguments = ["enhance", "in", "-o", "out", "--scheduler", cluster.stdout.readline().strip()]
        with started("-m", "unhiss", *arguments, cwd=tmp_path, stderr=subprocess.PIPE) as command:
            _, reason, summary = command.communicate(timeout=300)[1].splitlines()
    assert command.returncode == 1
    assert "the connection to the Dask scheduler was lost" in reason
    assert summary == "unhiss: 0 cleaned, 40 failed"
