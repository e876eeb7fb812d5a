"""The job behind `python train.py +experiment=sat`."""

from train_harness.errors import UserError
from train_harness.run import Run
from umrnn.files import models
from umrnn.files.text import Text
from umrnn.source import Source
from umrnn.training import Recipe, gpu_pays

SCORED_SYMBOLS = 2**20


def train(run: Run, model: Source, data: Text, recipe: Recipe, held_out: float = 0.0) -> bool:
    """Train on all but the last `held_out` share of the text, and write `model.pt` and `result.json`."""
    if not 0 <= held_out < 1:
        raise UserError(f"job.held_out={held_out}: must be a share, at least 0 and below 1.")
    rnn, notes = model.initial(run.device_for(gpu_pays=False))
    tokens = data.tokens(rnn.vocabulary)
    split = len(tokens) - round(held_out * len(tokens))
    if held_out and min(split, len(tokens) - split) < 2:
        raise UserError(f"job.held_out={held_out}: each part of the text needs two symbols at least.")
    rnn.to(run.device_for(gpu_pays(run, rnn, split, recipe)))
    run.progress.say("\n".join([f"Training {rnn.hidden} units on {data}.", *notes]))
    rnn, outcome = model.train(run, rnn, tokens[:split], recipe)
    scores = {"bpc": rnn.bpc(tokens[: min(split, SCORED_SYMBOLS)])}
    if held_out:
        scores["held_out_bpc"] = rnn.bpc(tokens[split:][:SCORED_SYMBOLS])
    checkpoint = run.folder and (run.folder / models.MODEL_FILE).resolve()
    if checkpoint:
        models.save(rnn, checkpoint)
    about = {"checkpoint": checkpoint, "data": str(data), "seed": run.seed}
    facts = {"steps": outcome.steps, "stopped": outcome.stopped, "diverged": outcome.diverged, "seconds": run.elapsed}
    run.write_result({"solved": not outcome.diverged, **scores, **about, **facts})
    ending = " Training diverged; this is the best model before that." if outcome.diverged else ""
    ending += " Training was cut short." if outcome.stopped else ""
    held = f", {scores['held_out_bpc']:.4f} held out," if held_out else ""
    run.progress.say(f"{scores['bpc']:.4f} bpc{held} after {outcome.steps:,} updates in {run.elapsed:.1f} s.{ending}")
    run.progress.say(f"Model: {checkpoint}")
    return not outcome.diverged
