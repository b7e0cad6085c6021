"""Folders: what is cleaned, where it goes, and what a rerun does."""

import os
import sys
from pathlib import Path

import pytest
import soundfile

import unhiss
from tests.batch.folders import AUDIO, link, make_corpus, tree
from tests.files.media import recording
from unhiss.batch import many as batch
from unhiss.batch import single
from unhiss.batch.plan import Plan
from unhiss.files import find_audio


@pytest.fixture
def corpus(tmp_path):
    return make_corpus(tmp_path / "corpus")


def test_find_audio_is_sorted_and_goes_by_content(corpus):
    link(corpus / "b" / "loop", corpus)
    assert [path.relative_to(corpus).as_posix() for path in find_audio(corpus)] == AUDIO


def test_the_tree_is_mirrored_and_a_rerun_skips_finished_files(corpus, tmp_path):
    output = tmp_path / "out"
    assert str(unhiss.enhance_files(corpus, output)) == "4 cleaned, 4 skipped as not audio"
    first = tree(output)
    assert sorted(first) == AUDIO
    unhiss.enhance_file(corpus / "a.wav", tmp_path / "single.wav")
    assert first["a.wav"] == (tmp_path / "single.wav").read_bytes()
    (output / "a.wav").unlink()
    (output / "b" / "c.FLAC").write_text("mine")
    assert unhiss.enhance_files(corpus, output).counts == {
        "cleaned": 1,
        "exists": 3,
        "not audio": 4,
    }
    assert tree(output) == {**first, "b/c.FLAC": b"mine"}
    unhiss.enhance_files(corpus, output, overwrite=True)
    assert tree(output) == first


def age(path):
    """Make it seem that `path` was written long ago."""
    os.utime(path, (1e9, 1e9))


@pytest.mark.parametrize("how", ["rewritten", "replaced by an older file"])
def test_a_rerun_names_a_source_that_has_changed(corpus, tmp_path, how):
    output = tmp_path / "out"
    unhiss.enhance_files(corpus, output)
    first = tree(output)
    age(output / "a.wav")
    recording(corpus / "a.wav", 0.3, seed=9)
    if how != "rewritten":
        os.utime(corpus / "a.wav", (9e8, 9e8))
    (failure,) = unhiss.enhance_files(corpus, output).failed
    assert failure.error.startswith(f"{corpus / 'a.wav'}: it changed after its output was written")
    assert tree(output) == first
    (output / "a.wav").unlink()
    assert unhiss.enhance_files(corpus, output).counts["cleaned"] == 1


@pytest.mark.parametrize("format", [None, "mp3", "m4a", "mkv"])
def test_a_source_that_was_only_touched_is_still_done(corpus, tmp_path, format):
    output = tmp_path / "out"
    unhiss.enhance_files(corpus, output, format=format)
    paths = [output / name for name in tree(output)]
    for path in paths:
        age(path)
    assert unhiss.enhance_files(corpus, output, format=format).counts["exists"] == 4
    assert all(path.stat().st_mtime > 1e9 for path in paths)


def test_a_source_that_grows_while_it_is_cleaned_fails(tmp_path, monkeypatch):
    source, stream = recording(tmp_path / "in" / "a.wav"), single.stream_for_track

    def growing(*arguments):
        with open(source, "ab") as file:
            file.write(bytes(100))
        return stream(*arguments)

    monkeypatch.setattr(single, "stream_for_track", growing)
    (failure,) = unhiss.enhance_files(tmp_path / "in", tmp_path / "out").failed
    assert "changed while it was being read" in failure.error
    assert tree(tmp_path / "out") == {}


def test_only_the_extension_of_a_recording_is_replaced(tmp_path):
    for name in ["2024.01.05 talk", "2024.01.06 talk.WAV", "take.001", "take.002", "v1.0/plain"]:
        recording(tmp_path / "in" / name, 0.1, format="WAV")
    unhiss.enhance_files(tmp_path / "in", tmp_path / "out", format="flac")
    stems = ["2024.01.05 talk", "2024.01.06 talk", "take.001", "take.002", "v1.0/plain"]
    assert sorted(tree(tmp_path / "out")) == [f"{stem}.flac" for stem in stems]


