//! Reaches a device: SSH, Telnet and jump hosts.
