import csv
import glob
import os
import queue
import shutil
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from pyats import aetest


class Threads(aetest.Testcase):
    @aetest.test
    def workers_empty_a_queue(self):
        work, done = queue.Queue(), []

        def worker():
            while (number := work.get()) is not None:
                done.append(number)
                work.task_done()

        for _ in range(2):
            threading.Thread(target=worker, daemon=True).start()
        for number in range(5):
            work.put(number)
        work.join()
        work.put(None), work.put(None)
        assert sorted(done) == [0, 1, 2, 3, 4]

    @aetest.test
    def a_failure_in_a_thread_ends_only_the_thread(self):
        thread = threading.Thread(target=lambda: 1 / 0)
        thread.start()
        thread.join()
        assert not thread.is_alive()

    @aetest.test
    def a_future_keeps_its_failure(self):
        with ThreadPoolExecutor(2) as pool:
            for future in as_completed([pool.submit(self.failed, "from a pool")]):
                future.result()


class Folders(aetest.Testcase):
    @aetest.test
    def hold_what_is_written(self):
        top = Path(tempfile.mkdtemp())
        (top / "a/b").mkdir(parents=True)
        with open(top / "a/b/rows.csv", "w", newline="") as file:
            csv.writer(file).writerow([1, 2])
        shutil.copy(top / "a/b/rows.csv", top / "a/copy.csv")
        os.rename(top / "a/b", top / "a/c")
        assert sorted(path.name for path in top.rglob("*.csv")) == ["copy.csv", "rows.csv"]
        assert glob.glob(f"{top}/a/*/*.csv") == [f"{top}/a/c/rows.csv"]
        assert os.path.getsize(top / "a/copy.csv") == 5 and (top / "a/c/rows.csv").read_text() == "1,2\n"
        assert [sorted(names) for _, _, names in os.walk(top)] == [[], ["copy.csv"], ["rows.csv"]]
        shutil.rmtree(top)
        assert not top.exists()

    @aetest.test
    def must_exist_first(self):
        Path("no/such/folder.txt").write_text("")
