"""Finds the rules that a network's memory follows. No label is used, and no list of known variables.

1. The features are the directions of the state that tell most about the network's next several predictions, beyond
   what the last few symbols tell. That is a reduced-rank regression.
2. A rule's gain is the variance of the features that its value explains. Simple rules are tried for every trigger.
3. The best is refined by hill climbing, what it explains is taken out of the features, and so on.

Shapes: P positions, S numbers in a state, V symbols, D features, N rules.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from extraction.language.compiled import accumulate
from extraction.language.corpus import Corpus, means, spelled, totals
from extraction.language.rules import CLASSES, Action, Rule, SymbolClass, Trigger, fires
from umrnn.compiled.matrices import Array

FEATURES = 24
AHEAD = 12  # predictions
RARE = 1e-4  # a probability below which a symbol's changes count for less
LANES = 64
SINGLES, PAIRS = 128, 96  # triggers of one symbol, and of two
LEAST_OCCURRENCES = 16  # of a trigger
OPPOSED = 8  # the triggers that are tried as the end of what each one begins
SEED_LIMITS = 8, 48
KEPT_SEEDS = 512
LIMITS = 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 80, 96, 128, 192, 256
TRIGGER_COST = 0.1  # the share of a rule's gain that each trigger must add
MAX_STEPS = 8
ROUNDING = 0.01  # of a sum of squares in float32, which must not pass for the spread of a rule that has none
REMOVED_RANGES = 16  # of a found rule's values, each of whose mean features are taken out
LEAST_GAIN = 0.003  # as a share of the features' variance


def memory_features(corpus: Corpus) -> Tensor:
    """(P, D): what each state says of the coming predictions, less the usual for its context and its age."""
    predictions = corpus.predictions
    running = (corpus.within(predictions) / (predictions.mean(0) + RARE).sqrt()).cumsum(0)
    coming = running[(torch.arange(len(corpus)) + AHEAD).minimum(corpus.lasts)] - running
    ages = (corpus.data.ages + 1).log2().long()  # a fresh state takes a while to settle
    shared = corpus.whitening @ (corpus.squashed.T @ (coming - means(ages, coming))) / len(corpus)
    directions, sizes, _ = torch.linalg.svd(shared, full_matrices=False)
    # The root is a compromise: at full size one strong variable hides the others, and whitened, noise does.
    features = corpus.squashed @ (corpus.whitening.T @ (directions * sizes.sqrt())[:, :FEATURES])
    return features - means(ages, features)


class Search:
    """The search on one corpus."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus, features = corpus, memory_features(corpus)
        self.features = corpus.within(features)
        jumps = features.diff(dim=0, prepend=features[:1]) * (corpus.data.ages > 0)[:, None]
        spellings, tokens = spelled(corpus.model), corpus.data.inputs
        paired = (corpus.earlier(1) + 1) * len(spellings) + tokens
        pairs = _moving(paired, jumps - means(tokens, jumps), PAIRS)
        pairs = pairs[pairs >= len(spellings)]
        # Positions of one kind fire the same triggers: they end in one of the pairs, or else in the same symbol.
        keys, kinds = paired.where(torch.isin(paired, pairs), tokens).unique(return_inverse=True)
        endings = [(["", *spellings][key // len(spellings)], spellings[key % len(spellings)]) for key in keys.tolist()]
        singles = [(spellings[token],) for token in _moving(tokens, jumps, SINGLES).tolist()]
        triggers: list[Trigger] = [*singles, *(ending for ending in endings if ending[0]), *CLASSES]
        fired = {trigger: [n for n, ending in enumerate(endings) if fires(trigger, *ending)] for trigger in triggers}
        self.fired = {trigger: np.array(own) for trigger, own in fired.items() if own}
        sums = totals(kinds, jumps)
        self.headings = functional.normalize(torch.stack([sums[own].sum(0) for own in self.fired.values()]))
        # Each kind has a twin for the first position of a sequence, before which the value is 0.
        self.kind_count, self.kinds = len(keys), (kinds + len(keys) * (corpus.data.ages == 0)).numpy()

    def rules(self) -> Iterator[Rule]:
        """Each is the best that is found for what the earlier ones leave unexplained."""
        seeds, whole = list(self._seeds()), self.features.square().sum()
        seeds = [seeds[n] for n in self._scores(seeds, self.features).argsort(descending=True)[:KEPT_SEEDS]]
        while seeds:
            rule = self._refined(seeds.pop(int(self._scores(seeds, self.features).argmax())))
            count = min(REMOVED_RANGES, rule.limit + 1)
            ranges = self.corpus.values(rule.run) * count // (rule.limit + 1)
            explained = self.corpus.within(self.corpus.regression(ranges, count, self.features)[ranges])
            if not explained.square().sum() > LEAST_GAIN * whole:
                return
            self.features -= explained
            yield rule

    def _loadings(self, rules: Sequence[Rule], features: Tensor) -> Tensor:
        """(N, D): each feature's product with each rule's values, once those are centred within contexts and scaled."""
        found, contexts, sizes = [], self.corpus.contexts.numpy(), self.corpus.sizes.numpy()
        for start in range(0, len(rules), LANES):
            some = rules[start : start + LANES]
            sums, state = (np.zeros((rows, LANES), np.float32) for rows in (len(sizes) + features.shape[1], 3))
            state[0, : len(some)] = [rule.limit for rule in some]
            accumulate(self.kinds, contexts, features.numpy(), self._updates(some), state, sums)
            spread = state[2] - (1 / sizes).astype(np.float32) @ np.square(sums[: len(sizes)])
            floor = LEAST_OCCURRENCES + ROUNDING * state[2]
            found.append((sums[len(sizes) :] / np.sqrt(spread + floor)).T[: len(some)])
        return torch.from_numpy(np.concatenate(found))

    def _scores(self, rules: Sequence[Rule], features: Tensor) -> Tensor:
        """Each rule's gain, less the cost of its triggers. One that can only rise is a clock, and scores nothing."""
        kept = [(1 - TRIGGER_COST) ** len(rule.actions) if rule.can_fall else 0 for rule in rules]
        return self._loadings(rules, features).square().sum(1) * torch.tensor(kept)

    def _updates(self, rules: Sequence[Rule]) -> Array:
        updates = np.zeros((2, self.kind_count, 2, LANES), np.float32)
        for lane, rule in enumerate(rules):
            updates[0, :, :, lane] = rule.otherwise.value
            for trigger, action in reversed(rule.branches):
                updates[0, self.fired[trigger], :, lane] = action.value
        updates[1, :, 1] = updates[0, :, 1]
        return updates.reshape(-1, 2, LANES)

    def _seeds(self) -> Iterator[Rule]:
        """For each trigger: a toggle, counters from it, and flags that end at a class or where the state jumps back."""
        triggers = list(self.fired)
        classes = [trigger for trigger in triggers if isinstance(trigger, SymbolClass)]
        opposed = (self.headings @ self.headings.T).argsort(1)[:, :OPPOSED].tolist()
        for trigger, others in zip(triggers, opposed, strict=True):
            yield Rule({trigger: Action.TOGGLE})
            for limit in SEED_LIMITS:
                yield Rule({trigger: Action.RESET}, Action.RAISE, limit)
            for end in dict.fromkeys([*(triggers[n] for n in others), *classes]):
                if end != trigger:
                    yield Rule({trigger: Action.RAISE, end: Action.RESET})

    def _refined(self, rule: Rule) -> Rule:
        """Climb from a rule. Its neighbours are first ranked on its own direction alone, which is quick."""
        for _ in range(MAX_STEPS):
            neighbours = list(self._neighbours(rule))
            along = self.features @ self._loadings([rule], self.features).T
            ranked = self._scores(neighbours, along).argsort(descending=True)
            finalists = [rule, *(neighbours[n] for n in ranked[: LANES - 1])]
            if (best := finalists[int(self._scores(finalists, self.features).argmax())]) is rule:
                break
            rule = best
        return rule

    def _neighbours(self, rule: Rule) -> Iterator[Rule]:
        """The rules that differ in their limit, or by one trigger that is dropped, exchanged or added."""
        actions = [Action.RAISE, Action.RESET, Action.TOGGLE if rule.limit == 1 else Action.LOWER]
        if rule.otherwise is Action.RAISE:
            actions = [Action.RESET, Action.KEEP]
        if Action.TOGGLE not in rule.actions.values():
            yield from (replace(rule, limit=limit) for limit in LIMITS if limit != rule.limit)
        for dropped, action in rule.actions.items():
            others = {trigger: taken for trigger, taken in rule.actions.items() if trigger != dropped}
            yield replace(rule, actions=others)
            yield from (replace(rule, actions=others | {trigger: action}) for trigger in self.fired)
        for trigger in self.fired:
            yield from (replace(rule, actions={**rule.actions, trigger: action}) for action in actions)


def _moving(keys: Tensor, jumps: Tensor, count: int) -> Tensor:
    """The `count` values of `keys` (P,) that account for most of the `jumps` (P, D) of the features."""
    distinct, numbers, counts = keys.unique(return_inverse=True, return_counts=True)
    sizes = (totals(numbers, jumps).square().sum(1) / counts).where(counts >= LEAST_OCCURRENCES, 0)
    return distinct[sizes.argsort(descending=True, stable=True)[: min(count, int(sizes.count_nonzero()))]]
