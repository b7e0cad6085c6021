"""The corpus command, on a small repository of synthetic recordings."""

import itertools
import shutil
import subprocess

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

pytest.importorskip("soxr")

from training import validation
from training.corpus import Corpus, pack
from training.corpus.__main__ import main
from training.corpus.manifest import read_manifest
from training.corpus.packs import Clip, read_pack, write_pack

RATE = 48000
CREDIT = 'repository = "someone/sounds"\nmaker = "This test"\nlicence = "CC0"'
MANIFEST = f"""
[voices]
kind = "speech"
{CREDIT}
paths = ["speech/*"]
exclude = ["*/unwanted.wav"]
group = 'speech/(\\w+)/'
validation = ["cleo"]

[noises]
kind = "noise"
{CREDIT}
paths = ["noise/*"]
clip_licences = "LICENSE"
group = '(\\w+)\\.wav'
validation = ["fan"]

[rooms]
kind = "rooms"
{CREDIT}
paths = ["rooms/*"]
"""


def voice(top_hz=20000, floor_db=50, seed=0):
    """Two phrases of three syllables, with a second of floor before, between and after them."""
    time = np.arange(5 * RATE) / RATE
    buzz = sum(np.sin(2 * np.pi * hz * time) * 200 / hz for hz in range(200, top_hz, 200))
    syllables = np.maximum(0, np.sin(2 * np.pi * 3 * time)) ** 0.5 * (time.astype(int) % 2)
    floor = np.random.default_rng(seed).standard_normal(len(time)) * 10 ** (-floor_db / 20)
    return 0.2 * (buzz * syllables + floor)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    folder = tmp_path_factory.mktemp("repositories") / "someone+sounds"
    hiss = 0.1 * np.random.default_rng(1).standard_normal(RATE)
    tail = hiss * np.exp(-np.arange(RATE) / 2000)
    recordings = {
        "speech/anna/full.wav": voice(),
        "speech/anna/absent.wav": voice(seed=1),
        "speech/anna/unwanted.wav": voice(seed=2),
        "speech/ben/wide.wav": voice(top_hz=7800),
        "speech/ben/telephone.wav": voice(top_hz=3400, floor_db=70),
        "speech/ben/noisy.wav": voice(floor_db=15),
        "speech/ben/clipped.wav": np.clip(10 * voice(), -1, 1),
        "speech/cleo/full.wav": voice(seed=3),
        "noise/rain.wav": hiss,
        "noise/fan.wav": hiss[::-1],
        "noise/restricted.wav": -hiss,
        "rooms/near.wav": np.concatenate([np.zeros(500), [0.9], tail / 4]),
        "rooms/diffuse.wav": hiss,
    }
    for name, audio in recordings.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(folder / name, audio, RATE)
    (folder / "speech/ben/damaged.wav").write_bytes(b"not audio")
    (folder / "LICENSE").write_text(
        "- [rain.ogg]: [CC0]\n- [fan.ogg]: [CC-BY]\n- [restricted.ogg]: [CC-BY-NC]\n"
    )

    def git(*arguments):
        author = "-c user.name=test -c user.email=test@example.com -c commit.gpgsign=false"
        command = ["git", "-C", folder, *author.split(), *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()

    git("init")
    git("add", ".")
    git("commit", "-m", "Add sounds")
    blob = git("rev-parse", "HEAD:speech/anna/absent.wav")
    (absent := folder / ".git" / "objects" / blob[:2] / blob[2:]).chmod(0o600)
    absent.unlink()
    return folder


def build(output, repositories, manifest=MANIFEST, made_minutes=0):
    path = output.with_suffix(".toml")
    path.write_text(manifest)
    options = ["--repositories", repositories, "--manifest", path, "--made-minutes", made_minutes]
    return CliRunner().invoke(main, list(map(str, ["-o", output, *options])))


@pytest.fixture(scope="module")
def corpus(repository, tmp_path_factory):
    output = tmp_path_factory.mktemp("built") / "corpus"
    result = build(output, repository.parent)
    assert result.exit_code == 0, result.output
    return output


def test_only_fit_clips_are_packed_each_in_its_split(corpus):
    names = {
        index.relative_to(corpus).with_suffix("").as_posix(): {c.name for c in read_pack(index)}
        for index in corpus.glob("*/*.json")
    }
    assert names == {
        "train/speech-16000": {"speech/anna/full.wav", "speech/ben/wide.wav"},
        "train/speech-48000": {"speech/anna/full.wav"},
        **{f"train/noise-{rate}": {"noise/rain.wav"} for rate in (16000, 48000)},
        **{f"train/rooms-{rate}": {"rooms/near.wav"} for rate in (16000, 48000)},
        **{f"validation/speech-{rate}": {"speech/cleo/full.wav"} for rate in (16000, 48000)},
        **{f"validation/noise-{rate}": {"noise/fan.wav"} for rate in (16000, 48000)},
    }


def test_a_target_has_its_syllables_silent_pauses_and_short_ends(corpus):
    [(_, clip)] = Corpus(corpus / "train" / "speech-48000")
    assert 3 < len(clip) / RATE < 3.5
    assert not clip[: RATE // 10].any()
    assert not clip[-RATE // 10 :].any()
    assert not clip[int(1.4 * RATE) : int(1.9 * RATE)].any()

    def loud_frames(audio):
        power = np.square(audio[: len(audio) // 240 * 240]).reshape(-1, 240).sum(axis=1)
        return np.sum(power > power.max() / 100)

    assert loud_frames(clip) == pytest.approx(loud_frames(voice()), rel=0.05)


@pytest.mark.parametrize("rate", [16000, 48000])
def test_a_room_starts_a_millisecond_before_its_direct_path(corpus, rate):
    [(_, response)] = Corpus(corpus / "train" / f"rooms-{rate}")
    assert np.argmax(np.abs(response)) == rate // 1000


def test_the_same_seed_gives_the_same_bytes_and_a_rerun_needs_no_source(
    corpus, repository, tmp_path
):
    again = tmp_path / "again"
    assert build(again, repository.parent).exit_code == 0
    shutil.rmtree(again / "train")
    assert build(again, tmp_path).exit_code == 0
    for path in corpus.glob("train/*"):
        assert path.read_bytes() == (again / "train" / path.name).read_bytes()


def test_every_missing_repository_is_named(tmp_path):
    result = build(tmp_path / "corpus", tmp_path, MANIFEST.replace("someone", "another", 1))
    assert result.exit_code == 1
    assert "another/sounds" in result.output
    assert "someone/sounds" in result.output


@pytest.mark.filterwarnings("ignore:pkg_resources")
def test_voices_are_made_in_four_styles(repository, tmp_path):
    pytest.importorskip("pyworld")
    assert build(tmp_path / "corpus", repository.parent, made_minutes=0.1).exit_code == 0
    made = dict(Corpus(tmp_path / "corpus" / "train" / "made-16000"))
    assert set(made) == {"raised", "sung", "whispered", "laughing"}
    assert all(clip.std() > 0.01 for clip in made.values())


def test_groups_are_drawn_by_weight_and_the_root_of_their_duration(tmp_path):
    def clip(value, size, weight):
        return Clip(np.full(size, value, np.int16), str(value), "", weight)

    clips = [clip(1, 200, 1), clip(2, 100, 1), clip(3, 100, 3), clip(1, 200, 1)]
    write_pack(tmp_path / "noise-16000", 16000, clips)
    corpus, rng = Corpus(tmp_path / "noise-16000"), np.random.default_rng(0)
    drawn = [round(corpus.clip(rng, 50)[0] * 32768) for _ in range(3000)]
    assert np.bincount(drawn)[1:] / 3000 == pytest.approx([2 / 6, 1 / 6, 3 / 6], abs=0.03)
    stretches = np.array(list(itertools.islice(corpus.clips(rng, 50), 20)))
    assert stretches.shape == (20, 50)
    assert np.ptp(stretches) == 0


def test_a_folder_without_full_band_clips_has_one_pack(repository, tmp_path):
    pack(repository / "speech" / "ben", "speech", tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {"speech-16000.i16", "speech-16000.json"}


def test_a_folder_without_usable_speech_says_why(repository, tmp_path):
    with pytest.raises(SystemExit, match="3 noisy"):
        pack(repository / "noise", "speech", tmp_path)


@pytest.mark.parametrize(("own_folders", "rate"), [(False, 48000), (True, 8000)])
def test_mixtures_have_the_snr_in_their_names(corpus, repository, tmp_path, own_folders, rate):
    sources = [repository / "speech", repository / "noise"] if own_folders else [corpus / "train"]
    options = ["-o", tmp_path, "--count", 12, "--seconds", 1, "--rate", rate]
    assert CliRunner().invoke(validation.main, list(map(str, sources + options))).exit_code == 0
    for n, snr_db in enumerate(2 * validation.SNRS_DB):
        name = f"{n:04}{'-room' if n >= 6 and not own_folders else ''}_{snr_db}dB.flac"
        clean, noisy = (soundfile.read(tmp_path / part / name)[0] for part in ("clean", "noisy"))
        assert len(clean) == rate
        assert 20 * np.log10(clean.std() / (noisy - clean).std()) == pytest.approx(snr_db, abs=0.2)


def test_the_manifest_keeps_evaluation_material_out():
    sources = {source.name: source for source in read_manifest()}
    speakers = sources["librispeech-speakers"]
    assert speakers.holds("audio_data/librispeech_train-clean-100/103-1240-0000.flac")
    assert not speakers.holds("audio_data/librispeech_train-clean-100/251-136532-0000.flac")
    moodist = [source for source in sources.values() if source.repository == "remvze/moodist"]
    assert not any(source.holds("public/sounds/urban/traffic.mp3") for source in moodist)
