from pyats import aetest

seen = []


def note(section):
    seen.append(section.uid)


def refuse():
    return False


def insist():
    raise AssertionError("not ready")


def crash():
    raise ValueError("bad")


def fail_section(section):
    section.failed("counters rose")


def fail_processor(processor):
    processor.failed("counters rose")


def forgive(section, exc_type, exc_value, exc_traceback):
    return exc_type is KeyError


@aetest.processors(pre=[note], post=[note])
class Case(aetest.Testcase):
    @aetest.processors.pre(note)
    @aetest.test
    def noted(self):
        assert seen == ["Case", "noted"]

    @aetest.processors.pre(refuse)
    @aetest.test
    def refused(self):
        self.failed()

    @aetest.processors.pre(insist)
    @aetest.test
    def not_ready(self):
        pass

    @aetest.processors.pre(crash)
    @aetest.test
    def crashed_before(self):
        pass

    @aetest.processors.post(crash)
    @aetest.test
    def crashed_after(self):
        pass

    @aetest.processors.post(insist)
    @aetest.test
    def asserted_after(self):
        pass

    @aetest.processors.post(fail_section)
    @aetest.test
    def failed_after(self):
        pass

    @aetest.processors.post(fail_processor)
    @aetest.test
    def processor_failed(self):
        pass

    @aetest.processors.exception(forgive)
    @aetest.test.loop(fault=["KeyError", "ValueError"])
    def forgiven(self, fault):
        raise {"KeyError": KeyError, "ValueError": ValueError}[fault]
