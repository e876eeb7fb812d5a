from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from train_harness.errors import UserError
from umrnn.prior.codebooks import DISCOUNT, CountingCodebook, RecurrentCodebook
from umrnn.prior.coding import compress, decompress
from umrnn.um import UniversalModel

FEW_BYTES = 17  # the header, and two of the coder's words
FIXTURE = Path(__file__).with_name("compressed_v1.bin")


@pytest.fixture(scope="module")
def codebooks(random_rnn):
    return CountingCodebook(), RecurrentCodebook(UniversalModel.from_rnn(random_rnn(9, dtype=torch.float32)))


def check(codebook, text):
    data, bits = compress(codebook, text)
    assert decompress(codebook, data).tobytes() == text
    assert abs(len(data) - bits / 8) <= 0.005 * bits / 8 + FEW_BYTES
    return data


def predictions(codebook, text):
    read, probabilities = codebook.reader(len(text)), np.empty(codebook.symbols)
    for token in text:
        read(token, probabilities)
        yield probabilities.copy()


@settings(max_examples=40)
@given(st.binary(max_size=300))
def test_any_bytes_come_back(codebooks, text):
    for codebook in codebooks:
        check(codebook, text)


@pytest.mark.parametrize("text", [bytes(20_000), np.random.default_rng(0).bytes(20_000)], ids=["zeros", "random"])
def test_long_texts_take_their_ideal_length(codebooks, text):
    for codebook in codebooks:
        check(codebook, text)


def test_the_sat_rnn_codes_its_own_text_and_what_it_finds_impossible(sat_model, enwik):
    codebook = RecurrentCodebook(UniversalModel.from_rnn(sat_model))
    assert compress(codebook, enwik).ideal_bits == pytest.approx(8 + 1023 * 0.0792, abs=0.5)
    check(codebook, np.random.default_rng(0).bytes(10_000))


def test_the_recurrent_codebook_is_the_rnn(random_rnn):
    model, text = random_rnn(), b"any text will do"
    found = list(predictions(RecurrentCodebook(UniversalModel.from_rnn(model)), text))
    np.testing.assert_allclose(found, model(model.tokens(text))[0].softmax(-1).detach(), rtol=1e-10)


def test_the_counting_codebook_holds_the_exact_counts_so_far():
    text = bytes(np.random.default_rng(0).integers(3, size=60).tolist())
    for end, found in enumerate(predictions(CountingCodebook(3, symbols=4), text), 1):
        expected = np.full(4, 1 / 4)
        for k in range(min(3, end) + 1):
            if after := Counter(text[t] for t in range(k, end) if text[t - k : t] == text[end - k : end]):
                own = np.array([max(0, after[symbol] - DISCOUNT) for symbol in range(4)])
                expected = (own + DISCOUNT * len(after) * expected) / after.total()
        np.testing.assert_allclose(found, expected)


def test_damage_and_the_wrong_model_are_noticed(codebooks):
    data = compress(codebooks[0], b"the same few words, and then the same few words").data
    flipped = data[:12] + bytes([data[12] ^ 1]) + data[13:]
    for wrong in (b"", data[:-1], data[:-8], flipped, data[:1] + b"\xff" * 40, data[:9] + b"\xff" * 32):
        with pytest.raises(UserError, match="damaged"):
            decompress(codebooks[0], wrong)
    with pytest.raises(UserError, match="another model"):
        decompress(codebooks[1], data)


def test_the_stored_format():
    assert decompress(CountingCodebook(4), FIXTURE.read_bytes()).tobytes() == b"abracadabra, abracadabra"
    with pytest.raises(UserError, match="version 2 is newer"):
        decompress(CountingCodebook(4), b"\x02" + FIXTURE.read_bytes()[1:])
