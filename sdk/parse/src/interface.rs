//! Interface names in full, spelled as Genie spells them.

use std::borrow::Cow;

/// `Gi1/0/1` as `GigabitEthernet1/0/1`. An unknown type only gets a capital and loses its spaces.
pub fn expand(name: &str) -> Cow<'_, str> {
    expand_with(name, |short| {
        Some(match short {
            "Gi" | "Gig" | "GE" => "GigabitEthernet",
            "Et" | "Eth" => "Ethernet",
            "Fa" | "Fas" => "FastEthernet",
            "Tw" | "Two" => "TwoGigabitEthernet",
            "Fi" | "Fiv" => "FiveGigabitEthernet",
            "Te" | "Ten" | "Ten-GigabitEthernet" => "TenGigabitEthernet",
            "Twe" => "TwentyFiveGigE",
            "Fo" | "For" => "FortyGigabitEthernet",
            "Fif" => "FiftyGigE",
            "Fifty" => "FiftyGigabitEthernet",
            "Hu" | "Hun" => "HundredGigE",
            "TwoH" => "TwoHundredGigabitEthernet",
            "Fou" => "FourHundredGigE",
            "Po" | "PO" => "Port-channel",
            "BE" => "Bundle-Ether",
            "BAGG" => "Bridge-Aggregation",
            "Vl" => "Vlan",
            "BD" => "BDI",
            "Lo" | "lo" => "Loopback",
            "Tu" | "tu" => "Tunnel",
            "Se" | "Ser" => "Serial",
            "AT" => "ATM",
            "Ce" => "Cellular",
            "Di" => "Dialer",
            "Hs" => "HSSI",
            "M-E" => "M-Ethernet",
            "SEth" => "Service-Ethernet",
            "Vi" => "Virtual-Access",
            "Vp" => "Virtual-PPP",
            "Wl" => "Wlan-GigabitEthernet",
            "mgmt" => "mgmt",
            "pw" => "pseudowire",
            "vl" => "vasileft",
            "vr" => "vasiright",
            _ => return None,
        })
    })
}

/// [`expand`] with the abbreviations of IOS XR.
pub fn expand_iosxr(name: &str) -> Cow<'_, str> {
    expand_with(name, |short| {
        Some(match short {
            "Eth" => "Ethernet",
            "Fa" => "FastEthernet",
            "Gi" => "GigabitEthernet",
            "Te" => "TenGigE",
            "Tf" => "TwentyFiveGigE",
            "Fo" => "FortyGigE",
            "Fi" => "FiftyGigE",
            "Hu" => "HundredGigE",
            "Th" => "TwoHundredGigE",
            "Fh" => "FourHundredGigE",
            "BE" => "Bundle-Ether",
            "BV" => "BVI",
            "Mg" => "MgmtEth",
            _ => return None,
        })
    })
}

fn expand_with(name: &str, long_form: fn(&str) -> Option<&'static str>) -> Cow<'_, str> {
    let type_length =
        name.bytes().take_while(|&byte| byte.is_ascii_alphabetic() || byte == b'-').count();
    let (short, number) = name.split_at(type_length);
    let number = number.trim_ascii_start();
    if !name.bytes().any(|byte| byte.is_ascii_digit())
        || !name.bytes().any(|byte| byte.is_ascii_alphabetic())
    {
        return name.into();
    }
    if let Some(long) =
        long_form(short).filter(|_| number.starts_with(|first: char| first.is_ascii_digit()))
    {
        return [long, number].concat().into();
    }
    if !name.starts_with(|first: char| first.is_ascii_lowercase())
        && !name.contains(' ')
        && !name.as_bytes().array_windows().any(|word| word == b"ethernet")
    {
        return name.into();
    }
    let mut tidy = name.replace(' ', "").replace("ethernet", "Ethernet");
    if let Some(first) = tidy.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    tidy.into()
}

#[cfg(test)]
mod tests {
    use super::expand;

    #[test]
    fn names_are_spelled_out() {
        let cases = [
            ("Gi1/0/1.20", "GigabitEthernet1/0/1.20"),
            ("Gig 0/1", "GigabitEthernet0/1"),
            ("Se0/0/0:23", "Serial0/0/0:23"),
            ("port-channel7", "Port-channel7"),
            ("mgmt0", "mgmt0"),
            ("CPU", "CPU"),
        ];
        for (short, long) in cases {
            assert_eq!(expand(short), long);
        }
    }
}
