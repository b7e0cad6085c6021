"""Whatever the bytes, our parsers give a result or an InputError."""

import io
import struct
from collections import UserDict
from fractions import Fraction
from functools import reduce

import pytest
import soundfile
from hypothesis import example, given
from hypothesis import strategies as st

from tests.files.media import chunk, pcm16, rumble, wav
from tests.files.mutation import mutated, seeded, survives
from unhiss.files.formats import flac, integrity
from unhiss.files.formats.boxes import box, children
from unhiss.files.kinds import KINDS
from unhiss.files.reading import open_recording
from unhiss.files.tags import comments, id3, mp4, positions
from unhiss.files.writing import open_output

WRITTEN = [name for name, kind in KINDS.items() if kind.codec and not kind.is_raw]
VARIANTS = {
    "adpcm": ("WAV", "IMA_ADPCM", 1),
    "extensible": ("WAVEX", "PCM_24", 3),
    "rf64": ("RF64", "FLOAT", 1),
    "aifc": ("AIFF", "ULAW", 2),
}
IXML = b"<TIMESTAMP_SAMPLES_SINCE_MIDNIGHT_HI>1</A><TIMESTAMP_SAMPLES_SINCE_MIDNIGHT_LO>2</A>"
WAV = wav(
    pcm16(200),
    rate=48000,
    before=chunk(b"bext", bytes(346)) + chunk(b"LIST", b"INFO" + chunk(b"INAM", b"Title\0")),
    after=chunk(b"iXML", IXML + b"<FILE_SAMPLE_RATE>48000</A>")
    + chunk(b"cue ", struct.pack("<III4sIII", 1, 1, 50, b"data", 0, 0, 50))
    + chunk(b"LIST", b"adtl" + chunk(b"ltxt", struct.pack("<II4s8x", 1, 20, b"rgn ")))
    + chunk(b"smpl", struct.pack("<8xI16xII8xII8x", 20833, 1, 0, 10, 90)),
)
COMMENTS = comments.pack(b"vendor", [b"TITLE=One", b"LOOPSTART=480", comments.SPEAKERS + b"0x7"])
CUE_SHEET = bytes(395) + b"\1" + bytes(35) + b"\1" + bytes(12)
ID3 = b"ID3\3\0\0\0\0\0\x20" + (b"TIT2\0\0\0\2\0\0\0A" + b"GEOB\0\0\0\2\0\0\0\0").ljust(32, b"\0")
APE = b"APETAGEX" + struct.pack("<IIII8x", 2000, 32, 0, 1 << 31)
LAST_TAGS = 2 * APE + b"LYRICSBEGIN000011LYRICS200" + b"TAG".ljust(128)


def copy(source, target, kind=None, rate=None):
    """What `enhance_file` does to a file, without the denoiser."""
    with (
        open_recording(source) as recording,
        open_output(target, kind, recording, [], True, 0o666, rate) as (write, _),
    ):
        for block in recording.blocks():
            write(0, block)


def with_time_code(data, offsets=b"stco\0\0\0\0\0\0\0\1\0\0\0\x08", more=b""):
    """An MP4 whose index is last, with a camera's time code track added."""
    table = box(b"stsz", struct.pack(">III", 0, 4, 1)) + box(offsets[:4], offsets[4:])
    media = box(b"hdlr", bytes(8) + b"tmcd" + bytes(13)) + box(b"minf", box(b"stbl", table))
    track = box(b"trak", box(b"tkhd", bytes(84)) + box(b"mdia", media) + more)
    return b"".join(box(name, body + track * (name == b"moov")) for name, body in children(data))


class Files(UserDict):
    """Keeps the files' bytes out of a failure's report."""

    __repr__ = object.__repr__


@pytest.fixture(scope="module")
def valid(tmp_path_factory):
    """The bytes of a short, tagged file of each kind."""
    folder, files = tmp_path_factory.mktemp("valid"), Files()
    for name in WRITTEN:
        # FFmpeg recognises some kinds only by several packets in a row.
        source = wav(pcm16(9600), rate=48000) if KINDS[name].probed else WAV
        copy(io.BytesIO(source), folder / name, KINDS[name])
        copy(folder / name, folder / "again")  # to import all that a measured run needs
        files[name] = (folder / name).read_bytes()
    copy(folder / "wav", folder / "again", rate=16000)
    for name, (format, subtype, channels) in VARIANTS.items():
        soundfile.write(folder / name, rumble(200, channels), 8000, subtype, format=format)
        files[name] = (folder / name).read_bytes()
    marks = chunk(b"MARK", struct.pack(">HHI", 1, 1, 50) + b"\1A", ">")
    blocks = [(flac.COMMENTS, COMMENTS), (flac.CUESHEET, CUE_SHEET)]
    stored = b"".join(bytes([kind]) + len(body).to_bytes(3) + body for kind, body in blocks)
    return files | {
        "aiff": chunk(b"FORM", files["aiff"][8:] + marks, ">"),
        "flac": ID3 + files["flac"][:42] + stored + files["flac"][42:],
        "mp3": files["mp3"] + LAST_TAGS,
        "mov": with_time_code(files["mov"]),
    }


