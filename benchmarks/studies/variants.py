"""Ways of learning against each other: the project's own, and a researcher's."""

from collections.abc import Sequence
from statistics import geometric_mean

from benchmarks.studies import tasks
from benchmarks.studies.lab import SUMMARY, Lab, Trial, gap, solved, spread, summary
from benchmarks.studies.paper import GRADIENTS, SEARCH
from benchmarks.studies.plots import Panel, curves, plot
from benchmarks.timing import print_table

LOOPS = ("sum_array", "find_max", "linear_search", "count_positives", "reverse", "prefix_sums", "dot_product", "gcd")


def sort(lab: Lab) -> None:
    """The sort with search off, and controls with no learning rate, which harden more programs than it does."""
    runs = {
        "Gradients": lab.trials(["+experiment=bubble_sort", GRADIENTS], 300),
        "optimizer.lr=0": lab.trials(["+experiment=bubble_sort", GRADIENTS, "optimizer.lr=0"], 30),
    }
    rows = [
        [name, *summary(trials)[:2], *(spread(each[key] for each in trials) for key in ("stages", "steps", "hardened"))]
        for name, trials in runs.items()
    ]
    print_table("The sort by gradients", ["", *SUMMARY[:2], "Stages learned", SUMMARY[3], "Hardened programs"], rows)


def gradients(lab: Lab) -> None:
    """What else gradients learn with search off."""
    rows = []
    for name in (*LOOPS, "add", "multiply", "max", "abs"):
        trials = lab.trials([f"+experiment={name}", GRADIENTS], 30)
        successes, seconds, _, steps = summary(trials)
        rows.append([name, successes, seconds, steps, gap(trials)])
    print_table("Search off", ["Task", *SUMMARY[:2], SUMMARY[3], "Loss gap"], rows)


def combination(lab: Lab) -> None:
    """Gradients before search, and population-based training, against search alone."""
    families = {
        "Logic, 8 operations": tasks.settings("logic", 8),
        "Arithmetic, 6 operations": tasks.settings("arithmetic", 6),
        "A cycle of 4 elements": tasks.settings("shuffle", 4),
        "find_max": ["+experiment=find_max"],
        "sum_array, no enumeration": ["+experiment=sum_array", "learn.search.enumeration=false"],
    }
    learners = {
        "Search": [SEARCH],
        "Gradients, search": [],
        "Longer gradients, search": ["gradients=thorough", "gradients.rounds=1", "gradients.work=3e9"],
        "Population of chains": [SEARCH, "population=default"],
    }
    rows = []
    for name, task in families.items():
        alone, *others = (lab.trials([*task, *each], 4) for each in learners.values())
        rows.append([name, _against(alone, []), *(_against(each, alone) for each in others)])
    print_table("Solved, mean CPU seconds, and speed against search alone", ["Family", *learners], rows)


def _against(trials: Sequence[Trial], baseline: Sequence[Trial]) -> str:
    if not trials:
        return solved(trials)
    ratios = [other["seconds"] / trial["seconds"] for trial, other in zip(trials, baseline, strict=False)]
    speed = f", {geometric_mean(ratios):.2f}x" if ratios else ""
    return f"{solved(trials)}, {geometric_mean(each['seconds'] for each in trials):.2f} s{speed}"


def compare(lab: Lab, shared: Sequence[Sequence[str]], variants: Sequence[Sequence[str]], limit: float) -> None:
    """Each variant's settings, after each of the `shared` ones, which choose the tasks."""
    for number, task in enumerate(shared, 1):
        runs = {" ".join(each) or "Defaults": lab.trials([*task, *each], limit) for each in variants}
        rows = [[name, *summary(trials), gap(trials)] for name, trials in runs.items()]
        print_table(" ".join(task), ["Variant", *SUMMARY, "Loss gap"], rows)
        shares = {
            name: {t: [sum(each["solved"] and each["seconds"] <= t for each in trials) / len(trials)] for t in times}
            for name, trials in runs.items()
            if trials and (times := [0.0, *sorted(each["seconds"] for each in trials)])
        }
        losses = [
            Panel("Step", y, {name: curves(trials, key) for name, trials in runs.items()})
            for key, y in (("soft_loss", "Soft loss"), ("hardened_loss", "Hardened loss"))
        ]
        plot(lab.folder / f"compare_{number}.png", Panel("CPU s", "Share solved", shares), *losses)
