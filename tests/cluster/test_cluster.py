"""A population on real worker processes, on loopback."""

import os
import runpy
import signal
import socket
import time
from copy import deepcopy
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from tensor_computer.learn.mcmc.executors.cluster import ClusterExecutor
from tensor_computer.learn.mcmc.executors.threads import Executor
from tensor_computer.learn.mcmc.settings import Search
from tensor_computer.tasks import classical
from tests.executors import mcmc_of, states
from train_harness import cluster
from train_harness.errors import UserError
from train_harness.launcher import launch
from train_harness.threads import in_parallel

WATCH = Path(__file__).parent / "watch"
SETTINGS = Search(5, enumeration=False, round_work=50_000, patience=50_000)


@pytest.fixture(scope="module")
def hosts(tmp_path_factory):
    log = tmp_path_factory.mktemp("hosts") / "log"
    runpy.run_path(str(WATCH / "sitecustomize.py"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WATCHED_HOSTS", str(log))
        patch.setenv("PYTHONPATH", str(WATCH), prepend=os.pathsep)
        yield log


@pytest.fixture(scope="module")
def client(hosts):
    with cluster.connected(2) as client:
        yield client


def searches(client, said):
    client.wait_for_workers(2)
    executors = Executor, partial(ClusterExecutor, client=client, say=said.append)
    return [mcmc_of(classical.bubble_sort, SETTINGS, executor) for executor in executors]


def advance(both, rounds):
    for _ in range(rounds):
        for search in both:
            search.advance(search.round_work)
        assert states(both[0]) == states(both[1])


def test_chains_take_the_steps_that_they_take_on_threads(client):
    both = searches(client, said := [])
    for chain in both[1].population.chains:
        chain.advance = None  # so all work is the workers'
    advance(both, 4)
    for search in both:
        search.problem.counterexamples += classical.bubble_sort.training(np.random.default_rng(1), 20)
        search.catch_up()
    advance(both, 4)
    np.testing.assert_equal(*(search.state_dict() for search in both))
    assert not said


def test_a_round_that_a_worker_has_begun_early_is_taken_back_if_the_work_changes(client):
    both = searches(client, [])
    for work in (50_000, 200_000, 100_000):
        for search in both:
            search.advance(work)
        client.run(time.sleep, 0.05)
        assert states(both[0]) == states(both[1])


@pytest.mark.parametrize("chains", [3, 7])
def test_a_search_resumed_on_other_workers_keeps_its_chains(chains):
    before, after = (mcmc_of(classical.bubble_sort, replace(SETTINGS, chains=n), Executor) for n in (5, chains))
    for _ in range(4):
        before.advance(before.round_work)
    after.load_state_dict(deepcopy(before.state_dict()))
    assert states(after)[:5] == states(before)[:chains]
    assert after.population.archive.keys() == before.population.archive.keys() != set()
    after.advance(after.round_work)


def test_a_command_finds_the_same_program_through_a_schedulers_address(client, tmp_path):
    for name, where in {"threads": "null", "workers": client.scheduler.address}.items():
        settings = [
            "+experiment=sum_array",
            "learn=search_only",
            "learn.search.enumeration=false",
            "budget.seconds=600",
        ]
        assert launch("train", [*settings, f"cluster={where}", f"hydra.run.dir={tmp_path / name}"]) == 0
    assert (tmp_path / "threads/program.asm").read_text() == (tmp_path / "workers/program.asm").read_text()


def test_a_scheduler_without_the_project_is_no_lost_worker(client, monkeypatch):
    def loads(*_, **__):
        raise ModuleNotFoundError("No module named 'tensor_computer'")

    _, there = searches(client, [])
    monkeypatch.setattr("distributed.scheduler.deserialize", loads)
    with pytest.raises(UserError, match="scheduler need this release"):
        there.advance(there.round_work)


def test_a_local_cluster_turns_to_loopback_alone(client, hosts):
    noted = [line.split(" ", 1) for line in hosts.read_text().splitlines()]
    assert {int(process) for process, _ in noted} >= {os.getpid(), *client.run(os.getpid).values()}
    assert {host for _, host in noted} == {"127.0.0.1"}


@pytest.mark.parametrize("given", [0, -1, 1000, True, 2.5, "two", "inproc://a/1", "tcp://:8786"])
def test_a_cluster_is_a_count_or_an_address(hosts, given):
    with pytest.raises(UserError, match="or an address"), cluster.connected(given):
        pass


def test_an_address_with_no_scheduler_is_refused(hosts, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with (
            pytest.raises(UserError, match="no Dask scheduler"),
            cluster.connected(f"127.0.0.1:{reserved.getsockname()[1]}"),
        ):
            pass


def test_killed_workers_change_nothing(client):
    here, there = both = searches(client, said := [])
    advance(both, 2)
    first, second = client.run(os.getpid).values()
    os.kill(first, signal.SIGSTOP)  # so that it dies with its share of the round still to do
    jobs = [*here.executor.jobs(here.population.chains, 50_000), *there.executor.jobs(there.population.chains, 50_000)]
    os.kill(first, signal.SIGKILL)
    in_parallel(jobs)
    assert len(said) == 1
    advance(both, 2)
    os.kill(second, signal.SIGKILL)
    advance(both, 3)
