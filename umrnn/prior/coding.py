"""The entropy-coding identity, by doing it: a Universal Model is the codebook of a range coder.

A compressed text is a header (version, length, and the text's CRC-32) and then the coder's 32-bit words.
"""

import math
import struct
import zlib
from collections.abc import Callable
from typing import Any, NamedTuple

import constriction
import numpy as np
from numpy.typing import NDArray

from train_harness.errors import UserError
from train_harness.kernel import kernel
from umrnn.prior.codebooks import Codebook

VERSION = 1
HEADER = struct.Struct("<BII")
MAX_SYMBOLS = 2**26
WORD = np.dtype("<u4")
FLOOR = 2**-20  # the coder's probabilities have 24 bits, so it could not honour much smaller ones


class Compressed(NamedTuple):
    """A compressed text, and the sum of -log2 p over the probabilities that the coder was given."""

    data: bytes
    ideal_bits: float


def compress(codebook: Codebook, text: bytes | NDArray[Any]) -> Compressed:
    """Bytes, or tokens, in about as many bits as the codebook is surprised by."""
    tokens = np.frombuffer(text, np.uint8) if isinstance(text, bytes) else text
    if len(tokens) > MAX_SYMBOLS or tokens.min(initial=0) < 0 or int(tokens.max(initial=0)) >= codebook.symbols:
        raise UserError(f"The coder takes up to {MAX_SYMBOLS:,} tokens, from 0 to {codebook.symbols - 1}.")
    encoder = constriction.stream.queue.RangeEncoder()

    def encode(position: int, model: Any) -> int:
        encoder.encode(token := tokens.item(position), model)
        return token

    _, bits = _follow(codebook, len(tokens), encode)
    words = encoder.get_compressed().astype(WORD)
    return Compressed(HEADER.pack(VERSION, len(tokens), _checksum(tokens)) + words.tobytes(), bits)


def decompress(codebook: Codebook, data: bytes) -> NDArray[Any]:
    """The tokens that were compressed with this codebook. For 256 symbols, `.tobytes()` gives the text."""
    damaged = UserError("The compressed text is damaged, or was made with another model.")
    if data and data[0] > VERSION:
        raise UserError(f"Compressed text of version {data[0]} is newer than {VERSION}. Upgrade tensor-computer.")
    if len(data) < HEADER.size or (len(data) - HEADER.size) % WORD.itemsize:
        raise damaged
    _, length, checksum = HEADER.unpack_from(data)
    if length > MAX_SYMBOLS:
        raise damaged
    decoder = constriction.stream.queue.RangeDecoder(np.frombuffer(data[HEADER.size :], WORD).astype(np.uint32))
    try:
        tokens, _ = _follow(codebook, length, lambda _, model: decoder.decode(model))
    except AssertionError:  # how the coder reports words that no text gives
        raise damaged from None
    if _checksum(tokens) != checksum:
        raise damaged
    return tokens


def _follow(codebook: Codebook, length: int, code: Callable[[int, Any], int]) -> tuple[NDArray[Any], float]:
    """The tokens that `code` returns, given each position and its distribution, and their ideal length in bits."""
    read, tokens, bits = codebook.reader(length), np.empty(length, np.min_scalar_type(codebook.symbols - 1)), 0.0
    probabilities, categorical = np.full(codebook.symbols, 1 / codebook.symbols), constriction.stream.model.Categorical
    for position in range(length):
        token = tokens[position] = code(position, categorical(probabilities, lazy=True, perfect=False))
        bits -= math.log2(probabilities.item(token))
        read(token, probabilities)
        _raise_floor(probabilities)
    return tokens, bits


@kernel
def _raise_floor(probabilities: NDArray[np.float64]) -> None:
    scale = 1 / (1 + FLOOR * len(probabilities))
    for symbol in range(len(probabilities)):
        probabilities[symbol] = (probabilities[symbol] + FLOOR) * scale


def _checksum(tokens: NDArray[Any]) -> int:
    return zlib.crc32(tokens.astype(WORD).tobytes())
