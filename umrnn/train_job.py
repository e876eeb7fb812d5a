"""The job behind `python train.py +experiment=sat`."""

from train_harness.errors import UserError
from train_harness.run import Run
from umrnn.files import models
from umrnn.model import Readable
from umrnn.readings import Data
from umrnn.sequences import Sequences
from umrnn.source import Source
from umrnn.training import Recipe, gpu_pays

SCORED_SYMBOLS = 2**20


def train(run: Run, model: Source, data: Data, recipe: Recipe, held_out: float = 0.0) -> bool:
    """Train on all but the last `held_out` share of the data, and write `model.pt` and `result.json`."""
    if not 0 <= held_out < 1:
        raise UserError(f"job.held_out={held_out}: must be a share, at least 0 and below 1.")
    rnn, whole, notes = model.initial(run.device_for(gpu_pays=False), data)
    training, rest = _split(whole, held_out)
    rnn.to(run.device_for(gpu_pays(run, rnn, len(training), recipe)))
    run.progress.say("\n".join([f"Training {rnn.description} on {data}.", *notes]))
    rnn, outcome = model.train(run, rnn, training, recipe)
    scores = rnn.scores(_head(training))
    if held_out:
        scores |= {f"held_out_{name}": value for name, value in rnn.scores(_head(rest)).items()}
    checkpoint = run.folder and run.path(models.MODEL_FILE).resolve()
    if checkpoint:
        models.save(rnn, checkpoint)
    about = {"checkpoint": checkpoint, "data": str(data), "seed": run.seed}
    facts = {"steps": outcome.steps, "stopped": outcome.stopped, "diverged": outcome.diverged, "seconds": run.elapsed}
    run.write_result({"solved": not outcome.diverged, **scores, **about, **facts})
    ending = " Training diverged; this is the best model before that." if outcome.diverged else ""
    ending += " Training was cut short." if outcome.stopped else ""
    unit = "mse" if "mse" in scores else "bpc"
    held = f", {scores[f'held_out_{unit}']:.4f} held out," if held_out else ""
    run.progress.say(f"{scores[unit]:.4f} {unit}{held} after {outcome.steps:,} updates in {run.elapsed:.1f} s.{ending}")
    run.progress.say(f"Model: {checkpoint}")
    return not outcome.diverged


def _split(whole: Readable, held_out: float) -> tuple[Readable, Readable]:
    """A text is cut at any symbol, and sequences between two of them."""
    if isinstance(whole, Sequences):
        split = int(whole.bounds[whole.count - round(held_out * whole.count)])
        parts = whole.head(split), whole.span(split, len(whole))
        if held_out and not all(part.scored.any() for part in parts):
            raise UserError(f"job.held_out={held_out}: each part needs a sequence with a target.")
        return parts
    split = len(whole) - round(held_out * len(whole))
    if held_out and min(split, len(whole) - split) < 2:
        raise UserError(f"job.held_out={held_out}: each part of the text needs two symbols at least.")
    return whole[:split], whole[split:]


def _head(data: Readable) -> Readable:
    return data.head(SCORED_SYMBOLS) if isinstance(data, Sequences) else data[:SCORED_SYMBOLS]
