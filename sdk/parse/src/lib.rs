//! A toolkit for parsers that account for every line of a device's output.
