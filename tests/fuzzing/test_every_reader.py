"""Whatever a file holds, its reader gives a result or a `UserError` that names the cause."""

import os
import tracemalloc
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.fuzzing.readers import READERS
from train_harness.errors import UserError

PIECES = st.binary(max_size=4) | st.sampled_from([b"\n", b"-", b'"', b"[", b"(", b",", b"9" * 30, b"1e999", b"null"])


@st.composite
def damaged(draw, samples):
    contents = bytearray(draw(st.sampled_from(samples)))
    for _ in range(draw(st.integers(1, 3))):
        start, piece = draw(st.integers(0, len(contents))), draw(PIECES)
        contents[start : start + draw(st.sampled_from([0, len(piece), len(piece), 40]))] = piece
    return bytes(contents)


@pytest.mark.parametrize("name", READERS)
def test_a_damaged_file_is_read_or_refused(name, tmp_path):
    reader = READERS[name]
    path = tmp_path / reader.name
    for sample in reader.samples:
        path.write_bytes(sample)
        reader.read(path)

    @settings(max_examples=60)
    @given(damaged(reader.samples))
    def attempt(contents):
        path.write_bytes(contents)
        with suppress(UserError):
            reader.read(path)

    attempt()


@pytest.mark.parametrize("name", sorted(READERS.keys() - {"text"}))  # a text is mapped, and what uses it has the limit
def test_a_huge_file_is_refused_unread(name, tmp_path):
    reader = READERS[name]
    path = tmp_path / reader.name
    path.write_bytes(reader.samples[0])
    reader.read(path)
    os.truncate(path, 1 << 34)
    tracemalloc.start()
    try:
        with pytest.raises(UserError, match=r"limit|its size"):
            reader.read(path)
        assert tracemalloc.get_traced_memory()[1] < 1 << 22
    finally:
        tracemalloc.stop()
