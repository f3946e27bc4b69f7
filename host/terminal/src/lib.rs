//! Holds a conversation with a device's command line.
