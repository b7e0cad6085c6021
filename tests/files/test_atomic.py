"""Nothing is lost or left half-written."""

import errno
import os
import subprocess
import sys

import pytest

import unhiss
from tests.files.media import recording
from unhiss.files import atomic_write

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX")


def test_the_target_appears_only_at_the_end(tmp_path):
    target = tmp_path / "new" / "a.txt"
    with atomic_write(target, overwrite=False) as path:
        path.write_text("done")
        assert not target.exists()
    assert [each.read_text() for each in target.parent.iterdir()] == ["done"]


def test_an_interrupt_keeps_the_old_file(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_write(tmp_path / "a", overwrite=True) as path:
        path.write_text("new")
        raise KeyboardInterrupt
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_of_two_writers_the_first_to_finish_wins(tmp_path):
    with (
        pytest.raises(unhiss.InputError, match="already exists"),
        atomic_write(tmp_path / "a", overwrite=False) as slow,
    ):
        with atomic_write(tmp_path / "a", overwrite=False) as fast:
            fast.write_text("fast")
        slow.write_text("slow")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["fast"]


def test_the_next_attempt_removes_what_a_kill_left(tmp_path):
    script = (
        "import os, unhiss.files as f\nwith f.atomic_write('a.wav', overwrite=False): os._exit(9)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path)
    leftovers = {(path.name[0], path.suffix) for path in tmp_path.iterdir()}
    assert leftovers == {(".", ".unhiss-part")}
    with atomic_write(tmp_path / "a.wav", overwrite=False):
        pass
    assert os.listdir(tmp_path) == ["a.wav"]


@posix
def test_no_lock_is_held_on_the_file_that_writers_open(tmp_path):
    """Over SMB a lock is mandatory, and would refuse them: see "CIFS details" in flock(2)."""
    import fcntl

    with atomic_write(tmp_path / "a", overwrite=False) as path, open(path, "wb") as file:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


@posix
def test_a_disk_without_locks_keeps_two_writers_apart(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "no locks")

    monkeypatch.setattr("fcntl.flock", refuse)
    test_of_two_writers_the_first_to_finish_wins(tmp_path)


@posix
def test_no_input_is_overwritten_under_any_name(tmp_path):
    source, noise = recording(tmp_path / "in.wav"), recording(tmp_path / "noise.wav", seed=1)
    (tmp_path / "soft.wav").symlink_to(source)
    (tmp_path / "hard.wav").hardlink_to(source)
    before = source.read_bytes()
    for name in ("in.wav", "soft.wav", "hard.wav", "noise.wav"):
        with pytest.raises(unhiss.InputError, match="never overwritten"):
            unhiss.enhance_file(source, tmp_path / name, overwrite=True, noise=noise)
    with pytest.raises(unhiss.InputError, match="never overwritten"):
        unhiss.enhance_file(source, tmp_path / "out.wav", residual=source, overwrite=True)
    with pytest.raises(unhiss.InputError, match="both the output and the residual"):
        unhiss.enhance_file(source, tmp_path / "out.wav", residual=tmp_path / "." / "out.wav")
    assert source.read_bytes() == before


def test_an_existing_file_needs_overwrite(tmp_path):
    source, taken = recording(tmp_path / "in.wav"), tmp_path / "taken.wav"
    taken.write_text("mine")
    for target, residual in [(taken, None), (tmp_path / "out.wav", taken)]:
        with pytest.raises(unhiss.InputError, match="already exists"):
            unhiss.enhance_file(source, target, residual=residual)
    assert sorted(os.listdir(tmp_path)) == ["in.wav", "taken.wav"]
    assert taken.read_text() == "mine"
    unhiss.enhance_file(source, taken, overwrite=True)
    assert taken.stat().st_size == source.stat().st_size


@posix
def test_a_private_recording_stays_private(tmp_path):
    recording(tmp_path / "in.wav").chmod(0o600)
    unhiss.enhance_file(tmp_path / "in.wav", tmp_path / "out.mp3")
    assert (tmp_path / "out.mp3").stat().st_mode & 0o777 == 0o600


@posix
@pytest.mark.parametrize("end", ["wav", "flac", "mp3", "m4a", "ogg"])
@pytest.mark.parametrize("share", [0.6, 0.99])
def test_a_full_disk_is_reported_and_leaves_nothing(tmp_path, end, share):
    import resource

    source, target = recording(tmp_path / "in.wav", 4), tmp_path / f"out.{end}"
    unhiss.enhance_file(source, target)
    room = int(target.stat().st_size * share)
    target.unlink()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(OSError) as caught:
            unhiss.enhance_file(source, target)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (caught.value.errno, caught.value.filename) == (errno.EFBIG, str(target))
    assert os.listdir(tmp_path) == ["in.wav"]
