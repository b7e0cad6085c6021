"""Writing FLAC (RFC 9639) at any depth. libsndfile and FFmpeg encode only whole bytes a sample.

Each channel is coded alone, with the best of the fixed predictors and one Rice parameter a frame.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from unhiss.files.formats.pcm import to_integer
from unhiss.files.recording import Track, Write

_BLOCK = 2048  # samples a frame
_DEPTH_CODES = {12: 2, 20: 5, 32: 7}  # Any other depth is stated in STREAMINFO alone.
_RATES = (0, 88200, 176400, 192000, 8000, 16000, 22050, 24000, 32000, 44100, 48000, 96000)
_LONGEST_FRAME = 8 * 33 * _BLOCK  # in bits: eight channels stored verbatim, and the headers


@contextmanager
def write_flac(path: str, track: Track) -> Iterator[Write]:
    """Write the track at its own depth, with no metadata but STREAMINFO."""
    bits = track.bits or 16
    checksum = hashlib.md5(usedforsecurity=False)
    held, total = np.empty((0, track.channels), np.int32), 0

    def drain(least: int) -> None:
        nonlocal held, total
        while len(held) >= least:
            samples, held = held[:_BLOCK], held[_BLOCK:]
            file.write(_frame(samples, total // _BLOCK, track.rate, bits))
            octets = samples.astype("<i4").view(np.uint8).reshape(-1, 4)
            checksum.update(octets[:, : -(-bits // 8)].tobytes())
            total += len(samples)

    def write(index: int, block: np.ndarray) -> None:
        nonlocal held
        held = np.concatenate([held, to_integer(block, bits, 4) >> 32 - bits])
        drain(_BLOCK)

    with open(path, "wb") as file:
        file.write(b"fLaC\x80\0\0\x22" + bytes(34))
        yield write
        drain(1)
        facts = track.rate << 44 | track.channels - 1 << 41 | bits - 1 << 36 | total
        file.seek(8)
        file.write(2 * _BLOCK.to_bytes(2) + bytes(6) + facts.to_bytes(8) + checksum.digest())


def _frame(samples: np.ndarray, number: int, rate: int, bits: int) -> bytes:
    rate_code = _RATES.index(rate) if rate in _RATES else 0
    layout = samples.shape[1] - 1 << 4 | _DEPTH_CODES.get(bits, 0) << 1
    header = bytes([0xFF, 0xF8, 0x70 | rate_code, layout]) + _coded_number(number)
    header += (len(samples) - 1).to_bytes(2)
    subframes = [_subframe(channel, bits) for channel in samples.T.astype(np.int64)]
    frame = header + _crc(header, 8, 0x07) + np.packbits(np.concatenate(subframes)).tobytes()
    return frame + _crc(frame, 16, 0x8005)


def _coded_number(number: int) -> bytes:
    """The scheme of UTF-8, which Python's codec stops using at 21 bits."""
    if number < 0x80:
        return bytes([number])
    extra = (number.bit_length() - 2) // 5
    lead = 0xFF80 >> extra & 0xFF | number >> 6 * extra
    return bytes([lead, *(0x80 | number >> 6 * n & 0x3F for n in reversed(range(extra)))])


def _subframe(samples: np.ndarray, bits: int) -> np.ndarray:
    residuals = [np.diff(samples, order) for order in range(min(5, len(samples)))]
    order = int(np.argmin([np.abs(each).mean() for each in residuals]))
    folded = residuals[order] << 1 ^ residuals[order] >> 63
    rice = min(int(0.7 * folded.mean()).bit_length() - 1 if folded.mean() > 2 else 0, 30)
    ends = np.cumsum((folded >> rice) + 1 + rice)
    if ends[-1] >= bits * len(folded) or folded.max() >= 2**32 - 1:
        return np.concatenate([_bits(0b10, 8), _bits(samples, bits)])  # verbatim
    # Each code is a run of zeros, a one, and the lowest `rice` bits.
    codes = np.zeros(ends[-1], np.uint8)
    codes[(ends[:, None] - np.arange(rice + 1, 0, -1)).ravel()] = _bits(
        folded | 1 << rice, rice + 1
    )
    method = _bits(1 << 9 | rice, 11)  # 5-bit Rice parameters, in a single partition
    return np.concatenate([_bits(8 + order << 1, 8), _bits(samples[:order], bits), method, codes])


def _bits(values: ArrayLike, width: int) -> np.ndarray:
    """The lowest `width` bits of each value, most significant first."""
    octets = np.array(values, ndmin=1).astype(">u4").view(np.uint8)
    return np.unpackbits(octets).reshape(-1, 32)[:, 32 - width :].ravel()


def _crc(data: bytes, width: int, polynomial: int) -> bytes:
    """A CRC is linear: it is the exclusive or of the remainders of the bits that are set."""
    bits = np.unpackbits(np.frombuffer(data, np.uint8))[::-1]
    remainder = np.bitwise_xor.reduce(_remainders(width, polynomial)[: len(bits)] * bits)
    return int(remainder).to_bytes(width // 8)


@cache
def _remainders(width: int, polynomial: int) -> np.ndarray:
    """Of a lone bit, by its distance from the end. They repeat within 2^(width - 1) - 1 places."""
    cycle = [polynomial]
    while len(cycle) < 2 ** (width - 1) - 1:
        carry, rest = divmod(cycle[-1] << 1, 1 << width)
        cycle.append(rest ^ polynomial * carry)
    return np.resize(np.array(cycle, np.uint16), _LONGEST_FRAME)
