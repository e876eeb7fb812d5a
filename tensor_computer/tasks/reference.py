"""A task given by a program: learn a shorter one, and prove that it does the same.

ReferenceTask("slow.asm", preconditions=["0 <= k < 32"])
ReferenceTask("slow.c", "round_up", compiler=cc.api.compile_function)
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator

from tensor_computer.isa.calling import Signature, Value
from tensor_computer.isa.files import load_program
from tensor_computer.isa.program import Program
from tensor_computer.statements.naming import label
from tensor_computer.tasks.dataset import key_of
from tensor_computer.tasks.domains import Array, Bits, Word
from tensor_computer.tasks.known import KnownTask
from tensor_computer.tasks.task import Case
from tensor_computer.verify.preconditions import assumption
from tensor_computer.verify.replay import observe
from tensor_computer.verify.solving import Prover
from train_harness.errors import UserError

CASES, MOST_DRAWS = 2000, 8000
HELD_OUT_EVERY = 4
STEPS = 50_000  # a longer run of the reference gives no case


class ReferenceTask(KnownTask):
    """`source` is a program, or a file of one, or a C file whose `function` the `compiler` makes one of.

    The domain is the inputs that meet the `preconditions` and on which the reference does not fault.
    """

    def __init__(
        self,
        source: str | Path | Program,
        function: str | None = None,
        preconditions: Sequence[str] | str = (),
        *,
        compiler: Callable[[Path, str | None], Program] | None = None,
        seed: int = 0,
        steps: int | None = None,
    ) -> None:
        name = "reference" if isinstance(source, Program) else label(function or Path(str(source)).stem)
        self.reference = source if isinstance(source, Program) else _loaded(Path(str(source)), function, compiler)
        self.preconditions = [preconditions] if isinstance(preconditions, str) else [*map(str, preconditions)]
        signature = self.reference.signature
        if signature is None or not signature.arguments:
            raise UserError(f"{name} declares no arguments. In assembly, name them with .argument, .array and .result.")
        cases = list(islice(_cases(self.reference, signature, self.preconditions, np.random.default_rng(seed)), CASES))
        if not cases:
            raise UserError(
                f"None of {MOST_DRAWS:,} inputs met the preconditions and let {name} end, without a fault, in "
                f"{STEPS:,} steps."
            )
        held = cases[1::HELD_OUT_EVERY]
        del cases[1::HELD_OUT_EVERY]
        notes = [f"The reference has {len(self.reference.code):,} instructions."]
        super().__init__(name, signature, cases, held, notes, steps)

    def report(self) -> dict[str, Any]:
        """The reference's length and the preconditions too."""
        assert self.reference is not None
        own = {"reference_instructions": len(self.reference.code), "preconditions": self.preconditions}
        return {**super().report(), **own}


def _loaded(path: Path, function: str | None, compiler: Callable[[Path, str | None], Program] | None) -> Program:
    if path.suffix.lower() != ".c":
        if function is not None:
            raise UserError(f"{path}: task.function chooses a function of a C file, and this is not one.")
        return load_program(path)
    if compiler is None:
        raise UserError(f"{path}: a C file needs a compiler, such as cc.api.compile_function.")
    return compiler(path, function)


def _cases(reference: Program, signature: Signature, preconditions: Sequence[str], random: Generator) -> Iterator[Case]:
    """Distinct cases. Half of the inputs vary an earlier case's, which keeps them inside a narrow domain."""
    prover, seen, found = Prover(np.inf, None), set[Hashable](), list[list[Value]]()
    for _ in range(MOST_DRAWS):
        small, arguments = random.random() < 0.75, list[Value]()
        for _, is_array in signature.arguments:
            domain = Array() if is_array else Word() if random.random() < 0.75 else Bits()
            arguments.append(domain.draw(random, small, arguments))
        if found and random.random() < 0.5:
            at, earlier = int(random.integers(len(arguments))), found[random.integers(len(found))]
            new, old = arguments[at], earlier[at]
            nearby = isinstance(new, int) and isinstance(old, int) and random.random() < 0.5
            arguments = [*earlier[:at], old ^ (new & 0xFF) if nearby else new, *earlier[at + 1 :]]  # type: ignore[operator]
        if key_of(arguments) in seen or not assumption(preconditions, signature, arguments, prover):
            continue
        seen.add(key_of(arguments))
        behaviour = observe(reference, arguments, signature, STEPS)
        if behaviour is not None and not (behaviour.fault or behaviour.endless):
            found.append(arguments)
            yield Case(tuple(arguments), behaviour.result, tuple(behaviour.arrays))
