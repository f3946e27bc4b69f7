//! The `--inventory` flag, and the source that each kind stands for.

use std::fmt;
use std::str::FromStr;
use std::sync::{Arc, OnceLock, Weak};

use clap::ValueEnum;
use netsluice_imports::Plugins;
use netsluice_inventory::{Format, InventoryFiles, OsNames, Provider};
use netsluice_remote_inventory::Product;

use crate::Result;
use crate::remote_inventories::Remotes;

/// `KIND:WHERE`.
#[derive(Clone)]
pub struct InventoryArg {
    kind: Kind,
    place: String,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    Ansible,
    Nornir,
    Containerlab,
    Csv,
    Netbox,
    Nautobot,
}

impl FromStr for InventoryArg {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let parsed = text.split_once(':').filter(|(_, place)| !place.is_empty());
        let parsed = parsed.and_then(|(kind, place)| {
            Some(Self { kind: Kind::from_str(kind, true).ok()?, place: place.to_owned() })
        });
        parsed.ok_or_else(|| {
            let kinds = Kind::value_variants().iter().filter_map(Kind::to_possible_value);
            let kinds: Vec<_> = kinds.map(|kind| kind.get_name().to_owned()).collect();
            let example = Format::of(text.as_ref())
                .map_or("ansible:hosts.ini".to_owned(), |format| format!("{format}:{text}"));
            format!("write KIND:WHERE, such as {example}; the kinds are {}", kinds.join(", "))
        })
    }
}

/// Reads nothing yet, but a path that leads nowhere is refused at once.
pub fn provider(source: &InventoryArg, remotes: &mut Remotes) -> Result<Box<dyn Provider>> {
    let format = match source.kind {
        Kind::Ansible => Format::Ansible,
        Kind::Nornir => Format::Nornir,
        Kind::Containerlab => Format::Containerlab,
        Kind::Csv => Format::Csv,
        Kind::Netbox => return remotes.add(Product::NetBox, &source.place),
        Kind::Nautobot => return remotes.add(Product::Nautobot, &source.place),
    };
    Ok(Box::new(InventoryFiles::new(format, &source.place)?))
}

/// Asks the plugins what a name for a platform stands for. They load after the gate, and before the inventory.
#[derive(Clone, Default)]
pub struct DriverNames(Arc<OnceLock<Weak<Plugins>>>);

impl DriverNames {
    pub fn ask(&self, plugins: &Arc<Plugins>) {
        self.0.get_or_init(|| Arc::downgrade(plugins));
    }
}

impl OsNames for DriverNames {
    fn translate(&self, name: &str) -> Option<String> {
        self.0.get()?.upgrade()?.os_for(name).map(str::to_owned)
    }

    fn is_known(&self, name: &str) -> bool {
        let Some(plugins) = self.0.get().and_then(Weak::upgrade) else { return true };
        let registry = plugins.registry();
        let mut drivers = registry.plugins.iter().flat_map(|plugin| &plugin.manifest.driver);
        plugins.os_for(name).is_some() || drivers.any(|it| it.os.iter().any(|os| os == name))
    }
}

impl fmt::Debug for DriverNames {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DriverNames").finish_non_exhaustive()
    }
}
