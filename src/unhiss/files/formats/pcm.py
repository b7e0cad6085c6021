"""Uncompressed samples of any width, to and from floats."""

from __future__ import annotations

import io
import re
from dataclasses import dataclass
from functools import cache

import numpy as np

from unhiss.errors import InputError


@dataclass(frozen=True)
class Pcm:
    """How one sample is stored. Its `bits` are the top ones of its `width` bytes."""

    codec: str  # "pcm", "float", "ulaw" or "alaw"
    width: int
    bits: int
    order: str = "<"
    unsigned: bool = False
    is_low: bool = False  # ALSA's S24_LE, whose 24 bits are instead the low ones of four bytes

    @classmethod
    def named(cls, name: str) -> Pcm:
        """From FFmpeg's name for a raw format."""
        if name in ("mulaw", "ulaw", "alaw"):
            return cls("alaw" if name == "alaw" else "ulaw", 1, 16)
        match = re.fullmatch(r"([su]8)|(s16|s24|s32|f32|f64)(le|be)?", name)
        if not match:
            raise InputError(
                f"unknown sample format {name!r}: choose from u8, s8, mulaw, alaw, "
                "or s16, s24, s32, f32 or f64 followed by le or be"
            )
        bits = int((match[1] or match[2])[1:])
        order = ">" if match[3] == "be" else "<"
        return cls("float" if name[0] == "f" else "pcm", bits // 8, bits, order, name == "u8")

    def unpack(self, data: bytes, channels: int) -> np.ndarray:
        """Whole frames of bytes as floats of shape (frames, channels)."""
        raw = np.frombuffer(data, np.uint8)
        samples: np.ndarray
        if self.codec == "float":
            samples = raw.view(f"{self.order}f{self.width}").astype(f"=f{self.width}")
        elif self.codec != "pcm":
            samples = _companding(self.codec)[0][raw]
        elif self.is_low:
            if np.any(raw[3::4] % 255):
                raise InputError(
                    "24 bits in four bytes are read from a pipe as S24_LE, and these are not: "
                    "pass the WAV as a file"
                )
            samples = to_float(raw.view("<i4") << 8, self.bits)
        else:
            size = _container(self.width)
            if self.unsigned:
                raw = raw ^ np.uint8(0x80)
            if size != self.width:
                wide = np.zeros((len(raw) // self.width, size), np.uint8)
                for byte, column in enumerate(self._columns()):
                    wide[:, column] = raw[byte :: self.width]
                raw = wide
            samples = to_float(raw.view(f"{self.order}i{size}"), self.bits)
        return samples.reshape(-1, channels)

    def pack(self, block: np.ndarray) -> bytes:
        """Floats as bytes. Integers are rounded, and saturate."""
        if self.codec == "float":
            return block.astype(f"{self.order}f{self.width}", copy=False).tobytes()
        if self.codec != "pcm":
            return _companding(self.codec)[1][to_integer(block, 16, 2).view(np.uint16)].tobytes()
        size = _container(self.width)
        whole = to_integer(block, self.bits, size).astype(f"{self.order}i{size}", copy=False)
        if self.unsigned:
            whole ^= np.int8(-128)
        if self.is_low:
            whole >>= 8
        if size == self.width:
            return whole.tobytes()
        wide = whole.ravel().view(np.uint8).reshape(-1, size)
        narrow = np.empty((len(wide), self.width), np.uint8)
        for byte, column in enumerate(self._columns()):
            narrow[:, byte] = wide[:, column]
        return narrow.tobytes()

    def _columns(self) -> range:
        """Where a sample's bytes lie in the next wider machine integer."""
        size = _container(self.width)
        return range(size - self.width, size) if self.order == "<" else range(self.width)


def to_float(integers: np.ndarray, bits: int) -> np.ndarray:
    """Full-scale integers, of which the top `bits` count, as floats from -1 to 1."""
    samples: np.ndarray = integers.astype(np.float32 if bits <= 24 else np.float64)
    samples *= 2.0 ** (1 - 8 * integers.itemsize)
    return samples


def to_integer(block: np.ndarray, bits: int, size: int) -> np.ndarray:
    """Floats rounded to `bits`, in the top of integers of `size` bytes."""
    full = 2.0 ** (bits - 1)
    scaled = np.multiply(block, full, dtype=block.dtype if bits <= 24 else np.float64)
    np.clip(scaled, -full, full - 1 if bits <= 53 else np.nextafter(full, 0), out=scaled)
    integers: np.ndarray = np.rint(scaled, out=scaled).astype(f"i{size}", order="C")
    if bits < 8 * size:
        integers <<= 8 * size - bits
    return integers


def _container(width: int) -> int:
    return 1 << (width - 1).bit_length()


@cache
def _companding(law: str) -> tuple[np.ndarray, np.ndarray]:
    """G.711 as two tables: libsndfile's value for each code, and the code nearest each int16."""
    import soundfile

    codes = io.BytesIO(bytes(range(256)))
    values, _ = soundfile.read(
        codes, dtype="float32", samplerate=8000, channels=1, format="RAW", subtype=law.upper()
    )
    order = np.argsort(values, kind="stable")
    edges = (values[order][1:] + values[order][:-1]) / 2
    every = np.arange(65536, dtype=np.uint16).view(np.int16) / 32768
    return values, order[np.searchsorted(edges, every, side="right")].astype(np.uint8)
