from pyats import aetest


class Essential(aetest.Testcase):
    must_pass = True

    @aetest.test
    def check(self):
        self.failed()

    @aetest.test
    def still_runs(self):
        pass


class Later(aetest.Testcase):
    @aetest.test
    def check(self):
        pass


class Tidy(aetest.CommonCleanup):
    @aetest.subsection
    def disconnect(self):
        pass
