//! A driver and a parser for MikroTik RouterOS, in one component. It reads, and cannot configure.
//!
//! The parser is tested on output from real devices. The driver has met only a scripted console, so
//! walk it through yours first, with `netsluice plugin check --device`.

mod print;

use netsluice_sdk::{Answer, Driver, FollowUp, Parser, Question};

netsluice_sdk::export_driver!(RouterOs, os = ["routeros"]);
netsluice_sdk::export_parser!(RouterOs, engine = "routeros", rank = 25, os = ["routeros"]);

struct RouterOs;

impl Driver for RouterOs {
    fn profile(_os: &str) -> Option<String> {
        Some(include_str!("../profile.toml").to_owned())
    }
}

impl Parser for RouterOs {
    fn knows(question: &Question) -> bool {
        print::reader_for(&question.command).is_some()
    }

    fn parse(question: &Question, output: &str, _: &[FollowUp]) -> Answer {
        match print::reader_for(&question.command).map(|read| read(output)) {
            Some(Ok(parsed)) => Answer::Parsed(parsed.to_string()),
            Some(Err(reason)) => Answer::Declined(reason),
            None => Answer::Declined("only settings and `print terse` are parsed".to_owned()),
        }
    }
}

#[cfg(test)]
mod tests {
    use netsluice_sdk::mock::Terminal;

    use super::*;

    #[test]
    fn prompts_errors_and_the_pager_are_recognised() {
        let terminal = Terminal::of::<RouterOs>("routeros");
        assert_eq!(terminal.mode_at("[admin@edge 1] > "), Some("exec"));
        assert_eq!(terminal.mode_at("[admin@edge] /ip/route> "), Some("exec"));
        assert_eq!(terminal.mode_at("[admin@edge] /ip/route<SAFE> "), None);
        assert_eq!(terminal.error_in("bad command name prnt (line 1 column 9)"), Some("rejected"));
        assert!(terminal.is_pager("-- [Q quit|D dump|up|down]"));
    }
}
