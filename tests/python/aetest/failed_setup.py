from pyats import aetest


@aetest.loop(outcome=["failed", "errored", "skipped", "blocked", "passx", "aborted"])
class Case(aetest.Testcase):
    @aetest.cleanup
    def tidy(self):
        pass

    @aetest.test
    def check(self):
        pass

    @aetest.test.loop(vlan=[10, 20])
    def each(self, vlan):
        pass

    @aetest.setup
    def prepare(self, outcome):
        getattr(self, outcome)("on purpose")
