"""The paper's studies, each beside the figures that the paper gives."""

import os
import re
from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks.studies import tasks
from benchmarks.studies.lab import NOT_RUN, SUMMARY, Lab, Trial, gap, solved, spread, summary
from benchmarks.studies.plots import Panel, curves, plot
from benchmarks.timing import print_table
from tensor_computer.isa.assembler import assemble
from tensor_computer.learn.suite import Suite
from tensor_computer.tasks import classical
from tensor_computer.tasks.specified import SpecifiedTask

SEARCH, GRADIENTS = "learn=search_only", "learn=gradient_only"
TEST_CASES, TEST_SEED = 500, 1 << 31


def annealing(lab: Lab) -> None:
    """Figure 7: annealing against a fixed temperature."""
    cooling = "gradients/schedule=annealing"
    paper = ["gradients.schedule.hottest=10", "gradients.schedule.coldest=0.01"]
    schedules = {"Fixed at 1": [], "1 to 0.5": [cooling], "10 to 0.01": [cooling, *paper]}
    claims = {"10 to 0.01": "solves", "Fixed at 1": "about 10% accuracy"}
    runs = {name: lab.trials(["+experiment=sum_array", GRADIENTS, *each], 15) for name, each in schedules.items()}
    rows = [[name, *summary(each)[:2], _accuracy(each), gap(each), claims.get(name, "")] for name, each in runs.items()]
    print_table("sum_array by gradients", ["Temperature", *SUMMARY[:2], "Held out", "Loss gap", "Paper"], rows)
    labels = {"soft_loss": "Soft loss", "hardened_loss": "Hardened loss", "accuracy": "Best accuracy"}
    panels = [Panel("Step", y, {name: curves(each, key) for name, each in runs.items()}) for key, y in labels.items()]
    plot(lab.folder / "annealing.png", *panels)


def generalization(lab: Lab) -> None:
    """Table 5: sum_array, trained and checked on a few lengths, and tested on others."""
    paper = {"4": (100, 45, 12, 3), "4, 8": (100, 100, 98, 97), "4, 8, 16": (100, 100, 100, 100)}
    lengths, rows, series = (4, 8, 16, 32), [], {}
    for name, figures in paper.items():
        trials = lab.trials([*tasks.settings("sum_up_to", int(name.split()[-1])), SEARCH], 10)
        series[name] = found = {n: _accuracies(trials, classical.sum_array, n) for n in lengths}
        series[f"Paper: {name}"] = {n: [figure] for n, figure in zip(lengths, figures, strict=True)}
        rows.append([name, len(trials), *(spread(found[n], "%") for n in lengths), ", ".join(map(str, figures))])
    print_table("Length generalization", ["Trained on n", "Seeds", *(f"n = {n}" for n in lengths), "Paper, %"], rows)
    plot(lab.folder / "generalization.png", Panel("Length tested", "Accuracy, %", series))  # type: ignore[arg-type]


def curriculum(lab: Lab) -> None:
    """Table 6: a sort learned directly, through stages, and with imitation."""
    approaches = {
        "Direct": (["curriculum=[]"], "over 100k episodes, 23%"),
        "Curriculum": ([], "45k episodes, 98.5%"),
        "Curriculum, search alone": ([SEARCH], ""),
        "Curriculum and imitation": (["imitation=c"], "28k episodes, 99.1%"),
    }
    rows = []
    for name, (settings, paper) in approaches.items():
        trials = lab.trials(["+experiment=bubble_sort", *settings], 30)
        at_four = spread(_accuracies(trials, classical.bubble_sort, 4), "%")
        rows.append([name, *summary(trials)[:3], at_four, paper])
    print_table("The sort", ["Approach", *SUMMARY[:3], "Right at n = 4", "Paper"], rows)


def cost(lab: Lab) -> None:
    """Table 7: what the default learner spends."""
    paper = {"add": (1, 2), "max": (3, 5), "sum_array": (15, 45), "bubble_sort": (50, 240)}
    rows = [
        [name, *summary(lab.trials([f"+experiment={name}"], 30)), f"{episodes}k episodes, {minutes} min"]
        for name, (episodes, minutes) in paper.items()
    ]
    print_table("Cost", ["Task", *SUMMARY, "Paper, on an A100"], rows)


