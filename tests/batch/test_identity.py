"""No input is lost because it has a second name: through a link, or in another letter case."""

import os
import shutil
import subprocess

import pytest

import unhiss
from tests.batch.folders import link, tree
from tests.files.media import recording
from unhiss.batch import single
from unhiss.files.identity import identity


@pytest.fixture
def caseless(tmp_path):
    """A folder on a disk that ignores case: this one, or else an exFAT image, which takes root."""
    folder, image = tmp_path / "disk", tmp_path / "image"
    folder.mkdir()
    if (tmp_path / "DISK").exists():
        yield folder
        return
    if not (shutil.which("mkfs.exfat") and shutil.which("mount.exfat-fuse")):
        pytest.skip("needs a disk that ignores case")
    image.write_bytes(bytes(8 << 20))
    subprocess.run(["mkfs.exfat", image], check=True, capture_output=True)
    if subprocess.run(["mount", "-t", "exfat-fuse", "-o", "loop", image, folder]).returncode:
        pytest.skip("cannot mount a disk that ignores case")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.mark.parametrize("overwrite", [False, True])
@pytest.mark.parametrize(("name", "leads_to"), [("z", "data/sub"), ("z.wav", "data/sub/a.wav")])
def test_an_input_that_a_later_link_leads_to_is_no_output(tmp_path, name, leads_to, overwrite):
    recording(tmp_path / "in/sub/a.wav", 0.1)
    only_copy = recording(tmp_path / "data/sub/a.wav", 0.1, seed=1)
    before = only_copy.read_bytes()
    link(tmp_path / "in" / name, tmp_path / leads_to)
    summary = unhiss.enhance_files(tmp_path / "in", tmp_path / "data", overwrite=overwrite)
    assert only_copy.read_bytes() == before
    assert str(summary) == "1 cleaned, 1 failed"
    assert "among the inputs" in summary.failed[0].error


@pytest.mark.parametrize("how", ["linked", "named"])
def test_an_output_folder_that_is_also_an_input_keeps_its_files(tmp_path, how):
    source, data = tmp_path / "in", tmp_path / "data"
    for name in ("a.wav", "b.wav"):
        recording(source / name, 0.1)
    before = recording(data / "a.wav", 0.1, seed=1).read_bytes()
    if how == "linked":
        link(source / "z", data)
    sources = [source] if how == "linked" else [source, data]
    (failure,) = unhiss.enhance_files(sources, data, overwrite=True).failed
    assert "among the inputs" in failure.error
    assert tree(data)["a.wav"] == before
    assert unhiss.enhance_files(sources, data).counts["exists"] == 2


def test_an_output_folder_may_be_a_link_inside_the_input(tmp_path):
    recording(tmp_path / "in/a.wav", 0.1)
    (tmp_path / "big disk").mkdir()
    link(tmp_path / "in/out", tmp_path / "big disk")
    for _ in range(2):
        summary = unhiss.enhance_files(tmp_path / "in", tmp_path / "in/out", overwrite=True)
        assert str(summary) == "1 cleaned"


def test_a_link_among_the_outputs_leads_to_no_input_and_no_other_output(tmp_path):
    for name in ("in/a/1.wav", "in/b/1.wav", "in/c/new/1.wav", "in/d.wav"):
        recording(tmp_path / name, 0.1)
    (tmp_path / "out/a").mkdir(parents=True)
    for name, leads_to in [("b", "out/a"), ("c", "in/a"), ("d.wav", "in/b/1.wav")]:
        link(tmp_path / "out" / name, tmp_path / leads_to)
    before = tree(tmp_path / "in")
    summary = unhiss.enhance_files(tmp_path / "in", tmp_path / "out", overwrite=True)
    assert str(summary) == "1 cleaned, 3 failed"
    assert tree(tmp_path / "in") == before


def test_two_links_to_one_recording_are_two_inputs(tmp_path):
    blob = recording(tmp_path / "blob.wav", 0.1)
    link(tmp_path / "a.wav", blob)
    link(tmp_path / "here", tmp_path)
    unhiss.enhance_files([blob, tmp_path / "a.wav", tmp_path / "here/a.wav"], tmp_path / "out")
    assert sorted(tree(tmp_path / "out")) == ["a.wav", "blob.wav"]


def test_a_folder_in_another_case_is_the_same_folder(caseless):
    corpus = caseless / "Corpus"
    for name in ("a.mp3", "a.wav", "2024/a.mp3", "2024/a.wav"):
        recording(corpus / name, 0.1)
    before = tree(corpus)
    options = {"format": "wav", "overwrite": True}
    for part in ("", "2024"):
        with pytest.raises(unhiss.InputError, match="never written to"):
            unhiss.enhance_files(corpus / part, caseless / "corpus" / part, **options)
    files = [corpus / "a.mp3", corpus / "A.WAV"]
    assert len(unhiss.enhance_files(files, caseless / "corpus", **options).failed) == 2
    assert tree(corpus) == before
    for _ in range(2):
        unhiss.enhance_files(corpus, caseless / "CORPUS" / "out", overwrite=True)
    assert sorted(tree(corpus / "out")) == sorted(before)


def test_a_file_in_another_case_is_the_same_file(caseless):
    before = recording(caseless / "a.wav", 0.1).read_bytes()
    with pytest.raises(unhiss.InputError, match="never overwritten"):
        unhiss.enhance_file(caseless / "a.wav", caseless / "A.wav", overwrite=True)
    with pytest.raises(unhiss.InputError, match="both the output and the residual"):
        unhiss.enhance_file(
            caseless / "a.wav", caseless / "b.wav", residual=caseless / "B.wav", overwrite=True
        )
    assert tree(caseless) == {"a.wav": before}


def test_files_that_differ_in_case_are_two_where_the_disk_says_so(tmp_path):
    for name in ("a", "A"):
        (tmp_path / name).touch()
    assert len({identity(tmp_path / "a"), identity(tmp_path / "A")}) == len(os.listdir(tmp_path))


def test_a_disk_that_numbers_every_file_zero_is_still_usable(tmp_path, monkeypatch):
    def unnumbered(path, **options):
        status = stat(path, **options)
        return os.stat_result((status[0], 0, *status[2:]))

    source, stat = recording(tmp_path / "a.wav", 0.1), os.stat
    (tmp_path / "b.wav").touch()
    monkeypatch.setattr(os, "stat", unnumbered)
    single.check_distinct(source, {}, [tmp_path / "b.wav"])
    with pytest.raises(unhiss.InputError, match="never overwritten"):
        single.check_distinct(source, {}, [tmp_path / "." / "a.wav"])
