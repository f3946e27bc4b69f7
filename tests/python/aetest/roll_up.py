from pyats import aetest


class Pair(aetest.Testcase):
    @aetest.test
    def first(self, pair):
        getattr(self, pair[0])()

    @aetest.test
    def second(self, pair):
        getattr(self, pair[1])()


aetest.loop.mark(
    Pair,
    pair=[
        ("skipped", "skipped"),
        ("skipped", "passed"),
        ("passx", "passed"),
        ("passx", "blocked"),
        ("failed", "blocked"),
        ("failed", "errored"),
    ],
)


class Empty(aetest.Testcase):
    pass
