//! What a device remembers about one login.

use std::sync::atomic::{AtomicU64, Ordering};

use super::Context;
use crate::config::{Config, Cursor};

pub struct Session {
    pub id: u64,
    pub user: &'static str,
    pub privileged: bool,
    /// Lines to a screen; 0 turns the pager off.
    pub length: usize,
    /// The latest command asked not to be paged.
    pub unpaged: bool,
    pub timestamps: bool,
    pub dont_ask: bool,
    /// PAN-OS prints configuration as `set` commands.
    pub as_set: bool,
    /// PAN-OS prints its running configuration as XML.
    pub as_xml: bool,
    pub closed: bool,
    pub question: Option<Question>,
    pub editing: Option<Editing>,
    /// Printed once, right after the next prompt.
    pub after_prompt: &'static str,
}

/// How the answer to a prompt is typed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Answer {
    Line,
    Hidden,
    /// One key, without Enter.
    Key,
}

pub type Continuation = Box<dyn FnOnce(&mut Context, &str) -> String + Send + Sync>;

pub struct Question {
    pub prompt: String,
    pub answer: Answer,
    pub then: Continuation,
}

pub struct Editing {
    pub cursor: Cursor,
    pub target: Target,
}

/// What configuration lines change.
pub enum Target {
    Running,
    /// The candidate that all users share.
    Shared,
    Named(String),
    /// The session's own lines, which a commit applies to whatever is running by then.
    Private {
        lines: Vec<(Cursor, String)>,
        preview: Config,
    },
}

impl Session {
    pub fn new(user: &'static str, privileged: bool) -> Self {
        Self {
            id: next_id(),
            user,
            privileged,
            length: 24,
            unpaged: false,
            timestamps: true,
            dont_ask: false,
            as_set: false,
            as_xml: false,
            closed: false,
            question: None,
            editing: None,
            after_prompt: "",
        }
    }
}

pub fn next_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}
