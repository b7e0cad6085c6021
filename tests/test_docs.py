"""The examples in the README and the docs run as written, on files of the names that they use."""

import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

import unhiss
from tests.files.media import ffmpeg, needs_ffmpeg
from unhiss.sample import SAMPLE

ROOT = Path(__file__).parents[1]
FILES = "demo/before.wav host.wav guest.flac corpus/a.wav day1/a.wav day2/a.wav extra.mp3"
FILES += " interview.mp3 memo.m4a take.wav take.flac clean.wav enhanced.wav clean/a.wav"
FILES += " enhanced/a.wav noisy/a.wav noisy.wav clean-speech/a.wav"
# These need a device, a cluster, a listener's answers or a training run.
ELSEWHERE = re.compile(r"unhiss live|--scheduler|listening results|run/prior")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def commands(block):
    lines = block.splitlines()
    return [x for x in lines if x.startswith(("unhiss", "ffmpeg")) and not ELSEWHERE.search(x)]


def is_installed(code):
    return all(find_spec(name) for name in re.findall(r"^from (pipecat|livekit)", code, re.M))


PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SCRIPTS = ["\n".join(commands(b)) for page in PAGES for b in blocks(page, "sh") if commands(b)]


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recordings")
    for name in FILES.split():
        unhiss.enhance_file(SAMPLE, folder / name, reduction_db=0)
    ffmpeg("-f lavfi -i testsrc=s=64x48:d=1 -i host.wav talk.mp4", cwd=folder)
    return folder


def run(command, recordings, tmp_path, outputs=()):
    shutil.copytree(recordings, tmp_path, dirs_exist_ok=True)
    for name in outputs:  # One page's input is another's output.
        if (tmp_path / name).is_file():
            (tmp_path / name).unlink()
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        command, cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


@needs_ffmpeg
@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python_examples(page, recordings, tmp_path):
    code = "\n".join(filter(is_installed, blocks(page, "python")))
    (tmp_path / "example.py").write_text(code, "utf-8")
    run([sys.executable, "-W", "error::RuntimeWarning", "example.py"], recordings, tmp_path)


@needs_ffmpeg
@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script[:40])
def test_commands(script, recordings, tmp_path):
    outputs = re.findall(r" -o (\S+)", script) + ["demo/before.wav"] * ("unhiss demo" in script)
    run(["bash", "-e", "-o", "pipefail", "-c", script], recordings, tmp_path, outputs)
