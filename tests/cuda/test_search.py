import numpy as np
import pytest
import torch

from tensor_computer.learn.learner import Learner
from tensor_computer.learn.limits import Limits
from tensor_computer.learn.mcmc.executors import cuda
from tensor_computer.learn.mcmc.executors.threads import Executor
from tensor_computer.learn.mcmc.settings import Search
from tensor_computer.statements.vocabulary import ALL_OPERATIONS
from tensor_computer.tasks import classical
from tests.executors import mcmc_of, states
from train_harness.run import Run

SIMULATED_THREADS = 1  # the simulator has no warps, so its one thread calls the CPU's `walk`


def searches(task, device, chains, work, limits=None):
    settings = Search(chains, enumeration=False, round_work=work, patience=work)
    executors = Executor, lambda new_chain: cuda.CudaExecutor(new_chain, device)
    return [mcmc_of(task, settings, executor, limits) for executor in executors]


@pytest.mark.parametrize("task", [classical.maximum, classical.bubble_sort], ids=lambda t: t.name)
def test_chains_take_the_steps_that_they_take_on_threads(task, device):
    here, there = searches(task, device, chains=6 if device.type == "cpu" else 96, work=50_000)
    for _ in range(6):
        here.advance(here.round_work), there.advance(there.round_work)
        assert states(here) == states(there)
    assert there.population.restarts > len(there.population.chains)


@pytest.mark.gpu
def test_so_do_chains_with_every_operation_recursion_and_scratch():
    limits = Limits(operations=[op.name for op in ALL_OPERATIONS], recursion=True, scratch=16)
    here, there = searches(classical.bubble_sort, torch.device("cuda"), chains=96, work=100_000, limits=limits)
    for _ in range(4):
        here.advance(here.round_work), there.advance(there.round_work)
        assert states(here) == states(there)


def test_new_cases_reach_chains_that_share_a_block(device, monkeypatch):
    monkeypatch.setattr(cuda, "CASE_BYTES", 300_000)
    both = searches(classical.bubble_pass, device, chains=5, work=20_000)
    for search in both:
        search.advance(search.round_work)
        search.problem.counterexamples += classical.bubble_pass.training(np.random.default_rng(1), 20)
        search.catch_up()
        search.advance(search.round_work)
    assert states(both[0]) == states(both[1])
    assert both[1].executor._blocks < 5


def test_a_checkpoint_keeps_the_population_and_opens_on_threads(device):
    (here, there), (_, resumed) = (searches(classical.bubble_sort, device, chains=4, work=10_000) for _ in range(2))
    for _ in range(4):
        there.advance(there.round_work)
    for search in here, resumed:
        search.load_state_dict(there.state_dict())
        assert search.population.archive.keys() == there.population.archive.keys() != set()


@pytest.mark.slow
def test_the_kernel_compiles_with_lanes_as_threads(ptx):
    searches(classical.bubble_sort, torch.device("cpu"), chains=2, work=1)[1].advance(2)
    assert "vote.sync.ballot" in ptx["advance"]
    assert len(ptx["advance"].splitlines()) < 15_000  # beyond the instruction cache, speed falls with size
    assert "shfl.sync.bfly" in ptx["advance"]


@pytest.mark.gpu
def test_a_program_is_learned_on_a_gpu(monkeypatch):
    launches, launch = [], cuda.launch
    monkeypatch.setattr(cuda, "launch", lambda *arguments: launches.append(launch(*arguments)))
    learned = Learner(None, Search(enumeration=False)).learn(Run(quiet=True, device="cuda"), classical.sum_array)
    assert learned.solved
    assert launches
