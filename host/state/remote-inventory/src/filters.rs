//! The query of the operator's URL.
//!
//! NetBox answers a filter that it does not know with every device, and Nautobot can be set to do
//! the same. A slip of the pen would then hand the agent the whole network.

use std::collections::BTreeSet;

use netsluice_api::{ErrorCode, Result};
use url::Url;

use crate::api::Api;
use crate::{Product, fault};

const PAGE_SIZE: &str = "250";
/// These choose no devices, and would change the form of the answer.
const RESERVED: [&str; 12] = [
    "offset",
    "start",
    "ordering",
    "sort",
    "fields",
    "omit",
    "exclude",
    "exclude_m2m",
    "brief",
    "depth",
    "format",
    "api_version",
];
const NEGATIONS: [&str; 6] = ["n", "nic", "nie", "nisw", "niew", "nre"];
/// A value that no device has.
const NONSENSE: &str = "netsluice-no-such-value";

#[derive(Debug)]
pub struct Filters {
    product: Product,
    pairs: Vec<(String, String)>,
    page_size: String,
}

impl Filters {
    pub fn of(product: Product, url: &Url) -> Result<Self> {
        let mut filters = Self { product, pairs: Vec::new(), page_size: PAGE_SIZE.to_owned() };
        for (key, value) in url.query_pairs().into_owned() {
            if RESERVED.contains(&&*key) {
                return Err(fault(format!("`{key}` is not a filter; take it out of the URL")));
            } else if value.trim().is_empty() {
                return Err(fault(format!(
                    "the filter `{key}` has no value, and would be ignored"
                )));
            } else if key == "limit" {
                filters.page_size = value;
            } else {
                filters.pairs.push((key, value));
            }
        }
        // The address of a device that is planned or retired may be something else's.
        if !filters.pairs.iter().any(|(key, _)| key.split("__").next() == Some("status")) {
            filters.pairs.push(("status".to_owned(), product.active_status().to_owned()));
        }
        Ok(filters)
    }

    /// The query for the page that starts at `offset`.
    pub fn query<'a>(&'a self, offset: &'a str) -> Vec<(&'a str, &'a str)> {
        let filters = self.pairs.iter().map(|(key, value)| (&**key, &**value));
        let paging = [("limit", &*self.page_size), ("offset", offset)];
        filters.chain(self.product.layout().iter().copied()).chain(paging).collect()
    }

    /// Fails if the server ignores a filter. One that it knows refuses some value, or leaves out some device.
    pub fn try_out(&self, api: &Api) -> Result<()> {
        let keys = self.pairs.iter().map(|(key, _)| &**key);
        let doubtful: BTreeSet<&str> =
            keys.filter(|key| !self.product.surely_filters_by(key)).collect();
        if doubtful.is_empty() {
            return Ok(());
        }
        let count = |filter: &[(&str, &str)]| {
            api.list(&[filter, self.product.layout(), &[("limit", "1")]].concat())
                .map(|it| it.count)
        };
        let all = count(&[])?;
        let has_effect = |key: &str, value: &str| match count(&[(key, value)]) {
            Err(error) if error.code == ErrorCode::InvalidArgument => Ok(true),
            // A device that is added or deleted meanwhile must not pass for an effect.
            counted => Ok(counted? != all && count(&[(key, value)])? != count(&[])?),
        };
        for key in doubtful.into_iter().filter(|_| all > 0) {
            let values = self.pairs.iter().filter(|it| it.0 == key).map(|it| &*it.1);
            if any(values.clone().chain([NONSENSE]), |value| has_effect(key, value))?
                || any(positive(key), |key| has_effect(&key, NONSENSE))?
            {
                continue;
            }
            let name = self.product.name();
            if !any(["true", "false"], |value| has_effect(key, value))? {
                return Err(fault(format!(
                    "{name} ignores the filter `{key}`; check its spelling"
                )));
            }
            if !values.into_iter().all(|it| ["true", "false", "True", "False"].contains(&it)) {
                return Err(fault(format!("{name} ignores `{key}` unless it is true or false")));
            }
        }
        Ok(())
    }
}

fn any<T>(items: impl IntoIterator<Item = T>, test: impl Fn(T) -> Result<bool>) -> Result<bool> {
    items.into_iter().map(test).find(|it| !matches!(it, Ok(false))).unwrap_or(Ok(false))
}

/// The filter that this one negates. To leave out what no device has shows nothing.
fn positive(key: &str) -> Option<String> {
    match key.rsplit_once("__").filter(|(_, lookup)| NEGATIONS.contains(lookup))? {
        (field, "n") => Some(field.to_owned()),
        (field, lookup) => Some(format!("{field}__{}", &lookup[1..])),
    }
}
