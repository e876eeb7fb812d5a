"""The gradient phases of a stage: rounds of random programs, each annealed on the soft machine and then hardened."""

import math
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import cycle, islice
from typing import TYPE_CHECKING, Any

import torch

from tensor_computer.learn.gradient.cases import SoftCases, soft_cases
from tensor_computer.learn.gradient.joint.settings import Joint
from tensor_computer.learn.gradient.losses import CrossEntropy, Loss
from tensor_computer.learn.gradient.plateau import Plateau
from tensor_computer.learn.gradient.record import Descent, Findings, Judge
from tensor_computer.learn.gradient.relaxations import Gumbel, Relaxation
from tensor_computer.learn.gradient.round import Round
from tensor_computer.learn.gradient.schedules import Annealing, Schedule
from tensor_computer.learn.gradient.selectors import RowSelectors, choices_for
from tensor_computer.learn.paper.evolution import Evolution
from tensor_computer.soft.bits import check_width
from tensor_computer.soft.gates import Gates, Product
from tensor_computer.soft.rows import RowMachine
from tensor_computer.statements.vocabulary import KIND, Row, Vocabulary
from tensor_computer.tasks.task import Case
from train_harness import schedules
from train_harness.errors import UserError
from train_harness.graphs import KERNELS_INSTALLED
from train_harness.loop import COSINE_DECAY, Trainee, training
from train_harness.optimizers import Adam, OptimizerFactory
from train_harness.run import Run

if TYPE_CHECKING:  # the joint machine is slow to import, and the default settings do not use it
    from tensor_computer.learn.gradient.joint.trials import Trial

