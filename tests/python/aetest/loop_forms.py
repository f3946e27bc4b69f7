from pyats import aetest
from pyats.aetest.loop import Iteration


class Squares:
    def __init__(self, loopee, up_to):
        self.up_to = up_to

    def __iter__(self):
        return (Iteration(uid=f"square_{n}", parameters={"n": n * n}) for n in range(self.up_to))


@aetest.loop(["first", "second"], site=["ams", "fra"])
class Named(aetest.Testcase):
    @aetest.loop(["a", "b"])
    @aetest.test
    def positional(self, site):
        assert site == "ams"

    @aetest.test.loop(uids=["c"], n=[1])
    def shortcut(self, n):
        assert n == 1

    @aetest.loop(generator=Squares, up_to=3)
    @aetest.test
    def generated(self, n):
        assert n < 4


class Skipping(aetest.Testcase):
    @aetest.setup
    def setup(self):
        self.skipped()

    @aetest.test
    def after_a_skipped_setup(self, steps):
        with steps.start("skipped") as step:
            step.skipped()
        with steps.start("goes on"):
            aetest.runtime.uids = lambda *uids: "deselected" not in uids

    @aetest.test
    def deselected(self):
        self.failed()
