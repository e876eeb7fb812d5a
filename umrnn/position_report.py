"""An analysis's account of one prediction, for the terminal and `summary.json`."""

from dataclasses import dataclass

from train_harness.errors import UserError
from umrnn.explanation import Explanation, Neuron, Pattern, check_position, name, parse
from umrnn.model import SatRNN
from umrnn.study import Study, Table

MAX_LISTED = 200


@dataclass(frozen=True)
class Request:
    """Which prediction an analysis explains, if any; how much it lists; and what else it ablates there."""

    position: int | None = None
    patterns: int = 10
    chains: int = 5
    ablate: list[str] | str | None = None

    def parts(self, model: SatRNN, symbols: int) -> list[Pattern | Neuron]:
        """What `ablate` names, once the request is known to suit this model and a text of this length."""
        if self.position is not None:
            check_position(self.position, symbols)
        elif self.ablate:
            raise UserError("explain.ablate needs a prediction to work on: add explain.position=N.")
        for setting in ("patterns", "chains"):
            if not 0 <= getattr(self, setting) <= MAX_LISTED:
                raise UserError(f"explain.{setting}={getattr(self, setting)}: must be from 0 to {MAX_LISTED}.")
        names = self.ablate if isinstance(self.ablate, list) else [self.ablate] if self.ablate else []
        return [parse(str(text), model) for text in names]


def report(study: Study, request: Request) -> None:
    """Rank the patterns and chains at the requested position, and ablate each ranked or named one."""
    if request.position is None:
        return
    model, t, labels = study.model, request.position, study.model.vocabulary.labels
    explanation = Explanation(model, study.tokens, t, study.trace.depth, study.trace.scoring)
    strongest = [ranked.pattern for ranked in explanation.patterns(request.patterns)]
    parts = [*strongest, *request.parts(model, len(study.tokens))]
    ablations = {part: explanation.ablate(part) for part in parts}
    chains = [
        (chain, " ".join([labels[study.tokens[t - chain.offset]], *(f"h{j + 1}" for j in chain.neurons)]))
        for chain in explanation.chains(request.chains)
    ]
    target, probability = labels[study.tokens[t + 1]], explanation.log_probabilities[explanation.target].exp().item()
    study.summary["explanation"] = {
        "position": t,
        "target": target,
        "probability": probability,
        "ablations": [{"name": name(part, model), **effect._asdict()} for part, effect in ablations.items()],
        "chains": [{"offset": chain.offset, "flow": chain.flow, "path": path} for chain, path in chains],
    }
    tables = (
        Table(
            "Patterns, and the change in log P (nats) without each",
            ["removed", "attribution", "first order", "real"],
            [[name(part, model), *map(_brief, effect)] for part, effect in ablations.items()],
        ),
        Table("Strongest chains", ["flow", "offset", "path"], [[_brief(c.flow), c.offset, path] for c, path in chains]),
    )
    heading = f"\nPosition {t:,} reads {labels[study.tokens[t]]} and gives {target} a probability of {probability:.4g}."
    study.run.progress.say("\n\n".join([heading, *map(str, tables)]))


def _brief(value: float) -> float:
    return float(f"{value:.3g}")
