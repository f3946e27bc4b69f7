from pyats import aetest


def links():
    yield "Gi1"
    yield "Gi2"


class Prepare(aetest.CommonSetup):
    @aetest.subsection
    def mark(self):
        aetest.loop.mark(PerDevice, device=["r1", "r2"])


class PerDevice(aetest.Testcase):
    @aetest.setup
    def find(self, device):
        aetest.loop.mark(self.check, link=[f"{device}-a", f"{device}-b"])

    @aetest.test
    def check(self, link):
        assert link != "r2-b"


class Lazy(aetest.Testcase):
    @aetest.test.loop(link=links)
    def from_function(self, link):
        assert link == "Gi1"

    @aetest.test.loop(link=links())
    def from_generator(self, link):
        assert link == "Gi2"
