//! Tools that list devices and read from their command lines.
