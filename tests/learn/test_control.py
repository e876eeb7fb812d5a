"""What a user asks of the learner is obeyed: limits, a starting program, a sketch and a library."""

from random import Random

import pytest

from tensor_computer.discrete.machine import run
from tensor_computer.isa.opcodes import BINARY, JUMPS, Op
from tensor_computer.learn.api import learn
from tensor_computer.learn.learner import Learner
from tensor_computer.learn.limits import Limits
from tensor_computer.learn.mcmc.settings import Search
from tensor_computer.tasks import classical
from tensor_computer.tasks.examples import ExamplesTask
from train_harness.errors import UserError

pytestmark = pytest.mark.slow


def on_words(function):
    random = Random(0)
    pairs = [(random.randint(-999, 999), random.randint(-999, 999)) for _ in range(100)]
    return ExamplesTask.from_rows([(*pair, function(*pair)) for pair in pairs])


def on_bytes(function):
    random = Random(0)
    packets = [[*random.randbytes(random.randint(1, 6))] for _ in range(100)]
    return ExamplesTask.from_rows([(packet, function(packet)) for packet in packets])


def learned_with(task, seconds=300, **settings):
    return learn(task, seconds=seconds, learner=Learner(None, Search(chains=8), **settings))


def operations(learned):
    return {line.op for line in learned.program.code}


def test_only_the_allowed_operations_are_used():
    learned = learned_with(
        on_words(lambda a, b: 3 * a + b), limits=Limits(operations=["SUB"], without=["for", "while"])
    )
    assert learned.solved
    assert operations(learned) & {*BINARY} == {Op.SUB}


def test_branches_can_be_forbidden():
    learned = learned_with(on_words(lambda a, b: a * (a < b)), limits=Limits(without=["if", "for", "while"]))
    assert learned.solved
    assert not operations(learned) & {*JUMPS}


@pytest.mark.parametrize("limits", [Limits(instructions=3), Limits(statements=2)])
def test_a_program_too_long_for_the_limit_is_not_offered(limits):
    learned = learned_with(on_words(lambda a, b: (a * b ^ a) + b), seconds=3, limits=limits)
    assert not learned.solved
    assert len(learned.program.code) <= (limits.instructions or 99)
    assert learned.routine.statements <= limits.statements


def test_a_run_says_when_only_the_limit_is_in_the_way():
    task, start = on_words(lambda a, b: (a * b ^ a) + b), "x = a * b ^ a\nreturn x + b\n"
    learned = learned_with(task, seconds=2, limits=Limits(instructions=3), start=start)
    assert not learned.solved
    assert "A program of 4 instructions fits" in str(learned)


def test_registers_are_limited():
    learned = learned_with(on_words(lambda a, b: a * b + a), limits=Limits(registers=2))
    assert learned.solved
    assert {line.d for line in learned.program.code} <= {0, 1, 12, 14}  # the last two are scratch


def test_a_right_start_is_shortened():
    start = "def f(p, q):\n    x = p + q\n    y = x + q\n    return y - q - q - q\n"
    learned = learned_with(on_words(lambda a, b: a - b), start=start)
    assert (learned.solved, learned.exceptions, learned.as_json()["found_by"]) == (True, ["start"], "start")
    assert learned.routine.statements == 1


def test_optimizing_for_steps_keeps_an_early_exit_that_length_drops():
    random = Random(0)
    arrays = [[random.randrange(4) for _ in range(random.randint(1, 12))] for _ in range(100)]
    task = ExamplesTask.from_rows([(values, key := random.randrange(4), int(key in values)) for values in arrays])
    start = "def f(v, k):\n    for x in v:\n        if x == k:\n            return 1\n    return 0\n"
    short, fast = (learned_with(task, start=start, optimize=objective) for objective in ("length", "steps"))
    assert (short.solved, fast.solved) == (True, True)
    assert len(short.program.code) <= len(fast.program.code)
    steps = [sum(run(each.program, *case.arguments).steps for case in task.known) for each in (fast, short)]
    assert steps[0] < steps[1]


