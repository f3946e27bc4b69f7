//! Replaces secrets in device output with stable keyed tokens.
//!
//! A [`Redactor`] finds secrets in four ways:
//!
//! - By a mention. Where a name speaks of a secret (`names`, `mentions`), all that could be its value is masked
//!   (`lead`, `values`, `blocks`, `lists`), whether or not the syntax is known. `vocabulary.toml` says which words are what.
//! - By the names of the fields in JSON and XML (`fields`), which are read in the same way.
//! - By a rule, for secrets that no name comes before: those of `baseline.toml`, and a driver's [`SecretRules`].
//! - By value, for the [`Literals`] that the host knows.
//!
//! One scan for trigger words comes first, so text without any costs little, compiles no pattern and is not copied.

mod audit;
mod blocks;
mod fields;
mod headings;
mod json;
mod lead;
mod lines;
mod lists;
mod literals;
mod marker;
mod mentions;
mod names;
mod needles;
mod place;
mod placeholder;
mod redactor;
mod rules;
mod shapes;
mod token;
mod values;
mod vocabulary;
mod words;
mod xml;

pub use audit::REDACTED;
pub use fields::{is_secret_name, is_secret_path};
pub use literals::Literals;
pub use marker::{Marker, STAND_IN};
pub use place::{marks_clear_text, starts_free_text};
pub use placeholder::Placeholder;
pub use redactor::Redactor;
pub use rules::SecretRules;

/// The bytes of a text that are a secret.
type Span = std::ops::Range<usize>;
