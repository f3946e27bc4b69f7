//! Fails a device at every step of a change and of a rollback, and holds each outcome against the device.

#![allow(clippy::unwrap_used)]

mod fake;
mod memory;
mod plans;

use std::time::Duration;

use fake::{Config, Fault, LINES, Lab, OLD, config};
use netsluice_changes::{Failure, Outcome, Report};
use netsluice_policy::Rollback;
use tokio::time::sleep;

const GUARANTEES: [Rollback; 2] = [Rollback::Host, Rollback::DeviceTimer];
const LONG_OUTAGE: Duration = Duration::from_secs(3600);
const FAULTS: [Fault; 5] = [
    Fault::Refused,
    Fault::LostBefore,
    Fault::LostAfter,
    Fault::Outage(Duration::from_secs(2)),
    Fault::Outage(LONG_OUTAGE),
];

fn changed() -> Config {
    config(OLD.into_iter().chain(LINES))
}

fn outcome(result: &Result<Report, Failure>) -> Option<Outcome> {
    result.as_ref().map_or_else(|failure| failure.outcome, |report| Some(report.outcome))
}

/// Makes a change under the faults. Returns how it ended, and the steps that it took.
async fn try_change(
    guarantee: Rollback,
    faults: &[(usize, Fault)],
) -> (Option<Outcome>, Vec<&'static str>) {
    let lab = Lab::new(&[guarantee]);
    lab.devices[0].lock().faults = faults.to_vec();
    let outcome = outcome(&lab.change().await);
    let (at_once, steps) = {
        let mut device = lab.devices[0].lock();
        device.let_timer_fire();
        device.faults.clear();
        (device.running.clone(), device.steps.clone())
    };
    let case = format!("{guarantee:?} {faults:?}: {outcome:?} after {steps:?}");
    assert!(steps.iter().filter(|step| **step == "apply").count() <= 1, "{case}");

    // What was said must still be true once every timer has fired and recovery has had its turn.
    sleep(2 * LONG_OUTAGE).await;
    let unsettled = lab.engine.unsettled().await.unwrap().len();
    let mut device = lab.devices[0].lock();
    device.let_timer_fire();
    assert!(!device.is_locked, "{case}");
    let states = [&at_once, &device.running];
    match outcome {
        Some(Outcome::Applied) => assert_eq!((states, unsettled), ([&changed(); 2], 0), "{case}"),
        None | Some(Outcome::Unchanged | Outcome::Restored) => {
            assert_eq!(states, [&config(OLD); 2], "{case}")
        }
        Some(Outcome::Unknown) => assert_eq!((states[1], unsettled), (&config(OLD), 0), "{case}"),
        Some(Outcome::PartlyRestored) => {
            assert!(at_once != config(OLD) && unsettled == 1, "{case}")
        }
        Some(Outcome::NotUndone | Outcome::LeftAlone) => panic!("{case}"),
    }
    (outcome, steps)
}

#[tokio::test(start_paused = true)]
async fn a_change_is_confirmed_only_after_a_new_reading() {
    let (outcome, steps) = try_change(Rollback::DeviceTimer, &[]).await;
    assert_eq!(outcome, Some(Outcome::Applied));
    assert_eq!(steps, ["open", "stage", "arm", "apply", "read", "confirm", "read"]);
}

#[tokio::test(start_paused = true)]
async fn one_fault_at_any_step_leaves_the_device_as_it_was() {
    for guarantee in GUARANTEES {
        for step in 0..try_change(guarantee, &[]).await.1.len() {
            for fault in FAULTS {
                let (outcome, steps) = try_change(guarantee, &[(step, fault)]).await;
                let is_known = outcome != Some(Outcome::Unknown);
                assert!(is_known || fault == Fault::Outage(LONG_OUTAGE), "{fault:?} {steps:?}");
                assert_ne!(outcome, Some(Outcome::PartlyRestored), "{fault:?} {steps:?}");
            }
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_second_fault_at_any_step_of_the_undo_is_reported_truly() {
    let mut outcomes = Vec::new();
    for guarantee in GUARANTEES {
        let steps = try_change(guarantee, &[]).await.1;
        let first = (steps.iter().position(|step| *step == "apply").unwrap(), Fault::Refused);
        for step in first.0 + 1..try_change(guarantee, &[first]).await.1.len() {
            for fault in FAULTS {
                outcomes.extend(try_change(guarantee, &[first, (step, fault)]).await.0);
            }
        }
    }
    for outcome in [Outcome::Restored, Outcome::PartlyRestored, Outcome::Unknown] {
        assert!(outcomes.contains(&outcome), "no case ended as {outcome:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_rollback_that_fails_at_any_step_says_so_and_can_be_made_again() {
    let mut failures = 0;
    for step in 0..3 {
        for fault in FAULTS {
            let lab = Lab::new(&[Rollback::Host]);
            lab.change().await.unwrap();
            let done = lab.devices[0].lock().steps.len();
            lab.devices[0].lock().faults = vec![(done + step, fault)];
            if lab.roll_back().await.is_err() {
                failures += 1;
                sleep(2 * LONG_OUTAGE).await;
                lab.roll_back().await.unwrap();
            }
            assert_eq!(lab.devices[0].lock().running, config(OLD), "{step} {fault:?}");
        }
    }
    assert!(failures > 0);
}

#[tokio::test(start_paused = true)]
async fn an_action_is_unchanged_only_if_it_was_never_sent() {
    for (step, expected) in [(1, Outcome::Unchanged), (2, Outcome::NotUndone)] {
        let lab = Lab::new(&[Rollback::None]);
        lab.devices[0].lock().faults = vec![(step, Fault::LostAfter)];
        assert_eq!(outcome(&lab.change().await), Some(expected));
    }
}
