from pyats import aetest
from pyats.aetest.processors.bases import BaseContextProcessor

seen = []


class Watch(BaseContextProcessor):
    def __enter__(self):
        seen.append(f"enter_{self.section.uid}")

    def __exit__(self, kind, error, frames):
        seen.append(f"exit_{kind.__name__ if kind else self.section.result}")


class Refuse(BaseContextProcessor):
    def __enter__(self):
        return False

    def __exit__(self, kind, error, frames):
        seen.append("left_refuse")


class Complain(BaseContextProcessor):
    def __enter__(self):
        pass

    def __exit__(self, kind, error, frames):
        self.failed("afterwards")


@aetest.processors.context
def forgive(section):
    try:
        yield
    except KeyError:
        seen.append("forgiven")


@aetest.processors.noreport
def note():
    seen.append("pre")


class Sections(aetest.Testcase):
    @aetest.processors(Watch, pre=[note])
    @aetest.test
    def passes(self):
        seen.append("body")

    @aetest.processors(Watch)
    @aetest.test
    def fails(self):
        self.failed()

    @aetest.processors(Watch)
    @aetest.test
    def raises(self):
        raise KeyError

    @aetest.processors(forgive)
    @aetest.test
    def forgiven(self):
        raise KeyError

    @aetest.processors(forgive)
    @aetest.test
    def not_forgiven(self):
        raise ValueError

    @aetest.processors(Refuse)
    @aetest.test
    def refused(self):
        pass

    @aetest.processors(Complain)
    @aetest.test
    def complained_of(self):
        pass

    @aetest.test.loop(uids=lambda: ["-".join(seen)])
    def order(self):
        assert aetest.processors.get(Sections.passes, type_="pre")
