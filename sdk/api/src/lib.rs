//! What both sides of the sandbox agree on, beyond the WIT: errors and the manifest.

mod error;
pub mod manifest;

pub use error::{Error, ErrorCode, Result};
