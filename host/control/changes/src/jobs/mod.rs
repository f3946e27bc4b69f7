//! The engine's jobs, and the parts that they share.

mod apply;
mod attempt;
mod compliance;
mod preview;
mod recovery;
mod retreat;
mod rollback;
mod rollout;
mod summary;
mod undo_plan;
mod watch;
mod write;

pub use preview::PlanPreview;
pub use recovery::Unsettled;
pub use write::Judgement;
