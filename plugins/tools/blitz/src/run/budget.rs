//! The time and the steps that a run has left.

use std::time::{Duration, Instant};

use netsluice_sdk::host::scripts;
use netsluice_sdk::{Error, ErrorCode};

use super::{Flow, Halt};

pub const MAX_STEPS: usize = 50_000;
/// How long a cancelled run may go on sleeping.
const LONGEST_NAP: Duration = Duration::from_millis(250);

pub struct Budget {
    deadline: Instant,
    pub steps_left: usize,
}

impl Budget {
    pub fn new(time: Duration, steps_left: usize) -> Self {
        Self { deadline: Instant::now() + time, steps_left }
    }

    pub fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    /// A command's timeout in whole seconds, which never reaches far past the run's end.
    pub fn timeout_sec(&self, wanted: Duration) -> u32 {
        wanted.min(self.time_left()).as_secs_f64().ceil().max(1.0) as u32
    }

    pub fn spend(&mut self, steps: usize) -> Flow {
        let too_many =
            || exceeded(&format!("it took more than {MAX_STEPS} steps and turns of loops"));
        self.steps_left = self.steps_left.checked_sub(steps).ok_or_else(too_many)?;
        self.check()
    }

    pub fn check(&self) -> Flow {
        if self.time_left().is_zero() {
            return Err(exceeded("its time ran out"));
        }
        // This reserves nothing more, but fails once the call is cancelled.
        Ok(scripts::reserve(&[])?)
    }

    pub fn sleep(&self, duration: Duration) -> Flow {
        let started = Instant::now();
        while let Some(rest) = duration.checked_sub(started.elapsed()) {
            self.check()?;
            std::thread::sleep(rest.min(LONGEST_NAP));
        }
        Ok(())
    }
}

fn exceeded(why: &str) -> Halt {
    Halt::Abort(limit_error(why))
}

pub fn limit_error(why: &str) -> Error {
    ErrorCode::LimitExceeded.error(format!("the run was stopped: {why}"))
}
