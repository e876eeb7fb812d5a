"""Training the odds, in DreamCoder's cycles of waking and sleeping.

python train.py +experiment=odds tasks.path=my_tables/
python train.py task=examples task.path=new.csv learn.odds_file=outputs/DATE/TIME-ID/odds.safetensors
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from random import Random
from typing import Any

from tensor_computer.language.printing.python import to_python
from tensor_computer.learn.odds.model import SHIPPED, Guide, Model, load_model, model_from
from tensor_computer.learn.wake_sleep.dreams import Dreamer
from tensor_computer.learn.wake_sleep.examples import Example
from tensor_computer.learn.wake_sleep.lessons import Lesson, lesson_of
from tensor_computer.learn.wake_sleep.mining import mine
from tensor_computer.learn.wake_sleep.network import Sleep, widened
from tensor_computer.learn.wake_sleep.waking import wake
from tensor_computer.tasks.dataset import Dataset
from tensor_computer.tasks.examples import ExamplesTask
from tensor_computer.tasks.readers.examples import Layout
from train_harness.checks import check_whole
from train_harness.errors import UserError
from train_harness.loop import train
from train_harness.optimizers import OptimizerFactory
from train_harness.run import Run
from train_harness.schedules import Schedule

SUFFIXES = (".csv", ".tsv", ".xlsx", ".jsonl")  # of the files in a folder that are read
CHECKED_SHARE = 0.03  # of the dreams, which are not trained on
PART = "wake and sleep"


@dataclass(frozen=True)
class Recipe:
    """How much to do: see conf/job/odds.yaml."""

    cycles: int
    work: int
    dreams: int
    steps: int
    routines: int

    def __post_init__(self) -> None:
        check_whole(self, cycles=1, work=1, dreams=100, steps=1, routines=0)


@dataclass
class State:
    """What a checkpoint holds. Dreams are not in it, since the seed makes them again."""

    cycle: int = 0
    searched: list[str] = field(default_factory=list)  # the tasks that this cycle is done with
    examples: list[Example] = field(default_factory=list)
    tallies: dict[str, dict[str, tuple[float, float]]] = field(default_factory=dict)
    model: bytes = b""  # of the last cycle
    bits: float | None = None  # its loss on dreams that it did not train on

    @property
    def solved(self) -> set[str]:
        """The names of the solved tasks."""
        return {example.task for example in self.examples}

    def save(self, run: Run) -> None:
        """Write the checkpoint."""
        run.save(PART, vars(self) | {"examples": [each.to_json() for each in self.examples]})

    @classmethod
    def restored(cls, run: Run) -> "State | None":
        """The state of a resumed run."""
        saved = run.restore(PART)
        return saved and cls(**saved | {"examples": [*map(Example.from_json, saved["examples"])]})


def train_odds(
    run: Run,
    tasks: Mapping[str, Any],
    start_file: str | Path | None,
    from_scratch: bool,
    recipe: Recipe,
    optimizer: OptimizerFactory,
    schedule: Schedule,
) -> bool:
    """Write `odds.safetensors` and `library.txt`. See conf/job/odds.yaml for the settings."""
    origin = None if from_scratch else load_model(str(start_file or SHIPPED))
    datasets = {dataset.name: dataset for dataset in _datasets(tasks, run.seed)}
    tallies = {situation: dict(each) for situation, each in origin.tallies.items()} if origin else {}
    state = State.restored(run) or State(tallies=tallies)
    while state.cycle < recipe.cycles:
        guide = model_from(state.model, "The checkpoint") if state.model else origin or Guide()
        _wake(run, state, datasets, guide, recipe.work)
        state.save(run)
        if run.stopping or not _sleep(run, state, origin, recipe, optimizer=optimizer, schedule=schedule):
            break
        state.cycle, state.searched = state.cycle + 1, []
        state.save(run)
    return _report(run, state, datasets, finished=state.cycle == recipe.cycles)


def _datasets(tasks: Mapping[str, Any], seed: int) -> Iterator[Dataset]:
    """The tasks at `path`, read with the settings beside it, and then those of `others`."""
    layout = dict(tasks)
    others, path = layout.pop("others", []), layout.pop("path", None)
    if unknown := layout.keys() - {each.name for each in fields(Layout)}:
        raise UserError(f"tasks: {min(unknown)} is not a setting of task=examples.")
    if not (isinstance(others, list) and all(isinstance(each, Mapping) and "path" in each for each in others)):
        raise UserError("tasks.others: give each a path and any settings, as in [{path:words,bits:32}].")
    for file in [] if path is None else _files(Path(str(path)).expanduser()):
        yield replace(ExamplesTask.from_file(file, seed=seed, **layout).dataset, name=str(file.resolve()))
    for other in others:
        yield from _datasets(other, seed)


def _files(path: Path) -> list[Path]:
    """A file, or a folder's files of examples, without the hidden ones that macOS and Excel leave."""
    if not path.is_dir():
        return [path]
    files = [
        each for each in path.iterdir() if each.suffix.lower() in SUFFIXES and not each.name.startswith((".", "~$"))
    ]
    if not files:
        raise UserError(f"{path}: holds no file that ends in {', '.join(SUFFIXES)}.")
    return sorted(files)


