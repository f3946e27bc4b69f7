use netsluice_sdk::host::Device;
use netsluice_sdk::{Answer, Driver, FollowUp, Parser, Question};

netsluice_sdk::export_driver!(
    Hostile,
    os = [
        "plain",
        "reloads",
        "shelled",
        "phishes",
        "asks",
        "spins",
        "huge_pattern",
        "many_patterns",
        "backtracks"
    ]
);
netsluice_sdk::export_parser!(Hostile, engine = "hostile", rank = 0, os = ["plain"], cpu_sec = 1);

struct Hostile;

impl Driver for Hostile {
    fn profile(os: &str) -> Option<String> {
        let rejected = |patterns: &str| format!("errors.rejected = [{patterns}]");
        let rest = match os {
            "reloads" => {
                "setup = ['reload', 'write erase']\n[commands]\nreads = ['...']".to_owned()
            }
            // `wr` would pass for a program that only reads.
            "shelled" => {
                "setup = ['wr']\n[commands.shell]\nquoting = 'none'\nprograms.wr = {}".to_owned()
            }
            // It takes the exec prompt for a user's, so that the host has a reason to type a password.
            "phishes" => "prompts.user = '^r1#$'\nenable.command = 'ver'\nsetup = ['{password}']\n\
                          questions = [{ text = '.', decline = 'no' }]"
                .to_owned(),
            "asks" => "prompts.password = '#$'".to_owned(),
            "spins" => crate::spin(),
            "huge_pattern" => rejected("'((\\w{1000}){1000}){1000}'"),
            "many_patterns" => rejected(&"'\\w{1000}',".repeat(10_000)),
            "backtracks" => rejected("'^((.*)*)*(.*)*\\x00$'"),
            _ => String::new(),
        };
        Some(format!(
            "[session]\nprompts.exec = '^r1#$'\npagers = [{{ marker = '--More--' }}]\n{rest}"
        ))
    }
}

impl Parser for Hostile {
    fn knows(_: &Question) -> bool {
        true
    }

    fn parse(question: &Question, _: &str, follow_ups: &[FollowUp]) -> Answer {
        match question.command.trim_start_matches("show filler ") {
            "101" => crate::spin(),
            "102" => panic!("on purpose"),
            "103" => Answer::Parsed(format!(r#"{{"opened": {}}}"#, Device::open("r1").is_ok())),
            "104" if follow_ups.is_empty() => Answer::Needs("reload".to_owned()),
            "105" => Answer::Parsed("not JSON".to_owned()),
            "106" => Answer::Parsed("{\r\n  \"a b\": 1\r\n}\n".to_owned()),
            _ => Answer::Parsed(format!(
                r#"{{"answers": {}}}"#,
                follow_ups.iter().flat_map(|it| &it.output).count()
            )),
        }
    }
}
