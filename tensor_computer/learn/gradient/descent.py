"""The gradient phases of a stage: rounds of random programs, each annealed on the soft machine and then hardened."""

import math
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import torch

from tensor_computer.learn.gradient.cases import SoftCases, distribution_cases, soft_cases
from tensor_computer.learn.gradient.losses import CrossEntropy, Loss
from tensor_computer.learn.gradient.plateau import Plateau
from tensor_computer.learn.gradient.record import Descent, Findings, Judge
from tensor_computer.learn.gradient.relaxations import Gumbel, Relaxation
from tensor_computer.learn.gradient.round import Round
from tensor_computer.learn.gradient.schedules import Annealing, Schedule
from tensor_computer.learn.gradient.selectors import RowSelectors, choices_for
from tensor_computer.learn.paper.evolution import Evolution
from tensor_computer.soft.bits import check_width
from tensor_computer.soft.distributions import DistributionMachine, has_table
from tensor_computer.soft.gates import Gates, Product
from tensor_computer.soft.rows import Choices, RowMachine
from tensor_computer.statements.vocabulary import KIND, Row, Vocabulary
from tensor_computer.tasks.task import Case
from train_harness import schedules
from train_harness.errors import UserError
from train_harness.graphs import KERNELS_INSTALLED
from train_harness.loop import COSINE_DECAY, training
from train_harness.optimizers import Adam, OptimizerFactory
from train_harness.run import Run

FAST_ADAM = partial(Adam, lr=1.0)
WORDS = ("bits", "distributions", "auto")
LEAST_STEPS = 10
EVALUATIONS = 10  # in each round, at most
SHORTEST_PERIOD = 4  # steps between two: one costs about as much
STEP_OVERHEAD, OPERATIONS_PER_WORK, AUTOGRAD_STEP = 100_000, 10, 50_000_000  # estimates, in `learn.method`'s units
GPU_MACHINES, GPU_WORK = 1024, 1e10  # in a step and in a round, from which a GPU is faster, and repays its start


