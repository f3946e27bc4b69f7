from pyats import aetest


class Results(aetest.Testcase):
    @aetest.test
    def returns(self):
        return False

    @aetest.test
    def passes(self):
        self.passed("fine")
        raise RuntimeError("not reached")

    @aetest.test
    def asserts(self):
        assert 1500 == 9000, "wrong MTU"

    @aetest.test
    def raises(self):
        raise KeyError("vrf")

    @aetest.test
    def skips(self):
        self.skipped("no BGP")

    @aetest.test
    def blocks(self):
        self.blocked()

    @aetest.test
    def passes_with_exception(self):
        self.passx("known fault")

    @aetest.test
    def cannot_swallow_its_result(self):
        try:
            self.failed("down")
        except Exception:
            self.passed()

    @aetest.test
    def aborts(self):
        self.aborted("stop")

    @aetest.test
    def after_abort(self):
        pass
