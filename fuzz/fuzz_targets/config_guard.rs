//! A change that is let through holds no key press, no escape from configuration mode and nothing forbidden.
#![no_main]

use std::sync::LazyLock;

use netsluice_fuzz::{DEVICE, DRIVERS, abbreviates, saved_on_windows};
use netsluice_policy::{ConfigTree, Policy};

static POLICY: LazyLock<Policy> = LazyLock::new(|| {
    Policy::from_yaml(
        "cli_policy: {allowed_config: ['*'], forbidden_config: [shutdown, 'interface Gi9']}",
    )
    .unwrap()
});

/// Each with the letters that a device needs of it.
const NEVER_FIRST: [(&str, usize); 4] = [("do", 2), ("end", 3), ("run", 3), ("shutdown", 4)];

libfuzzer_sys::fuzz_target!(|text: &str| {
    for (os, driver) in
        DRIVERS.iter().filter(|(os, _)| ["ios", "iosxr", "junos", "nxos"].contains(os))
    {
        let running = ConfigTree::parse(&driver.commands, text).unwrap_or_default();
        let judge = |text: &str| {
            POLICY.judge_config_against(&driver.commands, &DEVICE, &[text], &running).ok()
        };
        let statements = judge(text);
        if let Some(saved) = saved_on_windows(text) {
            assert_eq!(judge(&saved), statements, "{os}");
        }
        for statement in statements.into_iter().flatten() {
            let line = &statement.line;
            // A banner is delimited by `^C` as two characters, never by the key.
            let is_key = |c: char| c.is_control() && c != '\t';
            assert!(!line.contains(char::is_control), "{os}: {line:?}");
            assert!(
                !statement.body.iter().any(|line| line.contains(is_key)),
                "{os}: {statement:?}"
            );

            let words: Vec<_> = line.split(' ').filter(|word| !word.is_empty()).collect();
            let is_escape = NEVER_FIRST
                .iter()
                .any(|(keyword, shortest)| abbreviates(words[0], keyword, *shortest));
            let is_forbidden = matches!(words[..], [keyword, name]
                if abbreviates(keyword, "interface", 3) && name.eq_ignore_ascii_case("gi9"));
            assert!(!is_escape && !is_forbidden, "{os}: {line:?}");
        }
    }
});
