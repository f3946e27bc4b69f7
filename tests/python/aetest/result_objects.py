from ats import aetest
from ats.results import Aborted, Blocked, Errored, Failed, Passed, Passx, Skipped
from pyats.datastructures.logic import And, Not, Or
from pyats.results import Passed as PassedByTheNewName

RESULTS = [Failed, Passed, Aborted, Blocked, Skipped, Errored, Passx]


def show(*values):
    """Each value becomes a test's uid, which the comparison with pyATS covers."""
    aetest.loop.mark(Shown.value, [repr(value).replace(" ", "") for value in values])


class Setup(aetest.CommonSetup):
    @aetest.subsection
    def compute(self):
        show(
            [(result.name, result.code, bool(result), str(result), int(result)) for result in RESULTS],
            (Passed is PassedByTheNewName, Passed == "passed", sum([Passed, Failed]), Skipped + Passed),
            (Failed.clone(reason="why") == Failed, Failed.clone(reason="why").reason, Failed.reason),
            [And("a", "b")("a", "b"), And("a")("xay"), Or("^a$")("ab"), Not("a", "b")("a"), And("a")(), Not("a")()],
            [section.function.__name__ for section in Plain()],
            (Plain().uid, Plain().description, Plain()(), aetest.runtime.uids),
        )


class Shown(aetest.Testcase):
    @aetest.test
    def value(self):
        pass


class Plain(aetest.Testcase):
    """Has two sections."""

    @aetest.test
    def second(self):
        pass

    @aetest.setup
    def first(self):
        pass
