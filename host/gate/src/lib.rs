//! The one place that admits and audits every device operation.
