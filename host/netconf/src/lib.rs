//! A NETCONF client, and what it takes to read and write by path.
//!
//! A [`Client`] speaks the protocol over any stream, with operations from [`rpc`]. [`discovery`]
//! gets the device's modules. With their catalog, a [`path::Pattern`] becomes a [`filter`], and a
//! [`data::Reader`] turns the reply into values. An [`EditRequest`] is resolved to an [`Edit`] and
//! judged by [`SetRules`]; [`config`] predicts its effect and finds the way back.

mod cache;
mod client;
pub mod config;
pub mod data;
pub mod discovery;
mod edit;
mod error;
pub mod filter;
pub mod framing;
mod hello;
pub mod path;
pub mod rpc;
mod rules;
mod secret;
pub mod xml;

pub use cache::SchemaCache;
pub use client::{Client, Options, Reply};
pub use edit::{Edit, EditRequest, Operation, combine};
pub use error::{Error, Result, RpcError};
pub use hello::{BASE_1_0, BASE_1_1, Hello};
pub use rules::SetRules;
pub use secret::is_secret;