def test_an_unforeseen_error_is_one_line_for_one_file(corpus, tmp_path, monkeypatch):
    one = batch._Cleaning._clean

    def faulty(self, source, target):
        if source.endswith("a.wav"):
            raise RuntimeError("from a\nlibrary")
        return one(self, source, target)

    monkeypatch.setattr(batch._Cleaning, "_clean", faulty)
    summary = unhiss.enhance_files(corpus, tmp_path / "out")
    assert [each.error for each in summary.failed] == [
        f"{corpus / 'a.wav'}: RuntimeError: from a library"
    ]
    assert summary.counts["cleaned"] == 3


def test_a_bad_file_does_not_stop_the_rest(corpus, tmp_path):
    (corpus / "0.wav").write_text("no sound")
    link(corpus / "1.wav", "nowhere")
    seen = []
    summary = unhiss.enhance_files(corpus, tmp_path / "out", on_result=seen.append)
    errors = sorted(result.error for result in summary.failed)
    assert errors[0] == f"{corpus / '0.wav'}: this is not a recording in a format that unhiss reads"
    assert "No such file" in errors[1]
    assert sorted(tree(tmp_path / "out")) == AUDIO
    assert len(seen) == 10


def test_an_output_inside_the_input_is_not_read_back(corpus):
    for _ in range(2):
        unhiss.enhance_files(corpus, corpus / "b" / "out", overwrite=True)
    assert sorted(tree(corpus / "b" / "out")) == AUDIO


def test_a_batch_never_writes_among_its_inputs(corpus, tmp_path):
    recording(corpus / "corpus" / "a.wav", seed=9)
    before = tree(corpus)
    with pytest.raises(unhiss.InputError, match="never written to"):
        unhiss.enhance_files(corpus, corpus, overwrite=True)
    (failure,) = unhiss.enhance_files(corpus, tmp_path, overwrite=True).failed
    assert "among the inputs" in failure.error
    assert tree(corpus) == before


def test_two_inputs_never_share_an_output(tmp_path):
    sources = [recording(tmp_path / name, 0.1) for name in ("x/a.wav", "y/a.wav", "y/a.flac")]
    unhiss.enhance_files([*sources, sources[0]], tmp_path / "apart")
    assert sorted(tree(tmp_path / "apart")) == ["x/a.wav", "y/a.flac", "y/a.wav"]
    (failure,) = unhiss.enhance_files(tmp_path / "y", tmp_path / "one", format="aiff").failed
    assert failure.error.endswith(f"is already the output of {sources[2]}")
    assert soundfile.info(tmp_path / "one" / "a.aiff").format == "AIFF"


@pytest.mark.skipif(sys.platform != "win32", reason="needs drives")
def test_folders_of_one_name_on_two_drives_go_under_their_drives(tmp_path):
    source = recording(tmp_path / "in" / "a.wav", 0.1).parent
    others = [r"Q:\day\in", r"\\?\R:\in"]
    roots = Plan([str(source), *others], str(tmp_path / "out"), "", False)._roots()
    assert roots == [str(source).replace(":", ""), r"Q\day\in", r"R\in"]
    unhiss.enhance_files([source, *others], tmp_path / "out")
    assert list(tree(tmp_path / "out")) == [Path(roots[0], "a.wav").as_posix()]


def test_names_that_differ_in_case_collide_where_the_disk_ignores_case(tmp_path, monkeypatch):
    monkeypatch.setattr(Plan, "_ignores_case", True)
    sources = [recording(tmp_path / name, 0.1) for name in ("x/a.wav", "y/A.wav")]
    assert len(unhiss.enhance_files(sources, tmp_path / "out", overwrite=True).failed) == 1


def test_work_starts_before_the_folder_has_been_read(tmp_path, monkeypatch):
    for number in range(50):
        recording(tmp_path / "in" / f"{number:02}" / "a.wav", 0.01)
    listed, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: listed.append(path) or scandir(path))

    def interrupt(result):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        unhiss.enhance_files(tmp_path / "in", tmp_path / "out", jobs=1, on_result=interrupt)
    assert len(listed) < 10


@pytest.mark.parametrize(
    ("options", "reason"),
    [({"jobs": 0}, "jobs"), ({"format": "doc"}, "cannot write"), ({"strength": 3}, "unknown")],
)
def test_bad_options_fail_before_any_work(corpus, tmp_path, options, reason):
    with pytest.raises(unhiss.InputError, match=reason):
        unhiss.enhance_files(corpus, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()
