"""Workers in other processes take strategies off the search's own thread."""

import os
import sys
from contextlib import closing, suppress
from functools import partial
from operator import methodcaller

import pytest

from benchmarks.tree_scaling import SimulatedActor
from tensor_computer.learn.trees import workers
from tensor_computer.learn.trees.workers import ParallelSearch
from tests.trees.test_search import failures, searched, task
from train_harness.actors import DaskActor, LocalActor


@pytest.fixture(autouse=True)
def short_turns(monkeypatch):
    monkeypatch.setattr(workers, "FIRST_WORK", 0)
    monkeypatch.setattr(workers, "STARTING_WORK", 0)
    monkeypatch.setattr(workers, "TURN_WORK", 4_000_000)


def outcome(actors):
    schema, known, fresh = task("map of a filter")
    with closing(ParallelSearch(lambda: actors, schema, known)) as search:
        found = searched(search)
    assert failures(schema, found, known + fresh) == []
    return search.work


class LostActor(SimulatedActor):
    def receive(self):
        raise ConnectionError


def test_workers_shorten_the_search_and_lost_ones_leave_it_as_it_was():
    alone = outcome([LostActor] * 3)
    assert outcome([SimulatedActor] * 4) < alone


def test_a_process_finds_the_same_each_time():
    schema, known, _ = task("states")
    states = []
    for _ in range(2):
        with closing(ParallelSearch(lambda: [LocalActor], schema, known)) as search:
            for _ in range(6):
                search.advance()
            assert search.tried > sum(search.state_dict()["threads"][at]["tried"] for at in (0, 1))
            states.append((search.tried, search.candidates()))
    assert states[0] == states[1]


def test_a_process_hands_on_its_errors_and_its_end():
    with closing(LocalActor(partial(methodcaller, "upper"))) as actor:
        actor.send("a")
        assert actor.receive() == "A"
        actor.send(1)
        with pytest.raises(AttributeError):
            actor.receive()
    with closing(LocalActor(partial(partial, os._exit))) as actor:
        actor.send(1)
        with pytest.raises(ConnectionError):
            actor.receive()


def test_a_process_starts_although_a_script_has_put_a_path_object_on_the_import_path(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "path", [*sys.path, tmp_path])
    with closing(LocalActor(partial(methodcaller, "upper"))) as actor:
        actor.send("a")
        assert actor.receive() == "A"


def test_a_dask_worker_keeps_its_actor_until_it_is_lost():
    from train_harness.cluster import connected

    with connected(1) as client:
        (address,) = client.nthreads()
        with closing(DaskActor(client, address, partial(partial, dict.setdefault, {}, "first"))) as actor:
            for message in (1, 2):
                actor.send(message)
                assert actor.receive() == 1
            with suppress(OSError):
                client.run(os._exit, 1)
            actor.send(3)
            with pytest.raises(ConnectionError):
                actor.receive()
