//! What differs between the two APIs, apart from their rows.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Product {
    NetBox,
    Nautobot,
}

impl Product {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::NetBox => "NetBox",
            Self::Nautobot => "Nautobot",
        }
    }

    pub(crate) fn token_variable(self) -> &'static str {
        match self {
            Self::NetBox => "NETBOX_TOKEN",
            Self::Nautobot => "NAUTOBOT_TOKEN",
        }
    }

    pub(crate) fn authorization(self, token: &str) -> String {
        match self {
            // NetBox shows a new token together with its scheme, and people copy both.
            _ if token.starts_with("Bearer ") || token.starts_with("Token ") => token.to_owned(),
            Self::NetBox if token.starts_with("nbt_") => format!("Bearer {token}"),
            _ => format!("Token {token}"),
        }
    }

    /// Asks for what a row needs and little more, in an order that no edit changes.
    pub(crate) fn layout(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::NetBox => &[
                ("ordering", "id"),
                ("fields", "id,name,primary_ip,platform,site,role,tags,device_type"),
                // For versions before 4.0, which ignore `fields`.
                ("exclude", "config_context"),
            ],
            Self::Nautobot => &[("sort", "id"), ("depth", "1")],
        }
    }

    pub(crate) fn active_status(self) -> &'static str {
        match self {
            Self::NetBox => "active",
            Self::Nautobot => "Active",
        }
    }

    /// Whether every version has this filter, so that it need not be tried out.
    pub(crate) fn surely_filters_by(self, key: &str) -> bool {
        let own: &[&str] = match self {
            Self::NetBox => &["site", "region", "tag"],
            Self::Nautobot => &["location", "tags"],
        };
        own.contains(&key) || ["name", "status", "role", "platform", "tenant"].contains(&key)
    }
}

/// As `--inventory` spells it.
impl fmt::Display for Product {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name().to_ascii_lowercase())
    }
}