def rolling(packet):
    total = 7
    for byte in packet:
        total = (total * 33 ^ byte) % 251
    return total


def test_a_wrong_start_is_repaired():
    start = "def f(v):\n    t = 7\n    for x in v:\n        t = (t * 33 + x) % 251\n    return t\n"
    learned = learned_with(on_bytes(rolling), start=start)
    assert learned.solved
    assert learned(list(range(40))) == rolling(range(40))


def test_holes_are_filled_and_nothing_else_changes():
    sketch = "def f(v):\n    t = 7\n    for x in v:\n        t = (t * 33 ? x) % ?\n    return t\n"
    learned = learned_with(on_bytes(rolling), start=sketch)
    assert (learned.solved, learned.exceptions) == (True, ["sketch"])
    assert learned(list(range(40))) == rolling(range(40))
    assert "* 33" in learned.routine.pseudocode


def test_a_test_and_a_whole_statement_can_be_holes():
    sketch = "result = a\nif b ? a:\n    ?\nreturn result\n"
    learned = learned_with(on_words(lambda a, b: a * b if b < a else a), start=sketch)
    assert learned.solved
    assert (learned(5000, 3), learned(3, 5000)) == (15000, 3)


def test_library_routines_in_pseudocode_and_in_assembly(tmp_path):
    (tmp_path / "mix.py").write_text("def mix(x):\n    return (x * 40503 ^ x >> 3) + 12345\n")
    (tmp_path / "odd.asm").write_text('.argument "x"\n.result "y"\nMUL R4, R0, 7919\nXOR R0, R4, 0x5555\nHALT\n')
    task = on_words(lambda a, b: (a * 40503 ^ a >> 3) + 12345 + (b * 7919 ^ 0x5555))
    learned = learned_with(task, library=[tmp_path / "mix.py", tmp_path / "odd.asm"])
    assert (learned.solved, learned.exceptions) == (True, ["library"])
    assert "mix(a)" in learned.routine.pseudocode
    assert "odd(b)" in learned.routine.pseudocode


def test_a_start_may_repeat_a_library_routine_as_an_earlier_result_does(tmp_path):
    helper = "def step(x):\n    while x > 9:\n        x -= 7\n    return x * 40503\n"
    (tmp_path / "mine.py").write_text(helper)
    task = on_words(lambda a, b: (a if a <= 9 else (a - 3) % 7 + 3) * 40503 + b)
    learned = learned_with(
        task, start=f"def f(a, b):\n    return step(a) + b\n{helper}", library=[tmp_path / "mine.py"]
    )
    assert (learned.solved, learned.as_json()["found_by"]) == (True, "start")


def test_a_task_may_not_share_its_name_with_a_routine_that_it_calls():
    task = ExamplesTask.from_rows([(1, 2)], name="add")
    with pytest.raises(UserError, match="Two routines are named add"):
        learn(task, curriculum=[classical.add], learner=Learner(None))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Limits(without=["mov"]), "without MOV"),
        (lambda: Limits(operations=["ADD", "CMP"]), "CMP is not among"),
        (lambda: Search(lengths=[]), "lengths"),
        (lambda: Learner(None, optimize="size"), "length or steps"),
    ],
)
def test_a_setting_that_could_not_be_obeyed_is_refused(make, message):
    with pytest.raises(UserError, match=message):
        make()


@pytest.mark.parametrize(
    ("limits", "message"),
    [(Limits(without=["MUL"]), "line 2: this needs MUL"), (Limits(statements=1), "has 2 statements")],
)
def test_a_start_must_keep_to_the_limits(limits, message):
    with pytest.raises(UserError, match=message):
        learned_with(on_words(lambda a, b: a * b + a), start="x = a + b\nreturn x * a\n", limits=limits)
