//! An inventory that follows its source.

use std::sync::Arc;
use std::time::{Duration, Instant};

use netsluice_api::Result;
use parking_lot::Mutex;

use crate::{Environment, Inventory, Source};

const USUAL_TURN: Duration = Duration::from_millis(2);

/// Loads a source on first use, and again whenever it or `.env` has changed.
///
/// A device whose entry is the same after a reload stays the same `Arc`. Whatever is kept for a
/// device, such as a session, is therefore good for as long as the pointers are equal.
#[derive(Debug)]
pub struct Watched(Mutex<State>);

#[derive(Debug)]
struct State {
    source: Box<dyn Source>,
    environment: Environment,
    /// The last good load. It outlasts a bad edit, so that correcting a typo costs no sessions.
    loaded: Arc<Inventory>,
    is_current: bool,
    /// When the latest look at the source began.
    checked: Instant,
}

impl Watched {
    /// Reads nothing yet.
    pub fn new(source: impl Source + 'static, environment: Environment) -> Self {
        Self(Mutex::new(State {
            source: Box::new(source),
            environment,
            loaded: Arc::default(),
            is_current: false,
            checked: Instant::now(),
        }))
    }

    /// The inventory as the source had it at `moment` or later: the same `Arc` until that changes. It costs a `stat`
    /// for each file, unless they have been looked at since.
    ///
    /// After a bad edit this fails rather than go on with devices that the operator may have meant to remove.
    pub fn as_of(&self, moment: Instant) -> Result<Arc<Inventory>> {
        // The call that holds the lock may be waiting for a remote source's first listing.
        let mut state = (self.0.try_lock_for(USUAL_TURN))
            .unwrap_or_else(|| netsluice_http::off_runtime(|| self.0.lock()));
        let state = &mut *state;
        if state.is_current && state.checked > moment {
            return Ok(state.loaded.clone());
        }
        let began = Instant::now();
        if state.environment.refresh()? || state.source.has_changed() {
            state.is_current = false;
        }
        state.checked = began;
        if !state.is_current {
            let listing = state.source.load(&state.environment)?;
            state.loaded = Arc::new(state.loaded.succeeded_by(listing, &state.environment));
            state.is_current = true;
        }
        Ok(state.loaded.clone())
    }
}
