"""Exact expected returns on FrozenLake and Blackjack, from their rules: of a policy, or with none, of the best play."""

from collections.abc import Callable
from functools import cache
from itertools import product
from typing import Any

import numpy as np

from tensor_computer.agents.control.environments import make

CARDS = {card: (4 if card == 10 else 1) / 13 for card in range(1, 11)}  # the deck is endless


def frozen_lake(policy: Callable[[Any], int] | None = None, name: str = "FrozenLake8x8-v1") -> float:
    """Within the limit on steps. The best play watches the clock, which no policy can see."""
    environment = make(name)
    moves = environment.unwrapped.P
    allowed = {state: [policy(state)] if policy else [*moves[state]] for state in moves}
    values = np.zeros(len(moves))
    for _ in range(environment.spec.max_episode_steps):
        values = np.array(
            [
                max(
                    sum(p * (r + (0 if end else values[to])) for p, to, r, end in moves[state][a])
                    for a in allowed[state]
                )
                for state in moves
            ]
        )
    return float(values[0])


def blackjack(policy: Callable[[Any], int] | None = None) -> float:
    """Under `Blackjack-v1`'s rules, Sutton and Barto's: a natural beats any hand but the dealer's own natural."""

    @cache
    def playing(hard: int, ace: bool, showing: int, natural: bool) -> float:
        if hard > 21:
            return -1.0
        total = _total(hard, ace)
        stick = 1 - {1: CARDS[10], 10: CARDS[1]}.get(showing, 0) if natural else _sticking(total, showing, showing == 1)
        hit = sum(p * playing(hard + card, ace or card == 1, showing, False) for card, p in CARDS.items())
        return (stick, hit)[policy((total, showing, int(total > hard)))] if policy else max(stick, hit)

    deals = product(CARDS, repeat=3)
    return sum(CARDS[a] * CARDS[b] * CARDS[c] * playing(a + b, 1 in (a, b), c, {a, b} == {1, 10}) for a, b, c in deals)


def _total(hard: int, ace: bool) -> int:
    return hard + 10 if ace and hard <= 11 else hard


@cache
def _sticking(total: int, hard: int, ace: bool) -> float:
    """The player's return against a dealer with this hand, who draws to 17."""
    if (dealer := _total(hard, ace)) >= 17:
        return 1.0 if dealer > 21 else float(np.sign(total - dealer))
    return sum(p * _sticking(total, hard + card, ace or card == 1) for card, p in CARDS.items())
