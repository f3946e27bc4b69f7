//! The state directory: its database and the audit log.
