from pyats import aetest
from pyats.results import Failed


class OfASection(aetest.Testcase):
    @aetest.test
    def failed_by_hand(self, section):
        section.result = Failed

    @aetest.test
    def then_passed(self, section):
        section.result = Failed
        self.passed()


class OfATestcase(aetest.Testcase):
    @aetest.test
    def fails_it(self):
        self.result += Failed

    @aetest.test
    def later(self):
        pass
