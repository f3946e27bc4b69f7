from pyats import aetest


class Tidy(aetest.CommonCleanup):
    @aetest.subsection
    def disconnect(self):
        pass


class Prepare(aetest.CommonSetup):
    @aetest.subsection
    def connect(self):
        self.failed("unreachable")

    @aetest.subsection
    def carry_on(self):
        pass


class Case(aetest.Testcase):
    @aetest.test
    def check(self):
        pass


@aetest.loop(vlan=[1, 2])
class Looped(aetest.Testcase):
    @aetest.test
    def check(self):
        pass


@aetest.skip("not today")
class Skipped(aetest.Testcase):
    pass
