"""Does a network that has grokked amount to a short program? One is learned from its outputs, before and after."""

import copy
import time
import timeit
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from tensor_computer.agents.networks.classifier import program_bytes
from tensor_computer.agents.networks.transformer import Transformer
from tensor_computer.discrete.batch import Batch
from tensor_computer.discrete.machine import Machine
from tensor_computer.isa.semantics import WORD_BYTES
from tensor_computer.learn.learner import Learner
from tensor_computer.learn.result import Learned
from tensor_computer.tasks.examples import ExamplesTask
from train_harness.errors import UserError
from train_harness.loop import Evaluation, Trainee, train
from train_harness.optimizers import OptimizerFactory
from train_harness.run import Run
from train_harness.schedules import Constant

VALIDATION_SHARE, QUERIED_SHARE = 0.1, 0.25  # of all pairs
MEMORIZED = 0.99  # training accuracy
FLAWLESS = 20  # evaluations with no validation error, after which the network has grokked
AGREEMENT = 0.999  # with the transformer, at which its program counts as found
EVALUATE_EVERY = 10
MAX_STEPS = 10_000  # of a program, on one pair
MAX_MODULUS = 1000
TRAINED = "transformer done"  # a part of the checkpoint


@dataclass(frozen=True)
class Addition:
    """All pairs below the modulus. The transformer trains on a share of them."""

    modulus: int = 97
    share: float = 0.3

    def __post_init__(self) -> None:
        if self.modulus not in range(7, MAX_MODULUS + 1) or not 0.05 <= self.share <= 0.8:
            raise UserError(f"addition: the modulus is from 7 to {MAX_MODULUS:,}, and the share from 0.05 to 0.8.")

    def split(self, random: np.random.Generator) -> dict[str, Tensor]:
        """Pairs to train on, to validate on, and to query, which are drawn from all; test pairs are none of those."""
        count = self.modulus**2
        ends = [round(count * share) for share in (self.share, self.share + VALIDATION_SHARE)]
        known, validation, rest = np.split(random.permutation(count), ends)
        queried = random.choice(count, round(count * QUERIED_SHARE), replace=False)
        parts = {"train": known, "validation": validation, "queried": queried, "test": np.setdiff1d(rest, queried)}
        return {name: torch.from_numpy(np.column_stack(np.divmod(part, self.modulus))) for name, part in parts.items()}

    def __call__(self, pairs: Tensor) -> Tensor:
        """The right answers."""
        return pairs.sum(1) % self.modulus


class _Grokking(Trainee):
    """Full-batch training, which keeps the weights of the moment when the training pairs were first memorized."""

    def __init__(self, module: nn.Module, addition: Addition, pairs: dict[str, Tensor]) -> None:
        super().__init__(module)
        self.addition, self.pairs = addition, pairs
        self.moments: dict[str, Any] = {}
        self.flawless = 0

    def loss(self, step: int) -> Tensor:
        return functional.cross_entropy(self.module(self.pairs["train"]), self.addition(self.pairs["train"]))

    @torch.no_grad()
    def evaluate(self, steps_taken: int) -> Evaluation:
        metrics = {}
        for part in ("train", "validation"):
            scores, answers = self.module(self.pairs[part]), self.addition(self.pairs[part])
            metrics[f"accuracy/{part}"] = _share(scores.argmax(1), answers)
        metrics["validation/loss"] = functional.cross_entropy(scores, answers).item()
        if metrics["accuracy/train"] >= MEMORIZED and not self.moments:
            self.keep("before", steps_taken)
        self.flawless += metrics["accuracy/validation"] == 1
        return Evaluation(metrics, done=self.flawless >= FLAWLESS)

    def keep(self, moment: str, step: int) -> None:
        self.moments[moment] = {"step": step, "weights": copy.deepcopy(self.module.state_dict())}

    def state_dict(self) -> dict[str, Any]:
        return {"moments": self.moments, "flawless": self.flawless}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.moments, self.flawless = state["moments"], state["flawless"]


