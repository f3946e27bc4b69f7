from pyats import aetest


class First(aetest.Testcase):
    @aetest.test
    def decide(self):
        aetest.skip.affix(section=Second, reason="not needed")
        aetest.skipIf.affix(section=First.later, condition=True, reason="not needed")
        aetest.skipUnless.affix(section=Third.check, condition=True, reason="needed")

    @aetest.test
    def later(self):
        self.failed()


class Second(aetest.Testcase):
    @aetest.test
    def check(self):
        self.failed()


class Third(aetest.Testcase):
    @aetest.test
    def check(self):
        pass
