//! The thread that keeps a copy current.

use std::cell::Cell;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use netsluice_api::Result;
use netsluice_http::Service;
use netsluice_inventory::Environment;

use crate::api::Api;
use crate::copy::{LastCopy, Move};
use crate::filters::Filters;
use crate::remote::Shared;
use crate::{Product, fault, pages};

const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(30);
/// However long a server asks to be left alone.
const LONGEST_OWED_PAUSE: Duration = Duration::from_secs(3600);

/// Keeps moves for good. A copy is not used until its moves are kept.
type Audit = dyn Fn(&[Move]) -> Result<()> + Send;

/// The half of a [`Remote`](crate::Remote) that talks to the server.
pub struct Refresher {
    pub(crate) product: Product,
    pub(crate) label: String,
    pub(crate) service: Service,
    pub(crate) filters: Filters,
    pub(crate) file: PathBuf,
    pub(crate) interval: Duration,
    pub(crate) environment: Environment,
    pub(crate) shared: Arc<Shared>,
}

impl Refresher {
    /// Runs until the [`Remote`](crate::Remote) is dropped.
    pub fn start(self, audit: impl Fn(&[Move]) -> Result<()> + Send + 'static) -> Result<()> {
        let thread = std::thread::Builder::new().name("inventory".to_owned());
        let started = thread.spawn(move || self.run(&audit));
        started.map(drop).map_err(|cause| fault(format!("no thread can be started: {cause}")))
    }

    fn run(&self, audit: &Audit) {
        match LastCopy::load(&self.file) {
            Ok(copy) => self.shared.update(|state| state.copy = copy.map(Arc::new)),
            Err(cause) => tracing::warn!("{} cannot be used: {cause}", self.file.display()),
        }
        while Arc::strong_count(&self.shared) > 1 {
            // It is looked up each time, so that a new one in `.env` needs no restart.
            let token =
                self.environment.expand(&format!("%ENV{{{}}}", self.product.token_variable()));
            let api = Api {
                product: self.product,
                service: &self.service,
                token: token.as_deref().ok().map(str::trim).filter(|token| !token.is_empty()),
                on_progress: &|| self.shared.state.lock().heard_at = Instant::now(),
                owed_pause: Cell::default(),
            };
            let outcome = self.refresh(&api, audit);
            let pause = match &outcome {
                Ok(_) => self.interval,
                Err(_) => (self.interval.min(PAUSE_AFTER_FAILURE))
                    .max(api.owed_pause.get().min(LONGEST_OWED_PAUSE)),
            };
            self.publish(outcome);
            std::thread::sleep(pause);
        }
    }

    fn refresh(&self, api: &Api, audit: &Audit) -> Result<LastCopy> {
        let earlier = self.shared.state.lock().copy.clone().unwrap_or_default();
        let rows = pages::read_all(self.product, &earlier.rows, &mut |offset| {
            api.list(&self.filters.query(&offset.to_string()))
        })?;
        // Each time, since a filter ends with the custom field or plugin that it belongs to.
        self.filters.try_out(api)?;
        // A token that has lost its rights to the devices gets an empty list, and no error.
        if rows.is_empty() && !earlier.rows.is_empty() && self.file.exists() {
            return Err(fault(format!(
                "{} suddenly lists no devices; if that is right, delete {}",
                self.product.name(),
                self.file.display()
            )));
        }
        let copy = earlier.succeeded_by(rows);
        let moves = copy.moves_since(&earlier, &self.label);
        if !moves.is_empty() {
            audit(&moves).map_err(|error| {
                fault(format!("a new address cannot be audited: {}", error.message))
            })?;
        }
        if let Err(cause) = copy.save(&self.file) {
            tracing::warn!("{} cannot be written: {cause}", self.file.display());
        }
        Ok(copy)
    }

    fn publish(&self, outcome: Result<LastCopy>) {
        let failure = outcome.as_ref().err().map(|error| error.message.clone());
        let mut state = self.shared.state.lock();
        let is_same_outcome = state.has_tried && state.failure == failure;
        let is_same_list = outcome.as_ref().ok().is_none_or(|copy| {
            state.copy.as_ref().is_some_and(|earlier| earlier.rows == copy.rows)
        });
        if let Ok(copy) = outcome {
            state.copy = Some(Arc::new(copy));
        }
        let is_news = state.is_served && !is_same_outcome;
        (state.has_tried, state.failure) = (true, failure.clone());
        drop(state);
        if !(is_same_outcome && is_same_list) {
            self.shared.update(|_| {});
        }
        if let Some(failure) = failure.filter(|_| is_news) {
            tracing::warn!("{}: {failure}", self.label);
        }
    }
}
