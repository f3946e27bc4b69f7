from pyats import aetest


@aetest.skip("not today")
class Skipped(aetest.Testcase):
    @aetest.test
    def check(self):
        self.failed()


class Some(aetest.Testcase):
    @aetest.skipIf(True, "no licence")
    @aetest.test
    def skipped_if(self):
        self.failed()

    @aetest.skipIf(False, "no licence")
    @aetest.test
    def kept_if(self):
        self.failed()

    @aetest.test
    @aetest.skipUnless(False, "needs BGP")
    def skipped_unless(self):
        self.failed()

    @aetest.skipIf(lambda: False, "a function is true")
    @aetest.test
    def function_as_condition(self):
        self.failed()

    @aetest.skip("all rounds")
    @aetest.test.loop(vlan=[1, 2])
    def looped(self, vlan):
        self.failed()
