//! One device as the server lists it.

use std::net::IpAddr;

use netsluice_inventory::Record;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{AddressLimits, Product};

const MAX_TEXT_CHARS: usize = 255;

/// All that is kept of a device.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Row {
    pub id: String,
    pub name: Option<String>,
    /// As the server wrote it, with its prefix length.
    address: Option<String>,
    os: Option<String>,
    model: Option<String>,
    role: Option<String>,
    site: Option<String>,
    tags: Vec<String>,
}

impl Row {
    /// None if it is not a device in full, as when the server is not the product that it was said to be.
    pub fn read(product: Product, device: &Value) -> Option<Self> {
        let first = |places: &[&str]| {
            places.iter().find_map(|place| device.pointer(place)?.as_str().and_then(plain))
        };
        let (label, mark, os, site): (_, _, &[_], _) = match product {
            Product::NetBox => ("slug", "primary_ip", &["/platform/slug"], "/site/slug"),
            Product::Nautobot => (
                "name",
                "primary_ip4",
                &[
                    "/platform/network_driver_mappings/pyats",
                    "/platform/network_driver",
                    "/platform/name",
                ],
                "/location/name",
            ),
        };
        device.get(mark)?;
        let role = ["role", "device_role"].into_iter().find_map(|key| device[key][label].as_str());
        let tags = device["tags"].as_array().into_iter().flatten();
        Some(Self {
            id: match &device["id"] {
                Value::Number(id) => id.to_string(),
                id => plain(id.as_str()?)?,
            },
            // A name is not tidied, or it could become another device's.
            name: first(&["/name"]).filter(|name| device["name"] == **name),
            address: first(&[
                "/primary_ip/address",
                "/primary_ip4/address",
                "/primary_ip6/address",
            ]),
            os: first(os),
            model: first(&["/device_type/model"]),
            role: role.and_then(plain),
            site: first(&[site]),
            tags: tags.filter_map(|tag| plain(tag[label].as_str()?)).collect(),
        })
    }

    pub fn ip(&self) -> Option<IpAddr> {
        let address: IpAddr = self.address.as_ref()?.split('/').next()?.parse().ok()?;
        Some(address.to_canonical())
    }

    /// None if it has no name.
    pub fn record(&self, product: Product, limits: &AddressLimits) -> Option<Record> {
        let (mut record, source) = (Record::new(self.name.clone()?), product.name());
        let address = match (self.ip(), &self.address) {
            (Some(ip), _) => match limits.refusal(ip) {
                None => Ok(ip.to_string()),
                Some(refusal) => Err(format!("its address in {source}, {ip}, {refusal}")),
            },
            (None, Some(_)) => Err(format!("its primary address in {source} is not an IP address")),
            (None, None) => Err(format!("it has no primary address in {source}")),
        };
        (record.address, record.no_address) = (address.clone().ok(), address.err());
        record.is_remote = true;
        record.os.clone_from(&self.os);
        record.model.clone_from(&self.model);
        record.role.clone_from(&self.role);
        record.site.clone_from(&self.site);
        record.tags.clone_from(&self.tags);
        Some(record)
    }
}

/// The server's text as one short line, with nothing that a terminal would act on.
pub fn plain(text: &str) -> Option<String> {
    let shown = |it: char| if it.is_control() { ' ' } else { it };
    let text: String = text.chars().take(MAX_TEXT_CHARS).map(shown).collect();
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn record(name: &str, address: &str) -> Option<Record> {
        let device = json!({"id": 1, "name": name, "primary_ip": {"address": address}});
        Row::read(Product::NetBox, &device)?.record(Product::NetBox, &AddressLimits::default())
    }

    #[test]
    fn only_an_allowed_ip_address_is_handed_on() {
        assert_eq!(record("r1", "::ffff:10.0.0.1/128").unwrap().address.unwrap(), "10.0.0.1");
        for address in ["169.254.169.254/32", "-oProxyJump=x", "host.example/24", "fe80::1%lo", ""]
        {
            let record = record("r1", address).unwrap();
            assert!(record.address.is_none() && record.no_address.is_some(), "{address}");
        }
    }

    #[test]
    fn any_name_is_kept_as_it_is_or_not_at_all() {
        let mut random = fastrand::Rng::with_seed(1);
        let alphabet: Vec<char> = "r1 \n\u{1b}é%{".chars().collect();
        for _ in 0..2000 {
            let name: String =
                (0..random.usize(..5)).map(|_| alphabet[random.usize(..alphabet.len())]).collect();
            let is_plain =
                !name.is_empty() && name.trim() == name && !name.contains(char::is_control);
            let kept = record(&name, "10.0.0.1/8").map(|it| it.name);
            assert_eq!(kept, is_plain.then_some(name));
        }
    }
}
