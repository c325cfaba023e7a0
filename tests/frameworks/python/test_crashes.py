"""What a crashed worker leaves behind. It needs only the standard library, so that any version of Python can run it."""

import asyncio
import gc
import os
import sqlite3
import tempfile
import threading
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from socket import create_connection

import queuestone

POOL = ThreadPoolExecutor(4)


def consume(worker, handle):
    with create_connection((worker.beanstalkd.host, worker.beanstalkd.port)) as tube, tube.makefile("rb") as replies:
        while not worker.stopping.is_set():
            tube.sendall(b"reserve-with-timeout 5\r\n")
            reply = replies.readline().split()
            if reply[0] == b"RESERVED":
                replies.readline()
                handle()
                tube.sendall(b"delete %s\r\n" % reply[1])
                replies.readline()


def explore_crashes(start, **options):
    def scenario(emulator):
        emulator.beanstalkd.queue("default").create()
        emulator.beanstalkd.queue("default").send("job")
        emulator.start_workers(start)
        emulator.settled()

    result = queuestone.explore(scenario, effects=["crash"], **options)
    assert result.exhausted and result.coverage["effects"]["crash"] >= 3, result.summary


def threads_down_to(count):
    deadline = time.monotonic() + 10
    while threading.active_count() > count and time.monotonic() < deadline:
        gc.collect()
        time.sleep(0.05)
    return threading.active_count() <= count


class Crashes(unittest.TestCase):
    def setUp(self):
        self.ran = []
        self.threads = threading.active_count()

    def assert_nothing_left(self, spare=0):
        self.assertTrue(threads_down_to(self.threads + spare), threading.enumerate())
        self.assertEqual(self.ran, [])

    def guarded(self, work):
        @contextmanager
        def flushing():
            try:
                yield
            finally:
                self.ran.append("generator")

        try:
            with flushing():
                try:
                    work()
                except BaseException:
                    self.ran += ["except"]
                finally:
                    self.ran += ["finally"]
        finally:
            self.ran += ["outer finally"]

    def test_no_handler_runs(self):
        explore_crashes(lambda worker: self.guarded(lambda: consume(worker, lambda: worker.step("a", int))))
        self.assert_nothing_left()

    def test_its_threads_jobs_and_timers_die_with_it(self):
        def start(worker):
            threading.Thread(target=self.guarded, args=[threading.Event().wait]).start()
            threading.Thread(target=self.guarded, args=[lambda: time.sleep(2)]).start()
            threading.Timer(3600, self.ran.append, ["timer"]).start()
            POOL.submit(self.guarded, threading.Event().wait)
            with ThreadPoolExecutor(2) as pool:
                consume(worker, lambda: pool.submit(worker.step, "a", int).result())

        explore_crashes(start)
        self.assert_nothing_left(spare=4)
        self.assertEqual(POOL.submit(int).result(10), 0)

    def test_locks_and_transactions_are_given_back(self):
        lock = threading.Lock()

        def start(worker):
            db = sqlite3.connect(os.path.join(folder, "db"))

            def handle():
                with lock:
                    db.execute("insert into rows values (1)")
                    worker.step("between", int)
                    db.execute("insert into rows values (-1)")
                    db.commit()

            consume(worker, handle)

        with tempfile.TemporaryDirectory() as folder:
            db = sqlite3.connect(os.path.join(folder, "db"))
            db.execute("create table rows (amount)")
            explore_crashes(start)
            self.assertEqual(db.execute("select sum(amount) from rows").fetchone(), (0,))
            db.close()

    def async_worker(self):
        async def guarded(work):
            try:
                async with asyncio.Lock():
                    try:
                        await work
                    except BaseException:
                        self.ran += ["except"]
                    finally:
                        self.ran += ["finally"]
            finally:
                self.ran += ["outer finally"]

        async def start(worker):
            loop = asyncio.get_running_loop()

            async def step():
                await worker.step("a", lambda: asyncio.sleep(0))

            other = asyncio.create_task(guarded(loop.create_future()))
            await guarded(
                asyncio.to_thread(consume, worker, lambda: asyncio.run_coroutine_threadsafe(step(), loop).result())
            )
            await other

        return start

    def test_no_async_handler_runs(self):
        explore_crashes(self.async_worker())
        self.assert_nothing_left()

    def test_nor_on_the_callers_loop(self):
        async def scenario(emulator):
            emulator.beanstalkd.queue("default").create()
            emulator.beanstalkd.queue("default").send("job")
            emulator.start_workers(self.async_worker(), count=2)
            await emulator.settled()

        async def main():
            self.assertTrue((await queuestone.explore_async(scenario, effects=["crash"])).exhausted)
            await asyncio.sleep(0.2)
            self.assertEqual(asyncio.all_tasks(), {asyncio.current_task()})

        asyncio.run(main())
        self.assert_nothing_left()
