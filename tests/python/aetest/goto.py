from pyats import aetest


class ToCleanup(aetest.Testcase):
    @aetest.test
    def jump(self):
        self.failed("down", goto=["cleanup"])

    @aetest.test
    def between(self):
        pass

    @aetest.cleanup
    def cleanup(self):
        pass


class ToNext(aetest.Testcase):
    @aetest.test
    def jump(self):
        self.passed("enough", goto=["next_tc"])

    @aetest.test
    def between(self):
        pass

    @aetest.cleanup
    def cleanup(self):
        pass


class FailedToNext(aetest.Testcase):
    @aetest.test
    def jump(self):
        self.failed("enough", goto=["next_tc"])

    @aetest.test
    def between(self):
        pass


@aetest.loop(outcome=["skipped", "passx", "passed"])
class Outcomes(aetest.Testcase):
    @aetest.test
    def jump(self, outcome):
        getattr(self, outcome)(goto=["cleanup"])

    @aetest.test
    def between(self):
        pass

    @aetest.cleanup
    def cleanup(self):
        pass


class ToMissingCleanup(aetest.Testcase):
    @aetest.test
    def jump(self):
        self.skipped("enough", goto=["cleanup"])

    @aetest.test
    def between(self):
        pass


class ToCommonCleanup(aetest.Testcase):
    @aetest.setup
    def jump(self):
        self.errored("lost", goto=["cleanup", "common_cleanup"])

    @aetest.test
    def between(self):
        pass

    @aetest.cleanup
    def cleanup(self):
        pass


class Between(aetest.Testcase):
    @aetest.test
    def check(self):
        pass


class Tidy(aetest.CommonCleanup):
    @aetest.subsection
    def disconnect(self):
        pass