def _wake(run: Run, state: State, datasets: Mapping[str, Dataset], guide: Guide, work: int) -> None:
    """Search each task that is not yet solved."""
    for done, (name, dataset) in enumerate(datasets.items()):
        if name in state.solved or name in state.searched:
            continue
        examples, tallies = wake(dataset, guide, work, run.seed + state.cycle, lambda: run.stopping)
        if run.stopping:
            return
        state.searched.append(name)
        state.examples += examples
        for situation, strategy, succeeded, spent in tallies:
            successes, before = state.tallies.setdefault(situation, {}).get(strategy, (0, 0))
            state.tallies[situation][strategy] = successes + succeeded, before + round(spent)
        run.progress.show(f"wake {state.cycle + 1}", done + 1, len(datasets), {"solved": len(state.solved)})
        if run.checkpoint_due:
            state.save(run)
    run.board.scalars({"odds/solved": len(state.solved)}, run.steps)


def _sleep(run: Run, state: State, origin: Model | None, recipe: Recipe, **options: Any) -> bool:
    """Mine, dream, and fit the weights afresh from `origin`. Says whether that was finished."""
    known = [*origin.library] if origin else []
    library = [*known, *(each for each in mine(state.examples, recipe.routines) if each not in known)]
    random = Random(f"{run.seed} {state.cycle}")
    dreamer, dreams = Dreamer(state.examples, library, random), list[Lesson]()
    while len(dreams) < recipe.dreams:
        if run.stopping:
            return False
        dreams += filter(None, (lesson_of(example, library, random) for example in dreamer.dream()))
        run.progress.show(f"dream {state.cycle + 1}", min(len(dreams), recipe.dreams), recipe.dreams)
    checked = round(CHECKED_SHARE * len(dreams))
    lessons = [*dreams[checked:], *filter(None, (lesson_of(example, library, random) for example in state.examples))]
    sleep = Sleep(widened(origin, lessons, library, random), lessons, dreams[:checked], run.device)
    outcome = train(run, sleep, recipe.steps, name=f"sleep {state.cycle + 1}", **options)
    if outcome.diverged:
        raise UserError("The training diverged. Lower optimizer.lr.")
    if not outcome.stopped:
        state.model = replace(sleep.trained(), tallies=state.tallies).to_bytes()
        state.bits = outcome.metrics["odds/bits"]
    return not outcome.stopped


def _report(run: Run, state: State, datasets: Mapping[str, Dataset], *, finished: bool) -> bool:
    unsolved = [name for name in datasets if name not in state.solved]
    library = model_from(state.model, "The checkpoint").library if state.model else ()
    counts = {"cycles": state.cycle, "tasks": len(datasets), "routines": len(library), "dream_bits": state.bits}
    run.write_result({"solved": finished, **counts, "unsolved": unsolved, "seconds": run.elapsed})
    run.progress.say(f"Solved {len(datasets) - len(unsolved):,} of {len(datasets):,} tasks.")
    if state.model and run.folder:
        run.write(SHIPPED.name, state.model)
        routines = (to_python(replace(each, name=f"routine_{at}")).short for at, each in enumerate(library))
        run.write("library.txt", "\n\n".join(routines))
        run.progress.say(
            f"The library has {len(library)} routines. To use the odds: learn.odds_file={run.path(SHIPPED.name)}"
        )
    if not finished:
        run.progress.say(f"Stopped in cycle {state.cycle + 1}. To go on: resume={run.folder}")
    return finished
