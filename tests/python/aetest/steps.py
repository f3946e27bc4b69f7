from pyats import aetest


class Steps(aetest.Testcase):
    @aetest.test
    def stops_at_failure(self, steps):
        with steps.start("one"):
            pass
        with steps.start("two") as step:
            step.failed("down")
        with steps.start("three"):
            pass

    @aetest.test
    def continues(self, steps):
        with steps.start("one", continue_=True):
            raise AssertionError("down")
        with steps.start("two") as step:
            step.passx("known")

    @aetest.test
    def error_in_step(self, steps):
        with steps.start("one", continue_=True):
            raise ValueError("bad")
        with steps.start("two"):
            pass

    @aetest.test.loop(outcome=["passed", "skipped", "blocked", "passx", "errored", "aborted"], keep=[True] * 6)
    def continuing(self, steps, outcome, keep):
        with steps.start("one", continue_=keep) as step:
            getattr(step, outcome)("why")
        with steps.start("two"):
            pass

    @aetest.test.loop(outcome=["passed", "skipped", "blocked", "passx", "errored", "aborted"])
    def stopping(self, steps, outcome):
        with steps.start("one") as step:
            getattr(step, outcome)("why")
        with steps.start("two"):
            pass

    @aetest.test
    def only_skipped(self, steps):
        with steps.start("one") as step:
            step.skipped()
