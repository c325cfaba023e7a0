"""Workers of several shapes, through the real SDKs."""

import asyncio
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from azure.storage.queue import QueueClient, aio

import queuestone


class Ledger:
    def __init__(self):
        self.rows = []

    def add_once(self, order):
        if order not in self.rows:
            self.rows.append(order)

    async def has(self, order):
        return order in self.rows

    async def add(self, order):
        self.rows.append(order)

    async def put(self, order):
        self.add_once(order)


def client(worker, kind=QueueClient):
    return kind.from_connection_string(worker.connection_string, "orders", **worker.client_options)


def seed(emulator):
    emulator.seed({"queues": {"orders": {"messages": ["order 42"]}}})
    return Ledger()


def scenario_of(consume, count=1):
    def scenario(emulator):
        db = seed(emulator)
        emulator.start_workers(lambda worker: consume(worker, worker.watch("db", db)), count=count)
        emulator.settled()
        assert db.rows == ["order 42"]

    return scenario


def async_scenario_of(handle, count=1):
    async def scenario(emulator):
        db = seed(emulator)
        emulator.start_workers(lambda worker: consume_async(worker, worker.watch("db", db), handle), count=count)
        await emulator.settled()
        assert db.rows == ["order 42"]

    return scenario


def handle(queue, db, message, seconds=0):
    time.sleep(seconds)
    db.add_once(message.content)
    queue.delete_message(message)


def plain(worker, db, pause=lambda: None):
    queue = client(worker)
    while not worker.stopping.is_set():
        if message := queue.receive_message():
            handle(queue, db, message)
        else:
            pause()


def sleeps_between_polls(worker, db):
    plain(worker, db, lambda: time.sleep(0.2))


def polls_on_with_a_pool(worker, db):
    queue = client(worker)
    with ThreadPoolExecutor(4) as pool:
        while not worker.stopping.is_set():
            if message := queue.receive_message():
                pool.submit(handle, queue, db, message, 0.05)


def returns_what_stops_it(worker, db):
    thread = threading.Thread(target=plain, args=[worker, db])
    thread.start()
    return thread.join


def leaves_a_thread(worker, db):
    threading.Thread(target=plain, args=[worker, db]).start()


async def consume_async(worker, db, handle=lambda db, order: db.put(order)):
    async with client(worker, aio.QueueClient) as queue:
        while not worker.stopping.is_set():
            if message := await queue.receive_message():
                await handle(db, message.content)
                await queue.delete_message(message)
            else:
                await worker.stopping.wait(0.01)


async def check_then_act(db, order):
    if not await db.has(order):
        await db.add(order)


async def not_async(db, order):
    db.add_once(order)


@pytest.mark.parametrize(
    "consume", [sleeps_between_polls, polls_on_with_a_pool, returns_what_stops_it, leaves_a_thread, consume_async]
)
def test_no_false_alarm(consume):
    result = queuestone.explore(scenario_of(consume), max_faults=1)
    assert (result.exhausted, result.reason) == (True, None)
    assert {"crash", "shutdown", "failed-step"} <= set(result.coverage["effects"])


def test_async_workers_race_and_the_replay_fails():
    scenario = async_scenario_of(check_then_act, count=2)
    with pytest.raises(queuestone.ExploreError) as found:
        queuestone.explore(scenario, effects=["stall"])
    error = found.value
    assert (error.kind, error.faults[0]["step"], type(error.cause)) == ("fault", "db.add", AssertionError)
    with pytest.raises(queuestone.ExploreError) as again:
        queuestone.explore(scenario, replay=error.replay)
    assert again.value.faults == error.faults and again.value.runs < error.runs


def test_from_inside_a_loop():
    async def main():
        two = async_scenario_of(lambda db, order: db.put(order), count=2)
        assert (await queuestone.explore_async(two, max_faults=1)).exhausted
        assert queuestone.explore(async_scenario_of(not_async), max_faults=1).coverage["steps"] == ["db.add_once"]

    asyncio.run(main())


def test_a_step_that_would_block_the_loop_is_refused():
    with pytest.raises(queuestone.ExploreError, match="db.add_once is not async"):
        queuestone.explore(async_scenario_of(not_async, count=2))


def test_a_forgotten_await_is_no_pass():
    async def scenario(emulator):
        seed(emulator)
        client(emulator).receive_message()
        emulator.settled()

    with pytest.raises(queuestone.ExploreError, match="await emulator.settled"):
        queuestone.explore(scenario)


def test_a_scenario_that_hangs_is_left_behind():
    with pytest.raises(queuestone.ExploreError) as found:
        queuestone.explore(lambda emulator: threading.Event().wait(), timeout="200ms")
    assert found.value.kind == "hang"


def test_the_outcomes_of_pytest():
    with pytest.raises(queuestone.ExploreError, match="on purpose"):
        queuestone.explore(lambda emulator: pytest.fail("on purpose"))
    with pytest.raises(pytest.skip.Exception):
        queuestone.explore(lambda emulator: pytest.skip())


@pytest.mark.parametrize("options", [{"max_faults": -1}, {"effects": ["crsh"]}, {"timeout": 5}, {"replay": "x"}])
def test_a_wrong_option(options):
    with pytest.raises(queuestone.QueuestoneError):
        queuestone.explore(scenario_of(plain), **options)


def test_outside_explore_an_unhandled_error_is_a_crash(emulator):
    db, starts = seed(emulator), []

    def start(worker):
        starts.append(worker.name)
        if len(starts) == 1:
            raise ValueError("no settings")
        plain(worker, worker.watch("db", db))
        starts.append("stopped")

    workers = emulator.start_workers(start, name="biller")
    emulator.settled()
    workers.stop()
    assert (db.rows, starts) == (["order 42"], ["biller 1", "biller 1", "stopped"])


def test_a_worker_that_always_crashes(emulator):
    emulator.start_workers(lambda worker: 1 / 0)
    with pytest.raises(queuestone.QueuestoneError, match="crashed 5 times.*ZeroDivisionError"):
        emulator.settled()


def sends_and_waits(worker):
    client(worker).send_message("order 42")
    worker.stopping.wait()


async def sends_and_waits_async(worker):
    async with client(worker, aio.QueueClient) as queue:
        await queue.send_message("order 42")
    await worker.stopping.wait()


@pytest.mark.parametrize("start", [sends_and_waits, sends_and_waits_async])
def test_a_worker_that_only_waits_to_be_stopped_has_settled(emulator, start):
    emulator.queue("orders").create()
    emulator.start_workers(start)
    emulator.settled()
    assert emulator.queue("orders").counts()["ready"] == 1


def test_a_worker_with_a_loop_of_its_own_runs_no_handler():
    handled = []

    def consume(worker, db):
        try:
            asyncio.run(consume_async(worker, db))
        except BaseException as error:
            handled.append(error)

    assert queuestone.explore(scenario_of(consume), effects=["crash"]).exhausted
    assert handled == []


def test_under_a_tracer_such_as_coverage():
    threading.settrace(lambda *_: None)
    try:
        assert queuestone.explore(scenario_of(plain), max_faults=1).exhausted
    finally:
        threading.settrace(None)
