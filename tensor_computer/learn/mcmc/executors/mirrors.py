"""Two copies of a chain in different processes, kept equal by sending only the words that changed."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tensor_computer.learn.mcmc.chain import Chain

Changes: TypeAlias = dict[str, Any]  # a `state_dict`, with each array as the bytes of some places and of their words


class Mirror:
    """One of the two copies, with what the other is known to hold."""

    def __init__(self, chain: Chain) -> None:
        self.chain = chain
        self._shared = {name: words.copy() for name, words in self._words().items()}

    def changes(self) -> Changes:
        """What has changed here since the last exchange."""
        changes = self.chain.state_dict()
        for name, words in self._words().items():
            places = np.flatnonzero(words != self._shared[name])
            self._shared[name][places] = values = words[places]
            changes[name] = places.astype(np.int32).tobytes(), values.tobytes()
        return changes

    def apply(self, changes: Changes) -> None:
        """Take over what has changed in the other copy."""
        for name, words in self._words().items():
            places = np.frombuffer(changes[name][0], np.int32).astype(np.intp)
            words[places] = self._shared[name][places] = np.frombuffer(changes[name][1], np.int64)
        self.chain.style, self.chain.rewards = changes["style"], changes["rewards"]

    def is_unchanged_by(self, changes: Changes) -> bool:
        """Whether the other copy is as it was at the last exchange."""
        same_settings = (changes["style"], changes["rewards"]) == (self.chain.style, self.chain.rewards)
        return same_settings and not any(changes[name][0] for name in self._shared)

    def revert(self) -> None:
        """Undo the steps that the chain has taken since the last exchange."""
        for name, words in self._words().items():
            words[:] = self._shared[name]

    def _words(self) -> dict[str, NDArray[np.int64]]:
        parts = self.chain.state_dict().items()
        return {name: part.reshape(-1).view(np.int64) for name, part in parts if isinstance(part, np.ndarray)}