def solutions(lab: Lab) -> None:
    """Table 4: the different programs that seeds find for abs."""
    paper = {"Conditional negate": "60%", "Branchless": "25%", "Conditional move": "15%"}
    learners = {
        "Gradients": [GRADIENTS],
        "Chains": [SEARCH, "learn.search.enumeration=false"],
        "Chains, with CMOV_N": [
            SEARCH,
            "learn.search.enumeration=false",
            "learn.limits.operations=[ADD,SUB,MUL,DIV,AND,OR,XOR,NOT,SHL,SHR,SRA,CMOV_N]",
        ],
        "Chains, no branches": [SEARCH, "learn.search.enumeration=false", "learn.limits.without=[if,for,while]"],
    }
    runs = {name: lab.trials(["+experiment=abs", *each], 20) for name, each in learners.items()}
    kinds = [Counter(kind_of_abs(trial["assembly"]) for trial in each if trial["solved"]) for each in runs.values()]
    rows = [[kind, *(counts[kind] for counts in kinds), share] for kind, share in paper.items()]
    print_table("Programs for abs", ["Kind", *runs, "Paper"], [*rows, ["Solved", *map(solved, runs.values()), ""]])
    _print_programs([trial for each in runs.values() for trial in each])


def kind_of_abs(assembly: str) -> str:
    """Which of Table 4's kinds a program is."""
    names = [line.op.name for line in assemble(assembly).code]
    if any(name.startswith("J") for name in names):
        return "Conditional negate"
    return "Conditional move" if any(name.startswith("CMOV") for name in names) else "Branchless"


def exchange(lab: Lab) -> None:
    """Section 7.7: exchanging two registers with none to spare."""
    sketch = os.path.relpath(Path(__file__).with_name("exchange.txt"))
    rows, every = [], []
    for registers, operations in (2, "XOR,MUL"), (2, "ADD,SUB,XOR,AND,OR,MUL"), (3, "ADD,SUB,XOR,AND,OR,MUL"):
        limits = [f"learn.limits.registers={registers}", f"learn.limits.operations=[{operations}]"]
        every += (trials := lab.trials([*tasks.settings("exchange"), SEARCH, f"learn.start={sketch}", *limits], 10))
        programs = [trial["assembly"] for trial in trials if trial["solved"]]
        by_xor = sum(len(re.findall(r"\bXOR\b", program)) > 3 for program in programs)  # the hash has one
        rows.append([registers, operations, *summary(trials)[:2], by_xor])
    print_table("The XOR swap, which the paper finds", ["Registers", "Operations", *SUMMARY[:2], "By three XORs"], rows)
    _print_programs(every)


def classes(lab: Lab) -> None:
    """Section 6.2.3: the four classes that the paper holds to be learnable, two times in three."""
    network = ["curriculum=[swap,order]", "learn.limits.without=[for,while]", "learn.limits.constants=[3]"]
    members = {
        "Linear: ax + by + cz + d": tasks.settings("linear"),
        "Linear: Ax + b, 2 by 2, in place": tasks.settings("matrix", 2),
        **{f"Polynomial of degree {size}": tasks.settings("polynomial", size) for size in (2, 3, 4)},
        **{f"Sorting network for {size}": tasks.settings("network", size) + network for size in (3, 4)},
        **{f"Automaton of {size} states": tasks.settings("automaton", size) for size in (2, 3)},
    }
    rows = [[name, *summary(lab.trials([*each, SEARCH], 8))[:3]] for name, each in members.items()]
    print_table("Learnable classes", ["Class", *SUMMARY[:3]], rows)


def length(lab: Lab) -> None:
    """Section 10.1: success against the length of a random formula."""
    sizes, learners = (1, 2, 3, 4, 6, 8), {"Search": SEARCH, "Gradients": GRADIENTS}
    runs = {
        name: {size: lab.trials([*tasks.settings("arithmetic", size), learner], 4) for size in sizes}
        for name, learner in learners.items()
    }
    rows = [[size, *(cell for each in runs.values() for cell in summary(each[size])[:2])] for size in sizes]
    print_table("Program length", ["Operations", *(f"{name}: {each}" for name in runs for each in SUMMARY[:2])], rows)
    shares = {
        name: {float(n): [float(np.mean([t["solved"] for t in trials]))] for n, trials in each.items() if trials}
        for name, each in runs.items()
    }
    times = {name: {float(n): [t["seconds"] for t in ts] for n, ts in each.items()} for name, each in runs.items()}
    plot(
        lab.folder / "length.png",
        Panel("Operations", "Share solved", shares),
        Panel("Operations", "CPU s", times, True),
    )


def _accuracy(trials: list[Trial]) -> str:
    return spread((100 * trial["accuracy"] for trial in trials), "%") or NOT_RUN


def _accuracies(trials: list[Trial], task: SpecifiedTask, length: int) -> list[float]:
    examiner = Suite(task.of_length(np.random.default_rng(TEST_SEED), length, TEST_CASES), task.step_budget)
    return [100 * examiner.accuracy(assemble(trial["assembly"])) for trial in trials]


def _print_programs(trials: list[Trial]) -> None:
    print()
    for program, count in Counter(trial["pseudocode"] for trial in trials if trial["solved"]).most_common():
        print(f"{count:3} x  {'; '.join(line.strip() for line in program.splitlines()[1:])}")
