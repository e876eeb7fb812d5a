"""An analysis's account of one prediction, for the terminal and `summary.json`."""

from dataclasses import dataclass

from train_harness.errors import UserError
from umrnn.explanation import Explanation
from umrnn.model import Network
from umrnn.parts import Part, name, parse
from umrnn.prediction import check_position, output_index
from umrnn.sequences import Sequences
from umrnn.study import Study

MAX_LISTED = 200


@dataclass(frozen=True)
class Request:
    """Which prediction an analysis explains, if any; how much it lists; and what else it ablates there."""

    position: int | None = None
    patterns: int = 10
    chains: int = 5
    ablate: list[str] | str | None = None
    inputs: int = 5
    neurons: int = 5
    target: str | int | None = None
    versus: str | int | None = None

    def parts(self, model: Network, data: Sequences) -> list[Part]:
        """What `ablate` names, once the request is known to suit this model and data."""
        if self.position is not None:
            check_position(self.position, len(data))
        for setting in ("ablate", "target", "versus"):
            if self.position is None and getattr(self, setting) not in (None, []):
                raise UserError(f"explain.{setting} needs a prediction to work on: add explain.position=N.")
        for setting in ("inputs", "neurons", "patterns", "chains"):
            if not 0 <= getattr(self, setting) <= MAX_LISTED:
                raise UserError(f"explain.{setting}={getattr(self, setting)}: must be from 0 to {MAX_LISTED}.")
        for output in filter(None, self.outputs):
            output_index(model, output)
        names = self.ablate if isinstance(self.ablate, list) else [self.ablate] if self.ablate else []
        return [parse(str(text), model) for text in names]

    @property
    def outputs(self) -> list[str | None]:
        """`target` and `versus`. On a command line, 7 is the symbol 7."""
        return [None if output is None else str(output) for output in (self.target, self.versus)]


def report(study: Study, request: Request) -> None:
    """Rank the inputs, neurons, patterns and chains at the requested position, and ablate what is named."""
    if request.position is None:
        return
    model, trace = study.model, study.trace
    why = Explanation(model, study.data, request.position, trace.depth, trace.scoring, *request.outputs)
    neurons = [ranked.pattern for ranked in why.neurons(request.neurons)]
    patterns, named = [ranked.pattern for ranked in why.patterns(request.patterns)], request.parts(model, study.data)
    inputs, chains = (
        why.table("inputs", request.inputs),
        why.table("chains", request.chains) if why.has_chains else None,
    )

    def ablated(parts: list[Part]) -> list[dict[str, object]]:
        return [{"name": name(part, model), **why.ablate(part)._asdict()} for part in parts]

    found = study.summary["explanation"] = {
        "position": request.position,
        "objective": why.objective.name,
        "value": why.objective(why.logits).item(),
        "inputs": inputs.records(),
        "neurons": ablated(neurons),
        "ablations": ablated([*(part for part in patterns if part not in named), *named]),
        "chains": chains.records() if chains else [],
    }
    if not why.objective.is_real:
        found |= {"target": model.outputs.labels[why.target], "probability": why.log_probabilities[why.target].exp()}
    tables = [
        inputs,
        why.ablations(neurons, "Neurons"),
        why.ablations(patterns, "Patterns"),
        why.ablations(named),
        chains,
    ]
    study.run.progress.say("\n\n".join([f"\n{why}", *(str(table) for table in tables if table and table.rows)]))