@dataclass(frozen=True)
class Gradients:
    """The settings of the gradient phases. conf/gradients/default.yaml describes each."""

    relaxation: Relaxation = field(default_factory=Gumbel)
    gates: Gates = field(default_factory=Product)
    loss: Loss = field(default_factory=CrossEntropy)
    schedule: Schedule = field(default_factory=Annealing)
    optimizer: OptimizerFactory = FAST_ADAM
    lr_schedule: schedules.Schedule = COSINE_DECAY
    rounds: int = 1
    steps: int = 150
    work: float = 6e8
    restarts: int = 16
    batch: int = 8
    slots: int = 6
    temporaries: int = 2
    width: int = 8
    elements: int = 3
    spread: float = 1.0
    decay: float = 0.08
    fault_cost: float = 0.05
    compiled: bool = True
    words: str = "bits"
    distribution_slots: int = 4
    looping: float = 0.75
    evolution: Evolution | None = None  # the learner's `population`
    auxiliary: float = 0.0
    plateau: Plateau | None = None
    array_share: float = 0.15

    def __post_init__(self) -> None:
        check_width(self.width)
        for name in ("rounds", "steps", "restarts", "batch", "slots", "temporaries", "elements", "distribution_slots"):
            least, value = int(name != "rounds"), getattr(self, name)
            if not isinstance(value, int) or value < least:
                raise UserError(f"gradients.{name}={value}: give a whole number, at least {least}.")
        if self.words not in WORDS:
            raise UserError(f"gradients.words={self.words}: choose from {', '.join(WORDS)}.")
        ceilings = dict.fromkeys(("work", "spread", "fault_cost", "auxiliary"), math.inf)
        ceilings |= dict.fromkeys(("decay", "looping", "array_share"), 1)
        for name, most in ceilings.items():
            if not isinstance(value := getattr(self, name), int | float) or not 0 <= value <= most:
                raise UserError(f"gradients.{name}={value}: give a number from 0 to {most}.")

    def descend(
        self,
        run: Run,
        stage: str,
        vocabulary: Vocabulary,
        cases: Sequence[Case],
        *,
        mask: int | None = None,
        seed: int = 0,
        judge: Judge,
        start: Row | None = None,
    ) -> Generator[int, None, Descent]:
        """Train until the judge accepts a program, the rounds are over or the run stops. Yields each step's work."""
        record = Findings(judge)
        examples = soft_cases(cases, mask, width=self.width, elements=self.elements)
        if examples is None or not self.rounds or run.stopping:
            return record.descent()
        if start is not None and any(vocabulary.forms[kind].needs_room for kind in start[:, KIND]):
            return record.descent()
        choices = choices_for(vocabulary, temporaries=self.temporaries, loops=examples.longest > 0, start=start)
        examples, machine = self._machine(choices, examples, mask, start)
        looping = self.looping if machine.choices.typed else 0.0
        steps = self._affordable_steps(machine)
        period = max(min(steps, SHORTEST_PERIOD), -(-steps // EVALUATIONS))
        wide = KERNELS_INSTALLED and self.compiled and self.restarts * self.batch >= GPU_MACHINES
        device = run.device_for(gpu_pays=wide and steps * self._step_work(machine) >= GPU_WORK)
        machine.to(device)
        step_work = STEP_OVERHEAD + self._step_work(machine) // OPERATIONS_PER_WORK if self.compiled else AUTOGRAD_STEP
        generator = torch.Generator(device).manual_seed(seed)
        between, first = f"{stage}: between rounds of gradients", 0
        if saved := run.restore(between):
            first = saved["rounds"]
            record.load_state_dict(saved, generator)
        for number in range(first, self.rounds):
            selectors = RowSelectors(
                machine.choices, self.restarts, machine.slots, self.spread, generator, start, looping
            )
            yield from training(
                run,
                Round(self, run, stage, machine, examples, selectors, generator, steps, period, record),
                steps,
                optimizer=self.optimizer,
                schedule=self.lr_schedule,
                evaluate_every=period,
                name=f"{stage}: gradients, round {number + 1}" if self.rounds > 1 else f"{stage}: gradients",
                step_work=step_work,
            )
            if record.solved or run.stopping:
                break
            if number + 1 < self.rounds:
                run.save(between, {"rounds": number + 1, **record.state_dict(generator)})
        if not run.stopping:
            run.discard(between)
        return record.descent()

    def _machine(
        self, choices: Choices, examples: SoftCases, mask: int | None, start: Row | None
    ) -> tuple[SoftCases, RowMachine | DistributionMachine]:
        """Words are distributions if the settings ask for that and the task allows it, and otherwise bits."""
        wanted = self.words == "distributions" or (self.words == "auto" and examples.longest > 0)
        possible = (
            not (mask or self.auxiliary)
            and all(map(has_table, choices.forms))
            and max(form.operands for form in choices.forms) == 2
        )
        small = distribution_cases(examples.cases) if wanted and possible else None
        examples, least = small or examples, 0 if start is None else len(start)
        inputs, sweeps = [case.arguments for case in examples.cases], examples.longest + 1
        if small:
            choices, slots = replace(choices, typed=start is None), max(self.distribution_slots, least)
            return examples, DistributionMachine(choices, inputs, slots=slots, sweeps=sweeps)
        slots, width = max(self.slots, least), examples.width
        return examples, RowMachine(
            choices, inputs, slots=slots, sweeps=sweeps, width=width, gates=self.gates, compiled=self.compiled
        )

    def _affordable_steps(self, machine: RowMachine | DistributionMachine) -> int:
        if not self.compiled:
            return self.steps
        work = self.work * (self.array_share if machine.choices.vocabulary.bases else 1)
        return int(min(self.steps, max(LEAST_STEPS, work / self._step_work(machine))))

    def _step_work(self, machine: RowMachine | DistributionMachine) -> int:
        return machine.operations * machine.slots * machine.sweeps * self.restarts * self.batch
