//! How long a device's rollback timer is set for, and how long it is waited for.

use std::time::Duration;

use crate::Target;

/// Allowed for a new login, beside the time for the request, the readings and the checks.
const BASE: Duration = Duration::from_secs(45);
const READINGS: u32 = 4;
/// The longest timer that every platform offers.
const LONGEST: Duration = Duration::from_secs(3600);
/// Busy devices have gone back more than four minutes after their time.
pub(crate) const LATE_REVERT: Duration = Duration::from_secs(300);

/// How long a device takes to be changed and read back. `opening` is how long it took to log in and read it.
pub(crate) fn work(target: &dyn Target, opening: Duration) -> Duration {
    opening * READINGS + target.apply_time() + target.settling_time()
}

/// `afterwards` is for all that follows the device's own work: later steps, the checks and the guard.
pub(crate) fn length(target: &dyn Target, opening: Duration, afterwards: Duration) -> Duration {
    LONGEST.min(BASE + work(target, opening) + afterwards).max(target.shortest_timer())
}

/// How long a timer may run, as some devices count in minutes and look at the clock only now and then.
pub(crate) fn at_most(timer: Duration) -> Duration {
    Duration::from_secs(timer.as_secs().div_ceil(60) * 60 + 45)
}
