from lib import limits
from pyats import aetest

parameters = {"mtu": 0}
site = "nowhere"


class Setup(aetest.CommonSetup):
    @aetest.subsection
    def modules_are_fresh(self):
        limits.uses.append(self)
        assert len(limits.uses) == 1


class Mtu(aetest.Testcase):
    groups = ("sanity",)
    owner = None

    @aetest.test
    def is_jumbo(self, mtu):
        assert mtu == limits.JUMBO

    @aetest.test
    def has_data(self, label=None):
        assert (site, self.owner, label) == ("ams", "noc", "ams-9000")


class Routing(aetest.Testcase):
    groups = ("sanity", "slow")

    @aetest.test
    def first(self):
        pass

    @aetest.test
    def second(self):
        pass


class Spare(aetest.Testcase):
    @aetest.test
    def only(self):
        pass


class Cleanup(aetest.CommonCleanup):
    @aetest.subsection
    def last(self):
        pass
