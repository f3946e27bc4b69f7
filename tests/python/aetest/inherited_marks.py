from pyats import aetest


def fail(section):
    section.failed()


def nothing():
    pass


@aetest.loop(mtu=[1500, 9000])
class Looped(aetest.Testcase):
    @aetest.test
    def check(self, mtu=1500):
        assert mtu == 1500


class LoopedToo(Looped):
    pass


@aetest.loop(mtu=[1400])
class LoopedOtherwise(Looped):
    pass


@aetest.processors(post=[fail])
class Judged(aetest.Testcase):
    @aetest.test
    def check(self):
        pass


class JudgedToo(Judged):
    pass


@aetest.processors(pre=[nothing])
class WithAnotherKind(Judged):
    pass


@aetest.processors(post=[nothing])
class WithTheSameKind(Judged):
    pass


@aetest.skip("not today")
class Skipped(aetest.Testcase):
    @aetest.test
    def check(self):
        self.failed()


class SkippedToo(Skipped):
    pass


@aetest.retry(retries=1, retry_wait=0)
class Retried(aetest.Testcase):
    @aetest.test
    def check(self):
        self.failed()


class RetriedToo(Retried):
    pass
