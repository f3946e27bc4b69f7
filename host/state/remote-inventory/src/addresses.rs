//! The addresses that a source may name.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::IpNet;

/// Where clouds hand out a machine's own credentials.
const METADATA: [IpAddr; 8] = [
    IpAddr::V4(Ipv4Addr::new(169, 254, 169, 254)),
    IpAddr::V4(Ipv4Addr::new(169, 254, 170, 2)),
    IpAddr::V4(Ipv4Addr::new(100, 100, 100, 200)),
    IpAddr::V4(Ipv4Addr::new(168, 63, 129, 16)),
    IpAddr::V4(Ipv4Addr::new(192, 0, 0, 192)),
    IpAddr::V6(Ipv6Addr::new(0xfd00, 0xec2, 0, 0, 0, 0, 0, 0x254)),
    IpAddr::V6(Ipv6Addr::new(0xfd00, 0xec2, 0, 0, 0, 0, 0, 0x23)),
    IpAddr::V6(Ipv6Addr::new(0xfd20, 0xce, 0, 0, 0, 0, 0, 0x254)),
];

/// The networks that the operator allows. With none, any ordinary address is allowed.
#[derive(Clone, Debug, Default)]
pub struct AddressLimits(pub Vec<IpNet>);

impl AddressLimits {
    /// Why the address may not be used, if it may not.
    pub(crate) fn refusal(&self, address: IpAddr) -> Option<&'static str> {
        let address = address.to_canonical();
        // A wide network, such as 0.0.0.0/0, is not meant to include the special ones.
        let is_listed = |is_narrow: &dyn Fn(&IpNet) -> bool| {
            self.0.iter().any(|network| network.contains(&address) && is_narrow(network))
        };
        let reached = behind_nat64(address);
        if reached.is_unspecified() || reached.is_multicast() || reached == Ipv4Addr::BROADCAST {
            Some("is not the address of one host")
        } else if METADATA.contains(&reached) {
            let is_named = is_listed(&|network| network.prefix_len() == network.max_prefix_len());
            (!is_named).then_some("is that of a cloud's metadata service")
        } else if is_link_local(reached) {
            let is_meant = is_listed(&|network| {
                [network.network(), network.broadcast()].into_iter().all(is_link_local)
            });
            (!is_meant).then_some("is link-local, and --inventory-addresses does not name it")
        } else {
            let is_allowed = self.0.is_empty() || is_listed(&|_| true);
            (!is_allowed).then_some("is outside --inventory-addresses")
        }
    }
}

fn behind_nat64(address: IpAddr) -> IpAddr {
    match address {
        IpAddr::V6(it) if it.segments()[..6] == [0x64, 0xff9b, 0, 0, 0, 0] => {
            Ipv4Addr::from_bits(it.to_bits() as u32).into()
        }
        _ => address,
    }
}

fn is_link_local(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allows(networks: &[&str], address: &str) -> bool {
        let limits = AddressLimits(networks.iter().map(|it| it.parse().unwrap()).collect());
        limits.refusal(address.parse().unwrap()).is_none()
    }

    #[test]
    fn special_addresses_are_refused_in_any_spelling_and_under_wide_networks() {
        for networks in [&[][..], &["0.0.0.0/0", "::/0"]] {
            let special = "169.254.169.254 169.254.0.7 ::ffff:169.254.169.254 64:ff9b::a9fe:a9fe \
                fe80::1 fd00:ec2::254 100.100.100.200 168.63.129.16 0.0.0.0 :: 224.0.0.5 255.255.255.255";
            for address in special.split_whitespace() {
                assert!(!allows(networks, address), "{address}");
            }
            for address in ["10.0.0.1", "127.0.0.1", "2001:db8::1", "100.100.100.201"] {
                assert!(allows(networks, address), "{address}");
            }
        }
    }

    #[test]
    fn listed_networks_shut_out_all_others() {
        let networks = ["10.1.0.0/16", "2001:db8::/32"];
        for address in ["10.1.255.1", "::ffff:10.1.0.1", "2001:db8::1"] {
            assert!(allows(&networks, address), "{address}");
        }
        for address in ["10.2.0.1", "127.0.0.1", "2001:db9::1", "64:ff9b::a01:1"] {
            assert!(!allows(&networks, address), "{address}");
        }
        assert!(!allows(&["::/0"], "::ffff:10.1.0.1"));
    }

    #[test]
    fn a_special_address_has_to_be_meant() {
        assert!(allows(&["169.254.0.0/16"], "169.254.0.7"));
        assert!(!allows(&["169.254.0.0/15"], "169.254.0.7"));
        assert!(!allows(&["169.254.0.0/16"], "169.254.169.254"));
        assert!(allows(&["100.100.100.200/32"], "100.100.100.200"));
    }
}
