#![allow(clippy::unwrap_used)]

mod diff;
mod dq;
