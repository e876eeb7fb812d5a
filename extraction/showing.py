"""A program's variables as event spaces of the Universal Model, and the viewer's page that shows them."""

from collections import defaultdict
from collections.abc import Sequence

from torch import Tensor

from extraction.records import Automaton, CausalScore, Extraction
from umrnn.layered_um import why_none
from umrnn.model import Network
from umrnn.sequences import Sequences
from umrnn.spaces import named
from umrnn.spaces.named import EventSpace
from umrnn.study import Study
from umrnn.tables import Table
from umrnn.viewer.blocks import Code, Graph, Track
from umrnn.viewer.page import numbered

PAGE, FOLDER = "Program", "variables"
MAX_EVENTS = 64
FITTED_POSITIONS, SHOWN_POSITIONS = 2**15, 160
MAX_DRAWN_STATES, MAX_DRAWN_EDGES, MAX_LISTED_TRANSITIONS = 24, 64, 1024


def show(study: Study, extraction: Extraction) -> None:
    """Add a program to the viewer, and write its variables' event spaces."""
    study.show(PAGE, Code(f"The program ({extraction.verdict})", extraction.python))
    if extraction.automaton:
        study.show(PAGE, _drawn(extraction.automaton))
    if not extraction.variables:
        return
    data = study.data.head(min(FITTED_POSITIONS, *(len(variable.values) for variable in extraction.variables)))
    states, shown, spaces = study.model.activations(data).cpu(), data.head(SHOWN_POSITIONS), []
    for variable in extraction.variables:
        values = variable.values[: len(data)].cpu()
        spaces.append(
            space := EventSpace.fitted(variable.name, study.model, states, values, MAX_EVENTS, variable.labels)
        )
        is_ordered = variable.labels is None and extraction.automaton is None
        drawn = track(study.model, shown, states[: len(shown)], values[: len(shown)], space, is_ordered)
        study.show(PAGE, drawn._replace(notes=[in_words(variable.causal)], code=variable.update))
    write_spaces(study, spaces, FOLDER)


def in_words(score: CausalScore) -> str:
    """A causal score as a sentence."""
    if not score.trials:
        return "The causal test found no case in which its value matters."
    return (
        f"Set inside the network, it had the predicted effect in {score.agreement:.0%} of {score.trials:,} trials. "
        f"A random push of the same length had it in {score.control:.0%}."
    )


def track(
    model: Network, data: Sequences, states: Tensor, values: Tensor, space: EventSpace, is_ordered: bool
) -> Track:
    """A variable along `data`, as the program has it and as the network does. It has no notes or code yet."""
    tokens, inputs = numbered(data.inputs, model.vocabulary)
    probabilities = space.probabilities(states)
    read = probabilities.argmax(1)
    if is_ordered:
        read = probabilities @ probabilities.new_tensor(range(len(space.events)))
    return Track(
        name=space.name,
        notes=[],
        code="",
        events=space.events,
        is_ordered=is_ordered,
        is_spaced=data.inputs.is_floating_point() or bool(model.vocabulary.separator),
        symbols=[inputs["symbols"][token] for token in tokens.tolist()],
        opens=(data.ages == 0).tolist(),
        program=space.events_of(values).tolist(),
        network=[round(value, 2) for value in read.tolist()],
    )


def write_spaces(study: Study, spaces: Sequence[EventSpace], folder: str) -> None:
    """Write the spaces as SN files, if the network's neurons are events."""
    if spaces and study.run.folder and not why_none(study.model):
        for name, text in named.statements(study.model, spaces).items():
            study.run.write(f"{folder}/{name}", text)


def _drawn(automaton: Automaton) -> Graph | Table:
    """A diagram or, where that would be a tangle, a table."""
    transitions = [
        (state, symbol, successor, output)
        for state, row in enumerate(zip(automaton.successors, automaton.outputs, strict=True))
        for symbol, successor, output in zip(automaton.symbols, *row, strict=True)
    ]
    labels, count = defaultdict(list), len(automaton.successors)
    for state, symbol, successor, output in transitions:
        labels[state, successor].append(f"{symbol}/{output}")
    if count <= MAX_DRAWN_STATES and len(labels) <= MAX_DRAWN_EDGES:
        edges = [(*ends, "  ".join(texts)) for ends, texts in labels.items()]
        return Graph("The automaton. An arrow is labelled input/output", count, edges)
    listed = transitions[:MAX_LISTED_TRANSITIONS]
    caption = f"The automaton has {count:,} states. Here are {len(listed):,} of its {len(transitions):,} transitions"
    return Table(caption, ["state", "input", "next state", "output"], listed)
