//! Built-in parsers for IOS XE and IOS.
