"""Training by truncated BPTT: one update for each chunk of text, with the state carried from chunk to chunk."""

import math
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor

from train_harness.errors import UserError
from train_harness.graphs import KERNELS_INSTALLED
from train_harness.loop import Outcome, train
from train_harness.optimizers import Adam, Optimizer, OptimizerFactory
from train_harness.run import Run
from train_harness.schedules import Cosine, Schedule
from umrnn.chunk_gradient import MIN_THREAD_WORK
from umrnn.compiled.adam import CompiledAdam
from umrnn.model import Predictor, Readable
from umrnn.sequences import Sequences
from umrnn.soap import Soap
from umrnn.stacked import StackedRNN
from umrnn.trainees import EVALUATED_SYMBOLS, Observer, SequenceTrainee, TextTrainee

MAX_EPOCHS = 1000
USUAL_SECONDS = 60
WORK_PER_SECOND = 8e9  # weights times symbols: under half of a core's pace, so that a schedule ends within its budget
UPDATE_WORK = 2**24  # what an update through autograd costs besides, in the same unit
MIN_SOAP_THREAD_WORK = 2**28  # SOAP adds many short products, and each waits for a thread that may have lost its core
SEQUENCES = 32
GPU_UPDATE, GPU_TRAINING = 2**25, 2**39  # weights times symbols, from which a GPU is faster, and repays its start


@dataclass(frozen=True)
class Recipe:
    """How to train. The text is cut into `batch` streams, and each update reads `truncation` symbols of every stream.

    Of sequences, each update reads `batch` whole ones, in an order that is shuffled for every epoch.

    Without `epochs`, there are as many as suit the run's budget, up to 1,000. That is reckoned from the work and not
    from the clock, so a seed fixes the result.
    """

    epochs: float | None = None
    truncation: int = 50
    batch: int | None = None  # 1 stream of a text, or 32 sequences
    clip: float | None = 5.0
    score_every: int | None = 20  # epochs, or passes over as much as is scored; None keeps the last model unscored
    optimizer: OptimizerFactory = partial(Adam, lr=2e-3)  # noqa: RUF009
    schedule: Schedule = Cosine(final=0.01)  # noqa: RUF009
    enough: float | None = None  # training on a text ends at the first scoring with this bpc or less

    def __post_init__(self) -> None:
        for name in ("epochs", "truncation", "batch", "clip", "score_every", "enough"):
            if (value := getattr(self, name)) is not None and not 0 < value < math.inf:
                raise UserError(f"recipe.{name}={value}: must be a number above zero.")


DEFAULT = Recipe()


def _epochs(run: Run, recipe: Recipe, work: int) -> float:
    """`work` is that of one epoch."""
    return recipe.epochs or min(MAX_EPOCHS, WORK_PER_SECOND * (run.budget or USUAL_SECONDS) / work)


def gpu_pays(run: Run, model: Predictor, symbols: int, recipe: Recipe) -> bool:
    """Whether training on a text of this length would end sooner on a GPU. A stack has no kernels there."""
    weights = sum(parameter.numel() for parameter in model.parameters())
    epoch, update = weights * max(1, symbols), weights * min(symbols, (recipe.batch or 1) * recipe.truncation)
    has_kernels = KERNELS_INSTALLED and not isinstance(model, StackedRNN)
    return has_kernels and update >= GPU_UPDATE and _epochs(run, recipe, epoch) * epoch >= GPU_TRAINING


def fit(
    run: Run, model: Predictor, text: Readable, recipe: Recipe = DEFAULT, observe: Observer | None = None
) -> Outcome:
    """Train a network or a UM in place, and leave it where it scored best on the (start of the) training data."""
    trainee: TextTrainee | SequenceTrainee
    scores = recipe.score_every is not None
    if isinstance(text, Sequences):
        trainee = SequenceTrainee(model, model.read(text), recipe.batch or SEQUENCES, run.seed, scores, observe)
    else:
        trainee = TextTrainee(model, text, recipe.batch or 1, recipe.truncation, scores, observe)
        trainee.enough = recipe.enough or -math.inf
    overhead = UPDATE_WORK * trainee.chunks if isinstance(model, StackedRNN) or isinstance(text, Sequences) else 0
    steps = math.ceil(_epochs(run, recipe, len(trainee.flat) * trainee.symbols + overhead) * trainee.chunks)
    every = (recipe.score_every or 1) * min(trainee.chunks, math.ceil(EVALUATED_SYMBOLS / trainee.chunk_size))
    kind = getattr(recipe.optimizer, "func", recipe.optimizer)

    def optimizer(flat: list[Tensor]) -> Optimizer:
        if kind is Adam and trainee.compiled:
            return CompiledAdam(flat, **getattr(recipe.optimizer, "keywords", {}))
        return recipe.optimizer(list(model.parameters()) if kind is Soap else flat)

    least_work = MIN_SOAP_THREAD_WORK if kind is Soap else MIN_THREAD_WORK if overhead else 0
    trainee.threads = 1 if trainee.compiled or len(trainee.flat) * trainee.chunk_size < least_work else None
    try:
        return train(
            run,
            trainee,
            steps,
            optimizer=optimizer,
            schedule=recipe.schedule,
            clip=recipe.clip,
            evaluate_every=every,
        )
    finally:
        for parameter in model.parameters():
            parameter.data, parameter.grad = parameter.data.clone(memory_format=torch.contiguous_format), None
