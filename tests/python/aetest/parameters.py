from pyats import aetest

parameters = {"mtu": 1500, "site": "lon", "fresh": lambda: [1]}


@aetest.parameters.parametrize(low=10)
def vlan(low, section):
    return low if section.uid == "parametrized" else 0


class Prepare(aetest.CommonSetup):
    @aetest.subsection
    def share(self, testscript):
        self.parent.parameters["peers"] = 2
        testscript.parameters.update(asn=65000)
        self.parameters["private"] = True


class Case(aetest.Testcase):
    parameters = {"mtu": 9000}

    @aetest.setup
    def prepare(self):
        self.parameters["local"] = 1
        self.count = 3

    @aetest.test
    def scopes(self, mtu, site, peers, asn, local):
        assert (mtu, site, peers, asn, local, self.count) == (9000, "lon", 2, 65000, 1, 3)

    @aetest.test
    def missing(self, private):
        pass

    @aetest.test
    def default(self, absent=5, mtu=1):
        assert (absent, mtu) == (5, 9000)

    @aetest.test
    def keywords(self, **kwargs):
        assert kwargs["site"] == "lon"

    @aetest.test
    def reserved_keywords(self, **kwargs):
        assert "steps" in kwargs and "section" in kwargs and "testscript" in kwargs

    @aetest.test
    def no_testbed(self, testbed):
        pass

    @aetest.test
    def called(self, fresh):
        assert fresh == [1] and callable(self.parameters["fresh"])

    @aetest.test
    def parametrized(self, vlan):
        assert vlan == 10
