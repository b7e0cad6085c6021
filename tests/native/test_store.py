"""The cache never gives stale code, or code from someone who could not run it here anyway."""

import os
import stat

import pytest

from unhiss.native import store

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "folder", lambda: tmp_path / "cache" / "hash")
    return store.folder()


@pytest.mark.parametrize("name", ["top.py", "new/kernel.py", "noise/deep/er/kernel.py"])
def test_a_change_to_any_module_changes_the_folder(tmp_path, name):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    digests = {store.source_digest(tmp_path)}
    for text in ("GAIN = 1", "GAIN = 2"):
        (tmp_path / name).write_text(text)
        digests.add(store.source_digest(tmp_path))
    assert len(digests) == 3


def test_an_entry_is_good_under_its_own_name_only(folder):
    store.write("one", b"code")
    assert (store.read("one"), os.listdir(folder)) == (b"code", ["one.o"])
    (folder / "one.o").rename(folder / "other.o")
    assert store.read("other") is None


@posix
@pytest.mark.parametrize("umask", [0, 0o022])
def test_all_may_read_the_cache_and_only_its_owner_may_write(folder, umask):
    before = os.umask(umask)
    try:
        store.write("one", b"code")
    finally:
        os.umask(before)
    modes = [
        stat.S_IMODE(path.stat().st_mode) for path in (folder.parent, folder, folder / "one.o")
    ]
    assert modes == [0o755, 0o755, 0o644]


@posix
@pytest.mark.parametrize("mode", [0o664, 0o646])
def test_code_that_others_may_write_is_not_loaded(folder, mode):
    store.write("one", b"code")
    (folder / "one.o").chmod(mode)
    assert store.read("one") is None


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="needs root")
def test_a_user_loads_roots_code_and_no_strangers(folder, monkeypatch):
    store.write("one", b"code")
    monkeypatch.setattr(os, "geteuid", lambda: 54321)
    for owner, code in [(0, b"code"), (54321, b"code"), (54322, None)]:
        os.chown(folder / "one.o", owner, -1)
        assert store.read("one") == code


@posix
def test_a_link_in_the_cache_is_neither_read_nor_written_through(folder, tmp_path):
    store.write("one", b"code")
    elsewhere = (folder / "one.o").rename(tmp_path / "elsewhere")
    before = elsewhere.read_bytes()
    (folder / "one.o").symlink_to(elsewhere)
    assert store.read("one") is None
    store.write("one", b"new")
    assert (store.read("one"), elsewhere.read_bytes()) == (b"new", before)
