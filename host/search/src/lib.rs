//! Finds YANG paths from plain language.
