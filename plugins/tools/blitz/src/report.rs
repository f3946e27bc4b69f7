//! Verdicts, their tree in the form of pyATS's results.json, and the log.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

pub const TASK: &str = "Task-1";
const MAX_LOG_BYTES: usize = 1 << 20;
const MAX_ENTRY_BYTES: usize = 4000;

/// In the order that they roll up: the greatest wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub enum Verdict {
    Skipped,
    Passed,
    Passx,
    Blocked,
    Failed,
    Errored,
    Aborted,
}

impl Verdict {
    pub const ALL: [Self; 7] = [
        Self::Passed,
        Self::Passx,
        Self::Failed,
        Self::Errored,
        Self::Aborted,
        Self::Blocked,
        Self::Skipped,
    ];

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn is_success(self) -> bool {
        self <= Self::Passx
    }

    pub fn of(holds: bool) -> Self {
        if holds { Self::Passed } else { Self::Failed }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub enum Kind {
    Testcase,
    SetupSection,
    TestSection,
    CleanupSection,
    Step,
}

/// The test case, a section or a step.
#[derive(Debug, Deserialize, Serialize)]
pub struct Record {
    kind: Kind,
    pub name: String,
    pub description: Option<String>,
    pub runtime: f64,
    pub children: Vec<Record>,
    own: Option<Verdict>,
    reason: Option<String>,
}

impl Record {
    pub fn new(kind: Kind, name: impl Into<String>) -> Self {
        let (name, children) = (name.into(), Vec::new());
        Self { kind, name, description: None, runtime: 0.0, children, own: None, reason: None }
    }

    pub fn conclude(&mut self, verdict: Verdict, reason: impl Into<String>) {
        self.own = Some(verdict);
        self.reason = Some(shorten(&reason.into())).filter(|reason| !reason.is_empty());
    }

    /// No verdict of its own hides a failure within.
    pub fn verdict(&self) -> Verdict {
        let within = self.children.iter().map(Self::verdict).max();
        match (self.own, within) {
            (Some(own), Some(within)) if within > Verdict::Passed => own.max(within),
            (Some(own), _) => own,
            (None, Some(within)) if self.kind == Kind::Testcase => within,
            (None, within) => within.unwrap_or(Verdict::Passed).max(Verdict::Passed),
        }
    }

    pub fn outcome(&self) -> String {
        let reason = self.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
        format!(
            "The result of {} is => {}{reason}",
            self.name,
            self.verdict().name().to_uppercase()
        )
    }

    /// `number` is a step's place, such as `2.1`.
    fn to_json(&self, number: &str) -> Value {
        let (id, prefix) = match self.kind {
            Kind::Step => (format!("STEP {number}"), format!("{number}.")),
            _ => (self.name.clone(), String::new()),
        };
        let mut entry = json!({
            "type": self.kind,
            "id": id,
            "name": self.name,
            "runtime": self.runtime,
            "result": {"value": self.verdict().name()},
        });
        if let Some(reason) = &self.reason {
            entry["result"]["reason"] = reason.as_str().into();
        }
        if let Some(description) = &self.description {
            entry["description"] = description.as_str().into();
        }
        let child = |(child, place): (&Self, usize)| child.to_json(&format!("{prefix}{place}"));
        entry["sections"] = self.children.iter().zip(1..).map(child).collect();
        entry
    }
}

/// pyATS's summary counts test cases, of which each run of a trigger is one.
pub fn results_json(testcases: &[Record]) -> Value {
    let verdicts: Vec<_> = testcases.iter().map(Record::verdict).collect();
    let count = |wanted: &Verdict| verdicts.iter().filter(|it| *it == wanted).count();
    let mut summary: Map<String, Value> =
        Verdict::ALL.iter().map(|it| (it.name(), count(it).into())).collect();
    summary.insert("total".to_owned(), verdicts.len().into());
    let successes = verdicts.iter().filter(|it| it.is_success()).count();
    let rate = (successes * 10_000 / verdicts.len().max(1)) as f64 / 100.0;
    summary.insert("success_rate".to_owned(), rate.into());
    let runtime: f64 = testcases.iter().map(|it| it.runtime).sum();
    let result = json!({"value": verdicts.iter().max().map(|it| it.name())});
    let level = |kind: &str| json!({"type": kind, "name": "Blitz", "runtime": runtime, "summary": summary, "result": result});
    let (mut suite, mut task) = (level("TestSuite"), level("Task"));
    task["id"] = TASK.into();
    task["sections"] = testcases.iter().map(|it| it.to_json("")).collect();
    suite["totaltasks"] = 1.into();
    suite["tasks"] = vec![task].into();
    json!({"version": "3.4", "report": suite})
}

#[derive(Default, Deserialize, Serialize)]
pub struct Log {
    text: String,
    is_full: bool,
}

impl Log {
    pub fn write(&mut self, entry: &str) {
        self.push(&(shorten(entry.trim_end()) + "\n"));
    }

    pub fn append(&mut self, other: &Self) {
        self.push(&other.text);
    }

    fn push(&mut self, text: &str) {
        if !self.is_full {
            self.is_full = self.text.len() + text.len() > MAX_LOG_BYTES;
            self.text += if self.is_full { "[the rest of the log is left out]\n" } else { text };
        }
    }

    pub fn ending(&self) -> &str {
        &self.text[self.text.floor_char_boundary(self.text.len().saturating_sub(MAX_ENTRY_BYTES))..]
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn into_text(self) -> String {
        self.text
    }
}

pub fn shorten(text: &str) -> String {
    let kept = text.floor_char_boundary(MAX_ENTRY_BYTES);
    match text.len() - kept {
        0 => text.to_owned(),
        rest => format!("{} [{rest} bytes left out]", &text[..kept]),
    }
}
