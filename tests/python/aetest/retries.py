from pyats import aetest

tries = []


class Flaky(aetest.Testcase):
    @aetest.retry(retries=3, retry_wait=0)
    @aetest.test
    def third_time(self):
        tries.append(1)
        assert len(tries) >= 3

    @aetest.retry(retries=2, retry_wait=0)
    @aetest.test
    def never(self):
        self.failed()

    @aetest.test
    def counted(self):
        assert len(tries) == 3


class Recovers(aetest.Testcase):
    @aetest.retry(retries=2, retry_wait=0)
    @aetest.test
    def second_time(self):
        tries.append(1)
        assert len(tries) == 5


@aetest.retry(retries=2, retry_wait=0)
class Whole(aetest.Testcase):
    @aetest.test
    def second_time(self):
        tries.append(1)
        assert len(tries) == 7


class Crashes(aetest.Testcase):
    @aetest.retry(retries=1, retry_wait=0)
    @aetest.test
    def errors(self):
        raise ValueError("bad")
