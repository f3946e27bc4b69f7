from pyats import aetest


@aetest.loop(site=["lon 1", "par"])
class Sites(aetest.Testcase):
    @aetest.test.loop(vlan=[10, 20, 30], name=["users", "voice"])
    def uneven(self, site, vlan, name):
        assert name is not None

    @aetest.loop(args=("mtu", "link"), argvs=((1500, "Gi0/1"), (9000, "Te1")))
    @aetest.test
    def rows(self, mtu, link):
        assert mtu == 1500

    @aetest.test.loop(uids=["one", "two"], speed=[1, 10, 100])
    def named(self, speed):
        assert speed < 10

    @aetest.test.loop(a=[1, 2], b=[1], filler=7)
    def filled(self, b):
        assert b == 7

    @aetest.test.loop(vlan=[1, 1, 1])
    def repeated(self, vlan):
        pass

    @aetest.test.loop(item=[])
    def never(self, item):
        self.failed()

    @aetest.test.loop(peer=[{"ip": "10.0.0.1"}, ["a b", 2], None])
    def structured(self, peer):
        assert peer
