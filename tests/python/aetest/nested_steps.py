from pyats import aetest


class Nested(aetest.Testcase):
    @aetest.test
    def inner_continues(self, steps):
        with steps.start("device") as device:
            with device.start("Gi1", continue_=True) as link:
                link.failed()
            with device.start("Gi2"):
                pass
        with steps.start("after"):
            pass

    @aetest.test
    def outer_continues(self, steps):
        with steps.start("device", continue_=True) as device:
            with device.start("Gi1") as link:
                link.failed()
            with device.start("Gi2"):
                pass
        with steps.start("after"):
            pass

    @aetest.test
    def section_result_in_step(self, steps):
        with steps.start("one", continue_=True):
            self.failed("from the section")
        with steps.start("two"):
            pass

    @aetest.test
    def passed_after_failed_step(self, steps):
        with steps.start("one", continue_=True) as step:
            step.failed()
        self.passed("all done")

    @aetest.test
    def skipped_after_passed_step(self, steps):
        with steps.start("one"):
            pass
        self.skipped()

    @aetest.test
    def reads_results(self, steps):
        with steps.start("one") as step:
            pass
        assert str(step.result) == "passed"
        assert [(detail.index, detail.name) for detail in steps.details] == [("1", "one")]

    @aetest.test
    def inner_stops(self, steps):
        with steps.start("device") as device, device.start("Gi1"):
            raise AssertionError("down")
        with steps.start("after"):
            pass

    @aetest.test
    def inner_error(self, steps):
        with steps.start("device", continue_=True) as device, device.start("Gi1") as link:
            link.errored()
        with steps.start("after"):
            pass

    @aetest.test
    def started_from_the_top(self, steps):
        with steps.start("device"), steps.start("Gi1") as link:
            link.passx()

    @aetest.test
    def passed_over_failed_child(self, steps):
        with steps.start("device") as device:
            with device.start("Gi1", continue_=True) as link:
                link.failed()
            device.passed()

    @aetest.test
    def outer_result_in_inner(self, steps):
        with steps.start("device", continue_=True) as device:
            with device.start("Gi1", continue_=True):
                device.failed()
            with device.start("Gi2"):
                pass

    @aetest.test
    def failed_after_errored_step(self, steps):
        with steps.start("one", continue_=True) as step:
            step.errored()
        raise AssertionError("down")

    @aetest.test
    def section_passed_in_step(self, steps):
        with steps.start("one"):
            self.passed()
        self.failed()