FAST_ADAM = partial(Adam, lr=1.0)
WORDS = ("bits", "distributions", "auto")
LEAST_STEPS = 10
EVALUATIONS = 10  # in each round, at most
JOINT_PERIOD = 5  # steps between evaluations on the joint machine
SHORTEST_PERIOD = 4  # steps between two: one costs about as much
STEP_OVERHEAD, OPERATIONS_PER_WORK, AUTOGRAD_STEP = 100_000, 10, 50_000_000  # estimates, in `learn.method`'s units
JOINT_STEP = 5_000_000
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
    joint: Joint = field(default_factory=Joint)
    evolution: Evolution | None = None  # the learner's `population`
    auxiliary: float = 0.0
    plateau: Plateau | None = None
    array_share: float = 0.15

    def __post_init__(self) -> None:
        check_width(self.width)
        for name in ("rounds", "steps", "restarts", "batch", "slots", "temporaries", "elements"):
            least, value = int(name != "rounds"), getattr(self, name)
            if not isinstance(value, int) or value < least:
                raise UserError(f"gradients.{name}={value}: give a whole number, at least {least}.")
        if self.words not in WORDS:
            raise UserError(f"gradients.words={self.words}: choose from {', '.join(WORDS)}.")
        ceilings = dict.fromkeys(("work", "spread", "fault_cost", "auxiliary"), math.inf)
        ceilings |= dict.fromkeys(("decay", "array_share"), 1)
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
        plain, full = ([], []) if self._needs_bits(mask, start) else self._trials(vocabulary, cases)
        machine = None
        if not plain or (self.words == "auto" and not vocabulary.bases):
            machine = self._machine(vocabulary, examples, start)
        device = run.device_for(gpu_pays=machine is not None and self._gpu_pays(machine))
        generator = torch.Generator(device).manual_seed(seed)
        rounds = dict[str, Callable[[str], Generator[int, None, Any]]]()  # by their names in a checkpoint
        offers = cycle((plain, plain, full))  # operations on bits double a step's cost
        for number, trials in enumerate(islice(offers, self.rounds), 1):
            name = f"{stage}: gradients" + (f", round {number}" if self.rounds > 1 else "")
            if machine is not None:
                rounds[name] = partial(
                    self._on_bits, run, stage, machine.to(device), examples, start, generator, record
                )
            for place, trial in enumerate(trials, 1):
                rounds[f"{name}, outline {place}"] = partial(self._on_states, run, stage, trial, generator, record)
        between, first = f"{stage}: between rounds of gradients", 0
        if saved := run.restore(between):
            first = saved["rounds"]
            record.load_state_dict(saved, generator)
        for number, name in islice(enumerate(rounds), first, None):
            yield from rounds[name](name)
            if record.solved or run.stopping:
                break
            if number + 1 < len(rounds):
                run.save(between, {"rounds": number + 1, **record.state_dict(generator)})
        if not run.stopping:
            run.discard(between)
        return record.descent()

    def _needs_bits(self, mask: int | None, start: Row | None) -> bool:
        """Whether the task or a setting asks for something that only the machine on bits has."""
        usual = type(self.gates) is Product and self.loss == CrossEntropy()
        aided = self.auxiliary or self.evolution or self.plateau
        return bool(self.words == "bits" or mask or start is not None or aided or not usual)

    def _trials(self, vocabulary: Vocabulary, cases: Sequence[Case]) -> list[list["Trial"]]:
        """The outlines that the task allows: without the operations on bits, and with them."""
        from tensor_computer.learn.gradient.joint.trials import trials_for

        return [trials_for(self.joint, vocabulary, cases, bitwise=bitwise) for bitwise in (False, True)]

    def _machine(self, vocabulary: Vocabulary, examples: SoftCases, start: Row | None) -> RowMachine:
        choices = choices_for(vocabulary, temporaries=self.temporaries, loops=examples.longest > 0, start=start)
        inputs, slots = [case.arguments for case in examples.cases], max(self.slots, 0 if start is None else len(start))
        return RowMachine(
            choices, inputs, slots=slots, sweeps=examples.longest + 1, width=examples.width, gates=self.gates,
            compiled=self.compiled,
        )  # fmt: skip

    def _on_bits(
        self, run: Run, stage: str, machine: RowMachine, examples: SoftCases, start: Row | None,
        generator: torch.Generator, record: Findings, name: str,
    ) -> Generator[int, None, Any]:  # fmt: skip
        steps = self._affordable_steps(machine)
        period = max(min(steps, SHORTEST_PERIOD), -(-steps // EVALUATIONS))
        work = STEP_OVERHEAD + self._step_work(machine) // OPERATIONS_PER_WORK if self.compiled else AUTOGRAD_STEP
        selectors = RowSelectors(machine.choices, self.restarts, machine.slots, self.spread, generator, start)
        trainee = Round(self, run, stage, machine, examples, selectors, generator, steps, period, record)
        return self._training(run, trainee, steps, period, name, work)

    def _on_states(
        self, run: Run, stage: str, trial: "Trial", generator: torch.Generator, record: Findings, name: str
    ) -> Generator[int, None, Any]:
        from tensor_computer.learn.gradient.joint.round import JointRound

        steps = min(self.steps, self.joint.steps)
        trainee = JointRound(self, run, stage, trial, generator, steps, record)
        return self._training(run, trainee, steps, JOINT_PERIOD, name, JOINT_STEP)

    def _training(
        self, run: Run, trainee: Trainee, steps: int, period: int, name: str, work: int
    ) -> Generator[int, None, Any]:
        return training(
            run, trainee, steps, optimizer=self.optimizer, schedule=self.lr_schedule, evaluate_every=period, name=name,
            step_work=work,
        )  # fmt: skip

    def _gpu_pays(self, machine: RowMachine) -> bool:
        wide = KERNELS_INSTALLED and self.compiled and self.restarts * self.batch >= GPU_MACHINES
        return wide and self._affordable_steps(machine) * self._step_work(machine) >= GPU_WORK

    def _affordable_steps(self, machine: RowMachine) -> int:
        if not self.compiled:
            return self.steps
        work = self.work * (self.array_share if machine.choices.vocabulary.bases else 1)
        return int(min(self.steps, max(LEAST_STEPS, work / self._step_work(machine))))

    def _step_work(self, machine: RowMachine) -> int:
        return machine.operations * machine.slots * machine.sweeps * self.restarts * self.batch
