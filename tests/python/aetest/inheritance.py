from pyats import aetest


class Zulu(aetest.Testcase):
    uid = "mtu check"
    limit = 1500

    @aetest.setup
    def setup(self):
        self.mtu = 1500

    @aetest.test
    def zeta(self):
        assert self.mtu == self.limit

    @aetest.test
    def alpha(self):
        pass

    def helper(self):
        self.failed("from a helper")


class SameUid(Zulu):
    pass


class Alpha(Zulu):
    uid = "jumbo check"
    limit = 9000

    @aetest.test
    def own(self):
        self.helper()

    @aetest.test
    def zeta(self):
        super().zeta()


class Mixin:
    @aetest.test
    def mixed_in(self):
        pass


class Mixed(Mixin, aetest.Testcase):
    @aetest.test
    def own(self):
        assert self.uid == "Mixed"
