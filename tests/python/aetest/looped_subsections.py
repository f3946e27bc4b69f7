from pyats import aetest


class Prepare(aetest.CommonSetup):
    @aetest.subsection.loop(uids=["core", "edge"])
    def connect(self, section):
        if section.uid == "edge":
            self.skipped("not in this lab")


@aetest.loop(uids=["london", "paris"], site=["lon", "par"])
class Sites(aetest.Testcase):
    @aetest.test
    def named(self, site):
        assert self.uid == "london" and self.parameters["site"] == site


class Tidy(aetest.CommonCleanup):
    @aetest.subsection.loop(device=["r1", "r2"])
    def disconnect(self, device):
        assert device == "r2"
