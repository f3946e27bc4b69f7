//! Rules: each is one SELECT, with a row for each finding.

use std::collections::HashSet;

use netsluice_sdk::host::facts::{Rule, Snapshot};
use netsluice_sdk::{ErrorCode, Result};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::fold::Clue;
use crate::finding::{Finding, Severity};

/// With a blank line between them, each after those that it names.
const VIEWS: &str = include_str!("rules/views.sql");
/// From the wire upwards, which is the order of findings that are otherwise equal.
const FILES: [&str; 7] = [
    include_str!("rules/links.sql"),
    include_str!("rules/vlans.sql"),
    include_str!("rules/addresses.sql"),
    include_str!("rules/forwarding.sql"),
    include_str!("rules/igp.sql"),
    include_str!("rules/bgp.sql"),
    include_str!("rules/loops.sql"),
];
/// Starts a rule in those files, before its name, its severity and perhaps `symptom`.
const HEADING: &str = "-- rule: ";
const MAX_ROWS: u32 = 20_000;
const MAX_TEXT_CHARS: usize = 400;
const MAX_EVIDENCE: usize = 8;

#[derive(Deserialize)]
struct Row {
    device: String,
    message: String,
    peer: Option<String>,
    kind: Option<String>,
    severity: Option<Severity>,
    is_symptom: Option<u8>,
    breaks: Option<String>,
    needs: Option<String>,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

pub fn bundled() -> impl Iterator<Item = Rule> {
    FILES.iter().flat_map(|file| file.split(HEADING)).filter_map(|text| {
        let (heading, sql) = text.split_once('\n')?;
        let (name, flags) = heading.split_once(' ')?;
        Some(Rule {
            name: name.to_owned(),
            severity: if flags.starts_with("minor") { Severity::Minor } else { Severity::Major },
            symptom: flags.ends_with("symptom"),
            sql: sql.to_owned(),
        })
    })
}

/// Adds a clue for each row. A rule with too many has its first added, and still fails.
pub fn run(snapshot: &Snapshot, rule: &Rule, clues: &mut Vec<Clue>) -> Result<()> {
    run_over(snapshot, rule, None, &[], clues)
}

/// `stand_ins` are views that take the place of tables. Only `devices` are read, if there are any.
pub fn run_over(
    snapshot: &Snapshot,
    rule: &Rule,
    stand_ins: Option<&str>,
    devices: &[String],
    clues: &mut Vec<Clue>,
) -> Result<()> {
    let answer = snapshot.query(&with_views(&rule.sql, stand_ins), (), devices, MAX_ROWS)?;
    clues.extend(answer.records()?.into_iter().map(|row| clue(rule, row)));
    if answer.is_cut {
        return Err(ErrorCode::LimitExceeded
            .error(format!("findings past the first {MAX_ROWS} are not counted")));
    }
    Ok(())
}

/// The SELECT, after the views that it names and those that they name in turn.
fn with_views(select: &str, stand_ins: Option<&str>) -> String {
    let select = select.trim_end().trim_end_matches(';');
    let (mut named, mut views) = (words(select).collect::<HashSet<_>>(), Vec::new());
    for view in VIEWS.rsplit("\n\n") {
        if words(view).next().is_some_and(|name| named.contains(name)) {
            named.extend(words(view));
            views.push(view.trim_end().trim_end_matches(','));
        }
    }
    views.extend(stand_ins);
    views.reverse();
    match views.join(",\n") {
        none if none.is_empty() => select.to_owned(),
        views => format!("WITH {views} SELECT * FROM (\n{select}\n)"),
    }
}

fn words(sql: &str) -> impl Iterator<Item = &str> {
    let code = sql.lines().filter(|line| !line.trim_start().starts_with("--"));
    code.flat_map(|line| line.split(|it: char| !it.is_alphanumeric() && it != '_'))
}

fn clue(rule: &Rule, row: Row) -> Clue {
    let known = row.rest.into_iter().filter(|(_, value)| !value.is_null());
    let (notes, evidence): (Map<_, _>, _) = known.partition(|(name, _)| name.starts_with('_'));
    let shorten = |(name, value): (String, Value)| match value {
        Value::String(text) => (name, clipped(&text).into()),
        other => (name, other),
    };
    let things = |list: Option<String>| {
        list.iter().flat_map(|it| it.split(';')).map(str::to_owned).collect::<Vec<_>>()
    };
    let peer = row.peer.filter(|peer| *peer != row.device);
    Clue {
        finding: Finding {
            kind: clipped(row.kind.as_ref().unwrap_or(&rule.name)),
            severity: row.severity.unwrap_or(rule.severity),
            devices: [row.device].iter().chain(&peer).map(|name| clipped(name)).collect(),
            message: clipped(&row.message),
            evidence: evidence.into_iter().take(MAX_EVIDENCE).map(shorten).collect(),
        },
        is_symptom: row.is_symptom.map_or(rule.symptom, |it| it != 0),
        breaks: things(row.breaks),
        needs: things(row.needs),
        notes,
    }
}

fn clipped(text: &str) -> String {
    match text.char_indices().nth(MAX_TEXT_CHARS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_heading_is_well_formed() {
        let lines = FILES.iter().flat_map(|file| file.lines());
        let headings: Vec<_> = lines.filter_map(|line| line.strip_prefix(HEADING)).collect();
        assert_eq!(headings.len(), bundled().count());
        for heading in headings {
            let words: Vec<_> = heading.split(' ').collect();
            assert!(matches!(words[1..], ["major" | "minor"] | ["major" | "minor", "symptom"]));
        }
    }
}
