//! NetBox and Nautobot as inventories.
//!
//! A [`Remote`] answers from its last good copy, which a [`Refresher`] replaces in the background.
//! A copy is replaced only by a whole listing: `api` makes one request, `pages` joins the answers,
//! and `filters` makes sure that they are to the question that the operator meant.
//!
//! More people can edit such a source than may know the devices' password. So only names, labels
//! and IP addresses are taken from it, `addresses` limits the last, and host keys follow names.

mod addresses;
mod api;
mod copy;
mod filters;
mod pages;
mod product;
mod refresher;
mod remote;
mod row;

pub use addresses::AddressLimits;
pub use copy::Move;
use netsluice_api::{Error, ErrorCode};
pub use product::Product;
pub use refresher::Refresher;
pub use remote::{Remote, Settings};

fn fault(message: impl Into<String>) -> Error {
    ErrorCode::InventoryError.error(message)
}
