"""Every IOS XE interface in the testbed's topology is up, and has the address that the topology gives it."""

from pyats import aetest


class Connect(aetest.CommonSetup):
    @aetest.subsection
    def connect(self, testbed):
        routers = testbed.find_devices(os="iosxe")
        for router in routers:
            router.connect()
        aetest.loop.mark(Interfaces, name=[router.name for router in routers])


class Interfaces(aetest.Testcase):
    @aetest.setup
    def read(self, testbed, name):
        self.device = testbed.devices[name]
        self.found = self.device.parse("show ip interface brief")["interface"]

    @aetest.test
    def match_the_topology(self, steps):
        for interface in self.device.interfaces.values():
            with steps.start(interface.name, continue_=True):
                found = self.found[interface.name]
                assert found["protocol"] == "up", "it is down"
                assert found["ip_address"] == str(interface.ipv4.ip), f"its address is {found['ip_address']}"
