"""Chains on a GPU, thousands in one launch. Each is a block of sixteen threads running the CPU's own `walk`."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from numba import cuda
from numba.cuda.extending import overload
from numpy.typing import NDArray

from tensor_computer.discrete import warp
from tensor_computer.discrete.lanes import ALL_LANES
from tensor_computer.learn.mcmc.chain import Chain
from tensor_computer.learn.mcmc.executors.stacks import Each, own
from tensor_computer.learn.mcmc.executors.threads import Executor, Job, NewChain
from tensor_computer.learn.mcmc.pruning import copy_slot
from tensor_computer.learn.mcmc.scoring import Cases, Rewards
from tensor_computer.learn.mcmc.walk import BEST, CURRENT, FIT, walk
from tensor_computer.statements.vocabulary import FIELDS, Row
from train_harness.cuda import Raw, cuda_kernel, keep_small, launch, mapped

CHAINS_PER_PROCESSOR = 16
REGISTERS = 128  # for each thread, so that so many chains fit on a multiprocessor
SLOWNESS = 250  # about how many times as long a chain takes as on a core
CASE_BYTES = 1 << 31  # for all blocks' copies of the cases' memory; long arrays get fewer blocks than chains


@overload(copy_slot, {"forceinline": True}, strict=False)
def _copy_slot(*_: Any) -> Callable[[Row, int, Row, int], None]:
    """A thread for each field. It is inlined some forty times, so it has to be short."""

    def copy(source: Row, old: int, destination: Row, new: int) -> None:
        field = np.uint64(min(cuda.threadIdx.x, FIELDS - 1))
        destination[np.uint64(new), field] = source[np.uint64(old), field]
        cuda.syncwarp(ALL_LANES)

    return copy


@cuda_kernel(max_registers=REGISTERS)
def advance(styles: Any, chains: Any, grammars: Any, templates: Any, cases: Any, rewards: Any, work: int) -> None:
    """Give every chain `work`. A block has its own memory for the cases, and takes its chains in turn."""
    keep_small()  # the walk waits mostly for its own instructions, which overflow the caches
    own_cases = own(cases, cuda.blockIdx.x)
    for n in range(cuda.blockIdx.x, len(styles), cuda.gridDim.x):
        walk(own(chains, n), own(grammars, styles[n]), templates, own_cases, own(rewards, n), work, True)


class _Resident(Chain):
    """What the host keeps of a chain that lives on the GPU: its state and its programs."""

    def __init__(self, model: Chain) -> None:
        self.templates, self.grammars, self.cases = model.templates, model.grammars, model.cases
        self.style, self.rewards = model.style, model.rewards
        self.arrays = model.arrays._replace(
            state=model.arrays.state.copy(), rows=np.zeros(model.arrays.rows.shape, "i8")
        )
        self.state = self.arrays.state[0]

    def use(self, cases: Cases) -> None:
        self.cases = cases
        self.begin(self.row(CURRENT))

    def state_dict(self) -> dict[str, Any]:
        """Nothing: together these chains hold a gigabyte, and each lives for seconds. The population keeps the best."""
        return {}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        pass


class CudaExecutor(Executor):
    """One GPU."""

    def __init__(self, new_chain: NewChain, device: torch.device) -> None:
        self.model, self.device = new_chain(), device
        super().__init__(partial(_Resident, self.model))
        self._copied = partial(Raw.of, device=device)
        by_style = Each(np.stack([grammar.kinds for grammar in self.model.grammars]))
        self._tables = [
            mapped(self._copied, np.ndarray, tables)
            for tables in (self.model.grammars[0]._replace(kinds=by_style), self.model.templates)  # type: ignore[arg-type]
        ]
        self._chains: Any = None
        self._source: Cases | None = None

    def threads(self) -> int:
        """How many chains it advances at once."""
        return CHAINS_PER_PROCESSOR * torch.cuda.get_device_properties(self.device).multi_processor_count

    def usual_chains(self) -> int:
        """As many as it advances at once."""
        return self.threads()

    def jobs(self, chains: Sequence[Chain], work: int) -> list[Job]:
        """One launch."""
        return [partial(self._advance, chains, work)]

    def round_length(self, chains: int, work: int) -> int:
        """The work that one thread of this machine gets through during a round."""
        return SLOWNESS * work

    def _advance(self, chains: Sequence[Chain], work: int) -> None:
        if chains[0].cases is not self._source:
            self._use(chains[0].cases, len(chains))
        states, rows = self._chains.state.entries, self._chains.rows.entries
        before = np.frombuffer(b"".join(chain.arrays.state.tobytes() for chain in chains), states.dtype)
        slots = before["length"].max()
        current = np.stack([chain.arrays.rows[CURRENT, :slots] for chain in chains])
        states.data[:, 0], rows.data[:, CURRENT, :slots] = self._copied(before).data, self._copied(current).data
        styles = torch.tensor([chain.style for chain in chains], device=self.device)
        columns = zip(*(chain.rewards for chain in chains), strict=True)
        rewards = Rewards._make(Each(torch.tensor(column, device=self.device)) for column in columns)
        launch(advance, self._blocks, warp.THREADS, styles, self._chains, *self._tables, self._cases, rewards, work)
        after = states.numpy()
        slots, wanted = max(after[name].max() for name in ("length", "best_length", "fit_length")), [CURRENT, BEST, FIT]
        found = Raw(rows.data[:, wanted, :slots], rows.dtype).numpy()
        for chain, state, its_rows in zip(chains, after.view(np.uint8), found, strict=True):
            chain.arrays.state.view(np.uint8)[:], chain.arrays.rows[wanted, :slots] = state, its_rows

    def _use(self, cases: Cases, chains: int) -> None:
        """Make room for these cases. The chains keep their programs."""
        self._source, rows = cases, self._chains and self._chains.rows
        self.model.use(cases)
        self._chains = self._cases = None  # freed before the next are made
        self._chains = mapped(partial(self._repeated, chains), np.ndarray, self.model.arrays)
        self._chains = self._chains._replace(rows=rows or self._chains.rows)
        self._blocks = max(1, min(chains, CASE_BYTES // cases.memory.nbytes))
        memory: Any = self._repeated(self._blocks, cases.memory)
        self._cases = mapped(self._copied, np.ndarray, cases._replace(memory=memory))

    def _repeated(self, count: int, array: NDArray[Any]) -> Each:
        data = self._copied(array).data
        return Each(Raw(data.expand(count, *data.shape).contiguous(), array.dtype))
