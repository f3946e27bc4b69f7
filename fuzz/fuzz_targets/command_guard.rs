//! What the default policy lets through is one command that only reads.
#![no_main]

use netsluice_fuzz::{DEVICE, DRIVERS, abbreviates};
use netsluice_policy::{Class, Policy};

const WRITING_VERBS: [&str; 7] =
    ["clear", "configure", "copy", "delete", "reload", "request", "write"];
const WRITING_PIPES: [&str; 4] = ["append", "redirect", "save", "tee"];

libfuzzer_sys::fuzz_target!(|text: &str| {
    let policy = Policy::default();
    for (os, driver) in DRIVERS.iter() {
        let judge = |text: &str| policy.judge_command(&driver.commands, &DEVICE, text);
        let Ok(command) = judge(text) else { continue };
        let line = &command.line;
        assert_ne!(command.class, Class::Action, "{os}: {line:?}");
        assert!(!line.contains(char::is_control), "{os}: {line:?}");
        match *os {
            "linux" => assert!(!has_shell_syntax(line), "{line:?}"),
            "windows" => assert!(!line.contains(['&', '|', '<', '>', '%', '^']), "{line:?}"),
            _ => assert!(!writes(line), "{os}: {line:?}"),
        }
        let again = judge(line).map(|again| (again.line, again.class));
        assert_eq!(again, Ok((line.clone(), command.class)), "{os}");
        command.filters.apply(text);
    }
});

fn has_shell_syntax(line: &str) -> bool {
    let line = line.replace(r"'\''", "");
    line.split('\'').step_by(2).any(|unquoted| unquoted.contains(|c| ";&|<>$`()\\\"".contains(c)))
}

fn writes(line: &str) -> bool {
    let starts_with = |part: &str, keywords: &[&str]| {
        let word = part.split_whitespace().next().unwrap_or_default();
        keywords.iter().any(|keyword| abbreviates(word, keyword, 2))
    };
    starts_with(line, &WRITING_VERBS)
        || line.contains('?')
        || line.split('|').skip(1).any(|pipe| starts_with(pipe, &WRITING_PIPES))
}
