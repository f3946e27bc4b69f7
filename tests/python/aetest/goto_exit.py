from pyats import aetest


class First(aetest.Testcase):
    @aetest.test
    def jump(self):
        self.failed("fatal", goto=["exit"])

    @aetest.test
    def between(self):
        pass


class Second(aetest.Testcase):
    @aetest.test
    def check(self):
        pass


class Tidy(aetest.CommonCleanup):
    @aetest.subsection
    def disconnect(self):
        pass
