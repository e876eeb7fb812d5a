"""`python analyze.py analysis=neurons`, and `analysis=changes`."""

from dataclasses import dataclass, replace

from train_harness.checks import check_whole
from train_harness.errors import UserError
from umrnn.model import Network, Readable
from umrnn.parts import unit_of
from umrnn.questions import changes, probes
from umrnn.study import Study, Trace
from umrnn.tables import Table


def _tell(study: Study, page: str, *blocks: Table | str) -> None:
    shown = [block for block in blocks if isinstance(block, str) or block.rows]
    study.show(page, *shown)
    study.run.progress.say("".join(f"\n{block}\n" for block in shown).rstrip("\n"))


@dataclass(frozen=True)
class Neurons:
    """The neurons and the direction that track `regex`, and the contexts that excite them or the `neuron` named."""

    regex: str | None = None
    neuron: str | None = None
    count: int = 10

    def check(self, model: Network, tokens: Readable, trace: Trace) -> None:
        """Refuse a question that has no answer on this data."""
        check_whole(self, count=1)
        if self.regex is None and self.neuron is None:
            raise UserError(
                "analysis=neurons needs analysis.neurons.regex=EXPRESSION, or analysis.neurons.neuron=NAME."
            )
        if self.regex is not None:
            probes.labels(model, model.read(tokens), self.regex)
        if self.neuron is not None:
            unit_of(self.neuron, model)

    def __call__(self, study: Study) -> None:
        """Add the tables to the study."""
        model, data, neuron, found = study.model, study.data, self.neuron, study.summary.setdefault("neurons", {})
        if self.regex is not None:
            head = data.head(probes.MAX_NUMBERS // model.hidden)
            table = probes.find_neurons(model, head, self.regex, self.count)
            found["tracking"], neuron = table.records(), neuron or table.column("neuron")[0]
            try:
                direction = probes.find_direction(model, head, self.regex)
                found |= {"correlation": direction.correlation, "accuracy": direction.accuracy}
                _tell(study, "Neurons", table, repr(direction))
            except UserError as error:
                _tell(study, "Neurons", table, f"No direction is fitted: {error}")
        assert neuron is not None
        highest, lowest = (probes.top_contexts(model, data, neuron, self.count, lowest=low) for low in (False, True))
        found |= {"neuron": neuron, "highest": highest.records(), "lowest": lowest.records()}
        _tell(study, "Neurons", highest, lowest)


@dataclass(frozen=True)
class Changes:
    """What changed from the checkpoint `before`, which is read with the same `model` settings."""

    before: str
    count: int = 10

    def check(self, model: Network, tokens: Readable, trace: Trace) -> None:
        """Refuse settings that are wrong."""
        check_whole(self, count=1)

    def __call__(self, study: Study) -> None:
        """Add the tables to the study."""
        source = replace(study.source, checkpoint=self.before)
        cells = {layer.cell.name for layer in study.model.layers} & {"tanh", "relu"}
        if cells:  # an early checkpoint may predict too little to show its own
            source = replace(source, nonlinearity="relu" if "relu" in cells else "tanh")
        before, _, _ = source.initial(study.model.wy.device, study.text)
        tables = changes.compare(before, study.model, study.data, self.count)
        study.summary["changes"] = {name: table.records() for name, table in tables._asdict().items()}
        _tell(study, "Changes", f"From {self.before}:", *tables)