def grok(
    run: Run,
    addition: Addition,
    width: int,
    steps: int,
    optimizer: OptimizerFactory,
    search_seconds: Mapping[str, float],
) -> bool:
    """Train until the transformer groks, and compare it with its programs. Solved if the last one agrees."""
    pairs = addition.split(np.random.default_rng(run.seed))
    network = Transformer(addition.modulus, width).to(run.device)
    trainee = _Grokking(network, addition, {name: part.to(run.device) for name, part in pairs.items()})
    trained, grokked = _trained(run, trainee, steps, optimizer)
    moments: dict[str, Any] = {}
    for moment, kept in trained.items():
        network.cpu().load_state_dict(kept["weights"])
        share = run.remaining / (len(trained) - len(moments))
        with run.within(min(search_seconds[moment], share)):
            learned = _distilled(run, network, pairs["queried"])
        moments[moment] = {"step": kept["step"], **_compared(network, learned, addition, pairs)}
        name = "program" if moment == "after" else moment
        run.write(f"{name}.asm", learned.routine.assembly)
        run.write(f"{name}.txt", learned.routine.pseudocode + "\n")
        run.progress.say(
            _described(
                "At the end" if moment == "after" and not grokked else f"{moment.capitalize()} grokking",
                moments[moment],
            )
        )
    program, cases = moments["after"]["program"], len(pairs["test"])
    solved = grokked and program["agreement"] >= AGREEMENT
    result = {
        "task": f"addition modulo {addition.modulus}",
        "solved": solved,
        "grokked": grokked,
    }
    result |= {key: program[key] for key in ("found_by", "candidates", "instructions", "accuracy")}
    result |= {"parameters": 0, "held_out": {"cases": cases, "passed": round(cases * program["agreement"])}, **moments}
    run.write_result(result | {"device": str(run.device), "seconds": run.elapsed, "cpu_seconds": time.process_time()})
    verdict = (
        "Solved"
        if solved
        else "Not solved"
        if grokked
        else f"The transformer had not grokked after {trained['after']['step']:,} steps"
    )
    run.progress.say(f"\n{verdict}. Output: {run.folder}")
    return solved


def _trained(run: Run, trainee: _Grokking, steps: int, optimizer: OptimizerFactory) -> tuple[dict[str, Any], bool]:
    """The step and the weights of each moment, and whether it grokked. A resumed run keeps what had finished."""
    if (saved := run.restore(TRAINED)) is None:
        outcome = train(
            run,
            trainee,
            steps,
            optimizer=optimizer,
            schedule=Constant(),
            evaluate_every=EVALUATE_EVERY,
            name="transformer",
        )
        trainee.keep("after", outcome.steps)
        saved = {"moments": trainee.moments, "grokked": outcome.done}
        if not outcome.stopped:
            run.save(TRAINED, saved)
    return saved["moments"], saved["grokked"]


@torch.no_grad()
def _distilled(run: Run, network: nn.Module, queried: Tensor) -> Learned:
    """The learner gets pairs and the network's answers to them, and nothing else: not the modulus, nor the truth."""
    rows = torch.column_stack([queried, network(queried).argmax(1)]).tolist()
    task = ExamplesTask.from_rows(rows, ["a", "b"], name="transformer", seed=run.seed)
    run.progress.show("learning a program")
    # A run with no folder, so that the moments do not share a checkpoint
    search = Run(seed=run.seed, device="cpu", seconds=0 if run.stopping else run.remaining, quiet=True)
    return Learner(gradients=None).learn(search, task)


@torch.no_grad()
def _compared(network: nn.Module, learned: Learned, addition: Addition, pairs: dict[str, Tensor]) -> dict[str, Any]:
    test, program, found = pairs["test"], learned.program, learned.as_json()
    cases, machine = Batch(test.tolist()), Machine(program, (0, 0))
    outcomes, answers = cases.run(program, MAX_STEPS), network(test).argmax(1)
    results = torch.from_numpy(np.where(outcomes.halted, outcomes.results, -1))
    parameters, one, first = sum(map(torch.numel, network.parameters())), test[:1], test[0].tolist()

    def run_one() -> None:
        machine.reset(first)
        machine.advance(MAX_STEPS, skip_faults=True)

    return {
        "transformer": {
            "train_accuracy": _share(network(pairs["train"]).argmax(1), addition(pairs["train"])),
            "accuracy": _share(answers, addition(test)),
            "parameters": parameters,
            "bytes": WORD_BYTES * parameters,
            "microseconds": {
                "one": _microseconds(lambda: network(one).argmax(1)),
                "batched": _microseconds(lambda: network(test).argmax(1)) / len(test),
            },
        },
        "program": {
            "accuracy": _share(results, addition(test)),
            "agreement": _share(results, answers),
            "fits": learned.solved,
            "bytes": program_bytes(program),
            "microseconds": {
                "one": _microseconds(run_one),
                "batched": _microseconds(lambda: cases.run(program, MAX_STEPS)) / len(test),
            },
            **{key: found[key] for key in ("instructions", "pseudocode", "found_by", "candidates", "seconds")},
        },
    }


def _share(found: Tensor, wanted: Tensor) -> float:
    return int((found == wanted).sum()) / len(wanted)


def _microseconds(work: Callable[[], object]) -> float:
    return 1e6 * min(timeit.repeat(work, number=1, repeat=10))


def _described(title: str, moment: dict[str, Any]) -> str:
    program = moment["program"]
    lines = [f"\n{title}, at step {moment['step']:,}:\n\n{program['pseudocode']}\n"]
    for name in ("transformer", "program"):
        figures = moment[name]
        lines.append(
            f"{name:<11} {figures['accuracy']:7.2%} right {figures['bytes']:>9,} bytes "
            f"{figures['microseconds']['one']:8.1f} µs alone {figures['microseconds']['batched']:8.3f} µs in a batch"
        )
    return "\n".join([*lines, f"They agree on {program['agreement']:.2%} of the test pairs."])
