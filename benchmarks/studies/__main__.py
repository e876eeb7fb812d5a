"""Run the paper's studies, or compare your own variants. Every run is stored, so the command goes on where it stopped.

python -m benchmarks.studies [annealing cost ...]
python -m benchmarks.studies --task +experiment=max --variant learn=gradient_only --variant learn=search_only
"""

import argparse
import shlex
import sys
from pathlib import Path

from hydra.errors import HydraException
from omegaconf.errors import OmegaConfBaseException

from benchmarks.studies import paper, variants
from benchmarks.studies.lab import Lab
from train_harness.errors import UserError

STUDIES = {
    study.__name__: study
    for study in (
        variants.sort,
        variants.gradients,
        paper.annealing,
        paper.generalization,
        paper.curriculum,
        paper.cost,
        paper.solutions,
        paper.exchange,
        paper.classes,
        paper.length,
        variants.combination,
    )
}


def main(arguments: list[str]) -> None:
    """Print a table for each study, and put its plot in the folder."""
    listing = "\n".join(f"  {name:16}{study.__doc__}" for name, study in STUDIES.items())
    parser = argparse.ArgumentParser(
        "python -m benchmarks.studies", None, __doc__, f"studies:\n{listing}", [], argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="STUDY", help="all of them, unless there is a --task")
    parser.add_argument("--seeds", type=int, default=10, help="how many (default: 10)")
    parser.add_argument("--first", type=int, default=0, help="the first seed (default: 0)")
    parser.add_argument("--folder", type=Path, default=Path("outputs/studies"), help="for results and plots")
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--stored", action="store_true", help="run nothing, and report the runs that are stored")
    either.add_argument("--again", action="store_true", help="replace stored runs, as after a change to the code")
    settings = {"action": "append", "type": shlex.split, "default": [], "metavar": "SETTINGS"}
    parser.add_argument("--task", **settings, help="settings of train.py that choose a task")  # type: ignore[arg-type]
    parser.add_argument("--variant", **settings, help="settings to try on each task")  # type: ignore[arg-type]
    parser.add_argument("--limit", type=float, default=30, help="CPU seconds for a variant's run (default: 30)")
    options = parser.parse_args(arguments)
    if unknown := [name for name in options.names if name not in STUDIES]:
        parser.error(f"there is no study {unknown[0]}: choose from {', '.join(STUDIES)}")
    if options.variant and not options.task:
        parser.error("a --variant needs a --task, such as --task +experiment=max")
    if options.seeds < 1 or not 0 < options.limit < 1e6:
        parser.error("--seeds and --limit must be above 0, and --limit below a million")
    lab = Lab(options.folder, options.seeds, options.stored, options.again, options.first)
    for name in options.names or ([] if options.task else STUDIES):
        STUDIES[name](lab)
    variants.compare(lab, options.task, options.variant or [[]], options.limit)
    print(f"\nResults and plots: {lab.folder}")


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except (UserError, HydraException, OmegaConfBaseException, OSError) as error:
        sys.exit(str(error.__cause__ if isinstance(error.__cause__, UserError) else error).splitlines()[0])
    except KeyboardInterrupt:
        sys.exit("Interrupted. The same command goes on from here.")
