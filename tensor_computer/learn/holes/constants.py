"""A sketch whose holes are all operands: Z3 solves for them as constants, adding each case that a solution fails."""

from collections.abc import Iterator

from tensor_computer.learn.state import StageMethod
from tensor_computer.statements.vocabulary import FIRST_OPERAND

# Narrow constants first: they are the likelier, and far quicker to rule out.
RANGES = ((-1, 2**8 - 1), (0, 2**16 - 1), (-(2**16), 2**16 - 1), (-(2**31), 2**31 - 1))
SOLVER_STEPS = 60_000_000  # Z3's own, which end every run at the same point
SOLVER_WORK = 5_000_000  # an estimate, for one call
MOST_CASES = 48


class ConstantHoles(StageMethod):
    """If no constants fit, or Z3 gives up, the chains go on, which also try variables."""

    name = "constants"
    finder = "solver"

    def steps(self) -> Iterator[int]:
        """A step for each call of the solver."""
        state = self.state
        if not state.holes or any(field < FIRST_OPERAND for _, field in state.holes):
            return
        from tensor_computer.verify.solving import UndecidedError  # only sketches need Z3

        state.run.progress.show(f"{state.record.task}: solving for constants")
        with state.phase(self.name) as phase:
            try:
                for _ in self._guesses():
                    state.count(phase, 1)
                    yield SOLVER_WORK
            except UndecidedError:
                return

    def _guesses(self) -> Iterator[None]:
        from tensor_computer.learn.holes.unknowns import Unknowns
        from tensor_computer.verify.solving import Prover, all_of, value_in

        state, problem = self.state, self.state.problem
        assert state.start is not None
        prover = Prover(min(state.run.remaining / 2, 1e6), SOLVER_STEPS)
        unknowns, places, row = (
            Unknowns(len(state.holes), prover),
            tuple(zip(*state.holes, strict=True)),
            state.start.copy(),
        )
        row[places] = unknowns.markers
        if not unknowns.are_in(program := problem.routine(row).program):
            return
        conditions = [unknowns.passing(program, problem.known.cases[0])]
        for bounds in RANGES:
            while len(conditions) <= MOST_CASES and not state.run.stopping:
                if (model := prover.example(all_of((unknowns.within(*bounds), *conditions)))) is None:
                    break
                row = row.copy()
                row[places] = [value_in(model, word) for word in unknowns.words]
                routine = problem.routine(row)
                if (failure := next(problem.known.failures(routine.program), None)) is None:
                    problem.submit(routine)
                    yield
                    return
                conditions.append(unknowns.passing(program, failure))
                yield
