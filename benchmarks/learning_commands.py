"""Learning a program and running the soft machine, from the command line and from Python."""

from random import Random

from benchmarks.processes import Job, floor, print_costs, python

QUICK = True
TITLE = "The learner's commands"
FLOOR = floor("numba", "torch", "hydra")
SPECIFICATION = "def distance(a: int, b: int) -> int:\n    return (a ^ b) & 255\n"


def table(rows: int) -> str:
    """Two words, and three times the larger."""
    random = Random(0)
    pairs = ((random.randint(-9999, 9999), random.randint(-9999, 9999)) for _ in range(rows))
    return "a,b,result\n" + "".join(f"{a},{b},{3 * max(a, b)}\n" for a, b in pairs)


def episode(steps: str, settings: str) -> str:
    """The command that takes 32 soft machines through an episode and back, with 4 KB of stack each."""
    return python(
        "from tensor_computer.isa.files import load_program",
        "from tensor_computer.soft.code import Selectors, encode",
        "from tensor_computer.soft.machine import SoftMachine",
        f"program, machine = load_program('{{root}}/examples/fibonacci.asm'), SoftMachine({settings})",
        "first = machine.start(program, [[n] for n in range(32)])",
        f"machine(Selectors(encode(program.code))(0.1), first, {steps}).result.sum().backward()",
    )


JOBS = (
    Job("`tc-train +experiment=bubble_sort`", "tc-train +experiment=bubble_sort", *FLOOR),
    Job(
        "`tc-train task=examples`", "tc-train task=examples task.path={n}.csv", *FLOOR, 1000, "rows", {"{n}.csv": table}
    ),
    Job(
        "`tc-train task=function`",
        "tc-train task=function task.target=mine:distance",
        *FLOOR,
        files={"mine.py": lambda _: SPECIFICATION},
    ),
    Job(
        "`learn`",
        python(
            "from tensor_computer.learn.api import learn",
            "from tensor_computer.tasks.examples import ExamplesTask",
            "assert learn(ExamplesTask.from_file('{n}.csv')).solved",
        ),
        *FLOOR,
        1000,
        "rows",
    ),
    Job(
        "`SoftMachine`, forward and backward",
        episode("{n}", "compiled=True"),
        "Autograd, for 30 steps",
        episode("30", "compiled=False"),
        100,
        "steps",
    ),
)

if __name__ == "__main__":
    print_costs("Whole processes", JOBS)
