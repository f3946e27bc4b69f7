"""Checks on data that was collected beforehand."""

import ipaddress
import logging
import re

from pyats import aetest
from pyats.log.utils import banner
from pyats.results import Failed, Passed

logger = logging.getLogger(__name__)

TEST_DATA = {"r1": {"Gi1": "10.0.0.1/30", "Gi2": "10.0.0.5/30"}, "r2": {"Gi1": "10.0.0.2/30", "Gi2": "10.0.1.6/30"}}


class CommonSetup(aetest.CommonSetup):
    @aetest.subsection
    def load(self):
        logger.info(banner("Loading"))
        self.parent.parameters.update(data=TEST_DATA)


class Subnets(aetest.Testcase):
    """Both ends of a link share a subnet."""

    groups = ["addressing"]

    @aetest.test
    def names(self, data):
        assert all(re.fullmatch(r"r\d", name) for name in data)

    @aetest.test
    def links(self, data, steps):
        for link in data["r1"]:
            with steps.start(f"Check {link}", continue_=True) as step:
                if len({ipaddress.ip_interface(ends[link]).network for ends in data.values()}) > 1:
                    step.failed(f"{link} differs")

    @aetest.cleanup
    def so_far(self):
        assert self.result == Failed and Passed + Failed == Failed and not self.result


class CommonCleanup(aetest.CommonCleanup):
    @aetest.subsection
    def done(self):
        logger.info("done")


if __name__ == "__main__":
    aetest.main()
