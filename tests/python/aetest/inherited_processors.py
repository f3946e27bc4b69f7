from pyats import aetest


def suppress():
    return True


def only_look():
    pass


def fail(section):
    section.failed()


@aetest.processors(exception=[suppress])
class Suppressed(aetest.Testcase):
    @aetest.setup()
    def with_brackets(self):
        pass

    @aetest.test()
    def asserts(self):
        raise AssertionError

    @aetest.processors(exception=[only_look])
    @aetest.test
    def has_its_own(self):
        raise KeyError

    @aetest.test
    def raises_in_a_step(self, steps):
        with steps.start("step"):
            raise KeyError

    @aetest.test
    def fails(self):
        self.failed()


@aetest.processors(exception=[fail])
class Judged(aetest.Testcase):
    @aetest.test
    def raises(self):
        raise KeyError


class SuppressedInASection(aetest.Testcase):
    @aetest.processors(exception=[suppress])
    @aetest.test
    def after_a_failed_step(self, steps):
        with steps.start("step", continue_=True) as step:
            step.failed()
        raise KeyError