def damaged(data, valid, path):
    path.write_bytes(data.draw(mutated(valid)))
    return str(path)


@pytest.mark.parametrize("name", WRITTEN)
@seeded(8)
@given(data=st.data())
def test_a_damaged_file_is_copied_or_refused(tmp_path, valid, name, data):
    path = damaged(data, valid[name], tmp_path / "in")
    kind = data.draw(st.sampled_from([None, None, KINDS["flac"]]))
    with survives():
        copy(path, tmp_path / "out", kind)


@seeded(60)
@given(
    data=st.data(),
    name=st.sampled_from(["wav", "aiff", *VARIANTS]),
    rate=st.sampled_from([None, 16000]),
)
def test_chunks(tmp_path, valid, data, name, rate):
    path = damaged(data, WAV if name == "wav" else valid[name], tmp_path / "in")
    with survives():
        copy(path, tmp_path / "out", rate=rate)


@seeded(60)
@given(mutated(WAV))
def test_chunks_in_a_pipe(data):
    with survives():
        copy(io.BufferedReader(io.BytesIO(data)), io.BytesIO())


@seeded(150)
@given(data=st.data(), name=st.sampled_from(WRITTEN))
def test_the_checks_for_a_cut(tmp_path, valid, data, name):
    path = damaged(data, valid[name], tmp_path / "in")
    with survives():
        assert integrity.is_cut_off(path, KINDS[name]) in (True, False)


@seeded(60)
@given(data=st.data())
def test_mp4_boxes(tmp_path, valid, data):
    path = damaged(data, valid["mov"], tmp_path / "in")
    with survives():
        mp4.KeptBoxes(path, same_delay=False)


ENDLESS = struct.pack(">I4sQ", 1, b"uuid", 2**64 - 1)
NESTED = reduce(lambda inner, _: box(b"minf", inner), range(600), b"")
ODD_BOXES = {
    "4 GB at the end": lambda data: data + b"\xff\xff\xff\xf0uuid" + bytes(16),
    "endless at the end": lambda data: data + ENDLESS,
    "endless in the index": lambda data: with_time_code(data, more=ENDLESS),
    "far time code": lambda data: with_time_code(data, b"co64" + struct.pack(">IIq", 0, 1, -1)),
    "deep time code": lambda data: with_time_code(data, more=NESTED),
}


@pytest.mark.parametrize("case", ODD_BOXES)
def test_boxes_that_claim_too_much(tmp_path, valid, case):
    (tmp_path / "in").write_bytes(ODD_BOXES[case](valid["mp4"]))
    with survives():
        copy(tmp_path / "in", tmp_path / "out")
    with survives():
        mp4.KeptBoxes(str(tmp_path / "in"), same_delay=False)


def test_a_flac_block_that_claims_too_much(tmp_path):
    (tmp_path / "in").write_bytes(b"fLaC\0\xff\xff\xff")
    with survives():
        flac.checksum_of_all(str(tmp_path / "in"))


@seeded(60)
@example(b"ID3\3\0\0" + b"\x7f" * 4)
@given(mutated(ID3 + b"\xff\xfb\x90\0" + LAST_TAGS))
def test_outer_tags(tmp_path, data):
    (tmp_path / "in").write_bytes(data)
    with survives():
        leading, trailing = id3.outer_tags(str(tmp_path / "in"))
        assert data.startswith(leading) and data.endswith(trailing)
        assert len(leading + trailing) <= len(data)
        id3.binary_frames(str(tmp_path / "in"))
        assert id3.end_of_tags(data) >= 0 <= id3.end_of_tags(data[len(ID3) + 4 :])


@seeded(40)
@given(data=st.data())
def test_flac_blocks(tmp_path, valid, data):
    path = damaged(data, valid["flac"], tmp_path / "in")
    with survives():
        flac.checksum_of_all(path)
        comments.of_flac(path, pictures=True)


@seeded(40)
@given(mutated(COMMENTS), mutated(CUE_SHEET), st.sampled_from([Fraction(1, 3), Fraction(24)]))
def test_comments_and_cue_sheets(text, sheet, ratio):
    with survives():
        assert len(positions.rescaled_cue_sheet(sheet, ratio)) == len(sheet)
        positions.rescaled_comments(comments.unpack(text)[1], ratio)
