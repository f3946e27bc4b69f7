use std::collections::BTreeMap;

use super::*;
use crate::testing::{bundled, keyword};
use crate::{ConfigTree, parse_change};

fn typed(dialect: Dialect, running: &str, section: &str, lines: &str) -> Result<Vec<String>> {
    let running = ConfigTree::parse(dialect.syntax, running).unwrap().nodes;
    let redact = |_: &[String], line: &str| line.replace("hidden", "<secret>");
    let intent = Intent { section, lines: &[lines.to_owned()], is_atomic: false, redact: &redact };
    Ok(dialect.script(&dialect.corrections(&running, &intent)?))
}

/// A case's platform, section, configuration, intended lines and expected lines.
fn cases() -> impl Iterator<Item = [String; 5]> {
    include_str!("cases.txt").split("\n\n").skip(1).map(|case| {
        let (title, rest) = case.split_once('\n').unwrap();
        let (os, section) = title.split_once(':').unwrap();
        let lines: Vec<_> = rest.lines().collect();
        let parts: Vec<_> = lines.split(|line| *line == "--").map(|it| it.join("\n")).collect();
        [os, section, &parts[0], &parts[1], &parts[2]].map(str::to_owned)
    })
}

#[test]
fn each_case_takes_its_lines_and_then_none() {
    let mut wrong = Vec::new();
    for [os, section, running, lines, expected] in cases() {
        let dialect = bundled(&os);
        let outcome = typed(dialect, &running, &section, &lines.replace('\n', "\r\n"));
        let is_right = match (&outcome, expected.strip_prefix("!! ")) {
            (Err(error), Some(cause)) => error.message.contains(cause),
            (Ok(typed), None) => typed.join("\n") == expected,
            _ => false,
        };
        if !is_right {
            wrong.push(format!("{os}:{section}: {outcome:#?}"));
        } else if let Ok(statements) = outcome.and_then(|it| parse_change(dialect.syntax, &it)) {
            let before = ConfigTree::parse(dialect.syntax, &running).unwrap().nodes;
            let after = dialect.render(&dialect.predict(before, &statements));
            let again = typed(dialect, &after, &section, &lines);
            if !again.as_ref().is_ok_and(Vec::is_empty) {
                wrong.push(format!("{os}:{section}, a second time: {again:#?}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn blocks_are_filled_before_entries_are_deleted() {
    let running = "config a\nedit \"x\"\nnext\nend\nconfig b\nedit 1\nset to \"x\"\nnext\nend";
    let whole = "config a\n edit y\nconfig b\n edit 1\n  set to y";
    let lines = typed(keyword(), running, "", whole).unwrap();
    let lines: Vec<_> = lines.iter().map(|line| line.trim()).collect();
    let expected =
        "config a/edit y/next/end/config b/edit 1/set to y/next/end/config a/delete \"x\"/end";
    assert_eq!(lines.join("/"), expected);
    for lines in ["set to x", "edit 1\nset to x\nnext", "config b\nedit 1\nset to x\nnext\nend"] {
        assert_eq!(typed(keyword(), running, "config b > edit 1", lines).unwrap(), [""; 0]);
    }
}

/// By number: whether an entry permits, and which of eight packets it matches.
type Filter = BTreeMap<u64, (bool, u8)>;

fn permitted(filter: &Filter) -> u8 {
    let first_match = |rest, &(permits, packets): &(bool, u8)| match permits {
        true => rest | packets,
        false => rest & !packets,
    };
    filter.values().rev().fold(0, first_match)
}

fn random_filter(rng: &mut fastrand::Rng, spacing: u64) -> Filter {
    let mut packets = [1, 2, 3, 4, 12, 16, 48, 255];
    rng.shuffle(&mut packets);
    let entry = |packets| (rng.u64(1..9) * spacing, (rng.u8(..3) > 0, packets));
    let count = 1 + usize::from(packets[0] % 7);
    packets.into_iter().take(count).map(entry).collect()
}

/// The list is run by a model that knows nothing of the planner or the predictor. It refuses an
/// entry that it already has, as both platforms do, and on IOS a number that is taken.
#[test]
fn a_list_is_never_empty_and_denies_only_what_it_must() {
    for seed in 0..1000 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let (is_frr, has_numbers, spacing) = (rng.bool(), rng.bool(), [1, 10][rng.usize(..2)]);
        let (old, new) = (random_filter(rng, spacing), random_filter(rng, spacing));
        let text = |filter: &Filter, has_numbers: bool| -> String {
            let line = |(number, (permits, packets)): (&u64, &(bool, u8))| {
                let number = if has_numbers { format!(" seq {number}") } else { String::new() };
                let action = if *permits { "permit" } else { "deny" };
                format!("ip prefix-list A{number} {action} 10.{packets}.0.0/16\n")
            };
            filter.iter().map(line).collect()
        };
        let dialect = bundled(if is_frr { "frr" } else { "ios" });
        let lines = typed(dialect, &text(&old, true), "ip prefix-list A", &text(&new, has_numbers));
        let (mut filter, both) = (old.clone(), permitted(&old) & permitted(&new));
        // The packets of a permit that has gone so that it, or another with its number, can be typed.
        let mut excused = 0;
        for line in lines.unwrap() {
            let words: Vec<_> = line.trim_start_matches("no ").split(' ').collect();
            let number = words[4].parse().unwrap();
            let packets =
                words[6].strip_prefix("10.").and_then(|it| it.split('.').next()?.parse().ok());
            let entry = (words[5] == "permit", packets.unwrap_or(0));
            let lost = if line.starts_with("no ") {
                assert_eq!(filter.remove(&number), Some(entry), "seed {seed}: {line}");
                Some(entry)
            } else {
                assert!(filter.values().all(|it| *it != entry), "seed {seed}: {line}");
                let overwritten = filter.insert(number, entry);
                assert!(is_frr || overwritten.is_none(), "seed {seed}: {line}");
                overwritten
            };
            let had_to_go = |lost: &(bool, u8)| {
                let is_needed =
                    has_numbers && new.contains_key(&number) || !has_numbers && spacing == 1;
                lost.0 && (is_needed || new.values().any(|it| it == lost))
            };
            excused |= lost.filter(had_to_go).map_or(0, |it| it.1);
            assert!(!filter.is_empty(), "seed {seed}: {line}");
            assert_eq!(both & !permitted(&filter) & !excused, 0, "seed {seed}: {line}");
        }
        assert!(filter.values().eq(new.values()) && (!has_numbers || filter == new), "seed {seed}");
    }
}

#[test]
fn any_text_is_an_error_or_lines() {
    let pieces = "no|10|seq|permit|ip|prefix-list|A|interface|Gi1|exit|end|\n|\n|\n |>|{|}|;|\"|é|set|[|]|\
        route-map|banner|motd|^|config|edit|next|vlan|1,2|18446744073709551615|access-list|description";
    let pieces: Vec<_> = pieces.split('|').collect();
    let cases: Vec<_> = cases().collect();
    for seed in 0..500 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let [os, section, running, lines, _] = &cases[rng.usize(..cases.len())];
        let mut spoiled = |text: &str| {
            let mut words: Vec<_> = text.split(' ').collect();
            for _ in 0..rng.usize(..3) {
                let at = rng.usize(..words.len());
                words[at] = pieces[rng.usize(..pieces.len())];
            }
            words.join(" ")
        };
        let (section, lines) = (spoiled(section), spoiled(lines));
        for (dialect, running) in [(bundled(os), running.as_str()), (keyword(), "config a\nend")] {
            let lines = typed(dialect, running, &section, &lines).unwrap_or_default();
            assert!(lines.iter().all(|line| !line.trim().is_empty()), "seed {seed}");
        }
    }
}
