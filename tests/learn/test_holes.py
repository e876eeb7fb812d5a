"""Sketches whose holes are solved for, and libraries that trees use."""

from random import Random

import pytest

from tensor_computer.learn.api import learn
from tensor_computer.learn.learner import Learner
from tensor_computer.tasks.examples import ExamplesTask
from train_harness.errors import UserError

CRC = """
def crc(frame):
    c = 0xffff
    for b in frame:
        c ^= b
        for k in range(8):
            if c & 1:
                c = (c >>> 1) ^ ?
            else:
                c = c >>> 1
    return c
"""


def modbus(frame):
    crc = 0xFFFF
    for byte in frame:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0xA001 if crc & 1 else 0)
    return crc


def words(random):
    return random.randrange(-500, 5000), random.randrange(1, 900)


def frame(random):
    return (list(random.randbytes(6)),)


def learned_from(function, draw, count=80, **settings):
    random = Random(0)
    rows = [(*arguments, function(*arguments)) for arguments in (draw(random) for _ in range(count))]
    learned = learn(ExamplesTask.from_rows(rows), seconds=300, learner=Learner(gradients=None, **settings))
    assert all(learned(*arguments) == function(*arguments) for arguments in (draw(random) for _ in range(30)))
    return learned


@pytest.mark.parametrize(
    ("function", "draw", "sketch"),
    [
        (modbus, frame, CRC),
        (lambda a, b: (a + 70_001 ^ b) - 31_337, words, "def f(a, b):\n    return ((a + ?) ^ b) - ?\n"),
    ],
)
def test_constants_are_solved_for(function, draw, sketch):
    assert learned_from(function, draw, start=sketch).stages[-1].found_by == "solver"


@pytest.mark.parametrize(
    ("function", "sketch"),
    [
        (
            lambda a, b: (317 * a - 45 * b + 7001 ^ a + b) + a,
            "def f(a, b):\n    s = a + b\n    return (?int ^ s) + a\n",
        ),
        (
            lambda a, b: a * b if a - b > 1500 else b,
            "def f(a, b):\n    if ?bool:\n        return a * b\n    return b\n",
        ),
    ],
)
def test_a_typed_hole_is_a_smaller_task(function, sketch):
    learned = learned_from(function, words, count=150, start=sketch)
    assert "?" not in learned.routine.pseudocode
    assert learned.exceptions == ["sketch"]


def test_a_typed_hole_in_a_loop_is_left_to_the_chains():
    sketch = "def f(values):\n    for v in values:\n        total += ?int\n    return total\n"
    learned_from(lambda values: sum(v * v - 1 for v in values), frame, start=sketch)


def test_a_hole_of_an_unknown_type_is_refused():
    with pytest.raises(UserError, match=r"line 2: there is no hole \?text"):
        learned_from(max, words, start="def f(a, b):\n    return ?text\n")


def test_a_library_routine_is_applied_to_the_items_of_a_list(tmp_path):
    (tmp_path / "mine.py").write_text("def mix(x):\n    return (x * 40503 ^ x >> 3) + 12345\n")

    def largest(values, label):
        return max((v * 40503 ^ v >> 3) + 12345 for v in values)

    def labelled(random):
        return [random.randrange(999) for _ in range(random.randrange(1, 6))], "x" * random.randrange(1, 40)

    learned = learned_from(largest, labelled, library=[tmp_path / "mine.py"])
    assert learned.exceptions == ["library"]
