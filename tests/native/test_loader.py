import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from unhiss import noise
from unhiss.native import store

PROGRAM = """
import logging, sys, numpy, unhiss.noise
logging.basicConfig(level="INFO", stream=sys.stdout)
print(unhiss.noise.track(numpy.ones((9, 257)), 16000).mean(), "numba" in sys.modules)
"""


def run_with_cache(folder, program=PROGRAM, cwd=None, **variables):
    environment = {**os.environ, "UNHISS_CACHE_DIR": str(folder), **variables}
    command = [sys.executable, "-P", "-c", program]
    return subprocess.run(
        command, env=environment, cwd=cwd, capture_output=True, text=True, check=True
    ).stdout.splitlines()


@pytest.fixture
def cache(tmp_path):
    """A cache in which one of the program's kernels is damaged."""
    noise.track(np.ones((9, 257)), 16000)
    folder = shutil.copytree(store.folder(), tmp_path / "cache" / store.folder().name)
    damaged = folder / "unhiss_noise_spp_track.o"
    damaged.write_bytes(damaged.read_bytes()[:-100])
    return folder.parent


def test_it_works_with_no_writable_cache(tmp_path):
    (tmp_path / "file").touch()
    assert run_with_cache(tmp_path / "file" / "cache")[-1] == "1.0 False"


def test_a_damaged_cache_is_rebuilt_once_and_numba_stays_out_of_the_process(cache):
    message, result = run_with_cache(cache)
    assert ("compiling" in message, result) == (True, "1.0 False")
    assert run_with_cache(cache) == ["1.0 False"]


def test_the_compiler_ignores_numba_settings_and_the_working_folder(cache, tmp_path):
    (tmp_path / "numba.py").write_text("raise SystemExit(1)")
    assert run_with_cache(cache, cwd=tmp_path, NUMBA_DISABLE_JIT="1")[-1] == "1.0 False"


@pytest.mark.parametrize(
    "setting",
    [
        "sys.frozen = True",
        "sys.executable = None",
        "sys.executable += '-absent'",
        # As if the package had been upgraded under the running program.
        "import unhiss.native.store as s; was = s.folder(); s.folder = lambda: was / 'old'",
    ],
)
def test_with_no_child_to_rely_on_it_compiles_in_the_process(cache, setting):
    assert run_with_cache(cache, f"import sys; {setting}{PROGRAM}")[-1] == "1.0 True"


# Another thread is inside the loader at the moment of the fork, and leaves it only then.
FORKING = """
import os, signal, sys, threading, numpy, unhiss.noise
from unhiss.native import store

def track():
    return unhiss.noise.track(numpy.ones((9, 257)), 16000).mean()

def slow_read(symbol, read=store.read):
    store.read = read
    inside.set()
    forking.wait()
    return read(symbol)

inside, forking, store.read = threading.Event(), threading.Event(), slow_read
threading.Thread(target=track).start()
inside.wait()
sys.setswitchinterval(1000)
os.register_at_fork(before=forking.set)
if os.fork() == 0:
    signal.alarm(120)
    print(track(), flush=True)
    os._exit(0)
os.wait()
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_fork_while_another_thread_loads_does_not_deadlock():
    assert run_with_cache(store.folder().parent, FORKING) == ["1.0"]


def test_import_and_help_load_nothing_heavy(tmp_path):
    program = (
        "import sys, unhiss.cli; unhiss.cli.unhiss(['--help'], standalone_mode=False);"
        "print('numba' in sys.modules or 'numpy' in sys.modules)"
    )
    assert run_with_cache(tmp_path, program)[-1] == "False"
