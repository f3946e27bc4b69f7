import logging

from genie.utils import Dq
from genie.utils.diff import Diff
from pyats import aetest

log = logging.getLogger(__name__)

TEST_DATA = {"vlans": {10: {"state": "active", "mtu": 1500}, 20: {"state": "suspended", "mtu": 9000}}}


class Queries(aetest.Testcase):
    @aetest.test
    def values(self):
        assert Dq(TEST_DATA).contains("active").get_values("vlans") == [10]
        assert Dq(TEST_DATA).value_operator("mtu", ">", 1500).reconstruct() == {"vlans": {20: {"mtu": 9000}}}
        assert Dq(TEST_DATA).contains("sus.*", regex=True).count() == 1
        assert Dq(TEST_DATA).get_values("mtu", 0) == 1500

    @aetest.test
    def none_suspended(self):
        assert not Dq(TEST_DATA).contains_key_value("state", "suspended")

    @aetest.test
    def none_shut(self):
        assert not Dq(TEST_DATA).contains_key_value("state", "shutdown")

    @aetest.test
    def difference(self):
        diff = Diff(TEST_DATA, {"vlans": {10: {"state": "active", "mtu": 1400}}})
        diff.findDiff()
        log.info("%s", diff)
        assert diff.diffs
        assert str(diff).splitlines()[:4] == [" vlans:", "  10:", "-  mtu: 1500", "+  mtu: 1400"]

    @aetest.test
    def no_difference(self):
        diff = Diff({"up": 1, "age": 1}, {"up": 1, "age": 2}, exclude=["age"])
        diff.findDiff()
        assert not diff.diffs and str(diff) == ""
