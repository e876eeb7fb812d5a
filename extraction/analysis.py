"""`analysis=program`: the program behind a network, in the terminal, the summary and the run's folder."""

import json
import time
from typing import Any

from extraction import showing
from extraction.language import analysis as language
from extraction.language.texts import predicts_own_inputs
from extraction.programs import extract
from extraction.records import Counterexample, Extraction, StateVariable
from umrnn.files.sequences import SequenceFile
from umrnn.study import Study
from umrnn.tables import Table

NEURONS_NAMED, LONGEST_SHOWN = 4, 400
INPUTS = {
    "data": "held out of the data",
    "fresh": "new, like the data",
    "longer": "ten times as long",
    "repetitive": "short patterns, repeated",
}


def analyse(study: Study) -> None:
    """Extract the program, and report it."""
    run, file, started = study.run, study.text, time.perf_counter()
    if not isinstance(file, SequenceFile) and predicts_own_inputs(study.model, study.data):
        language.analyse(study)
        return
    numbers, labelled = None, True
    if isinstance(file, SequenceFile):
        numbers = file.inputs.numbers if file.inputs.symbols is None else None
        labelled = file.targets.symbols is not None
    found = extract(
        study.model, study.data, numbers=numbers, labelled=labelled, seed=run.seed, stopping=lambda: run.interrupted
    )
    assert found.answer is not None
    run.write("program.py", found.python)
    run.write("program.asm", found.answer.assembly)
    variables = [_described(variable, study) for variable in found.variables]
    study.summary["seconds"]["program"] = time.perf_counter() - started
    study.summary["program"] = {
        "function": found.answer.python.name,
        "verdict": found.verdict,
        "solved": found.verdict == "solved",
        "reason": found.reason,
        "agreement": found.agreement["data"],
        "agreements": found.agreement,
        "counterexample": found.counterexample and found.counterexample._asdict(),
        "states": found.automaton and len(found.automaton.successors),
        "variables": variables,
    }
    parts: list[str | Table] = [
        found.answer.pseudocode,
        f"{found.verdict.capitalize()}. {found.reason}",
        *_tables(found, variables),
    ]
    run.progress.say("".join(f"\n{part}\n" for part in [*parts, _parting(found.counterexample)]).rstrip())
    showing.show(study, found)
    study.show(showing.PAGE, *parts[1:], _parting(found.counterexample))


def _described(variable: StateVariable, study: Study) -> dict[str, Any]:
    neurons = variable.place.loadings.argsort(descending=True)[:NEURONS_NAMED].tolist()
    return {
        "name": variable.name,
        "update": variable.update,
        "place": type(variable.place).__name__.lower(),
        "neurons": [study.model.unit_names[neuron] for neuron in neurons],
        "causal": variable.causal._asdict(),
    }


def _tables(found: Extraction, variables: list[dict[str, Any]]) -> list[Table]:
    rows = [[INPUTS[kind], f"{share:.2%}"] for kind, share in found.agreement.items()]
    agreement = Table("Outputs on which program and network agree", ["inputs", "agreement"], rows)
    rows = [
        [each["name"], each["place"], " ".join(each["neurons"]), *(f"{share:.1%}" for share in variable.causal[:2])]
        for each, variable in zip(variables, found.variables, strict=True)
    ]
    caption = "How often the network follows the program, once a variable is set inside it"
    header = ["variable", "held as", "mostly in", "when set", "random push"]
    return [agreement, Table(caption, header, rows)] if rows else [agreement]


def _parting(counterexample: Counterexample | None) -> str:
    if counterexample is None:
        return "No input was found on which they part."
    inputs, network, program = (json.dumps(each, ensure_ascii=False) for each in counterexample)
    if len(inputs) > LONGEST_SHOWN:
        inputs = f"{len(counterexample.inputs):,} steps, listed in summary.json"
    ends = f"The network ends with {network}, the program with {program}."
    return f"The shortest input found on which they part: {inputs}. {ends}"
