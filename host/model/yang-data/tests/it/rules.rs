use netsluice_api::ErrorCode::{self, SetPolicyDenied, SetRejected};
use netsluice_policy::{Policy, Subject};
use netsluice_yang_data::SetRules;
use netsluice_yang_data::path::{Key, Step};

use crate::{catalog, request};

fn rules(yaml: &str) -> netsluice_api::Result<SetRules> {
    SetRules::new(&Policy::from_yaml(yaml).unwrap().set_policy(&Subject::new("d", "")))
}

fn refusal(yaml: &str, operation: &str, path: &str, value: &str) -> Option<ErrorCode> {
    rules(yaml)
        .unwrap()
        .admit(&catalog(), &request(operation, path, value))
        .err()
        .map(|error| error.code)
}

fn forbidding(rule: &str) -> String {
    format!("{{allowed_paths: ['*'], forbidden_paths: [\"{rule}\"]}}")
}

#[test]
fn only_what_is_allowed_may_be_written() {
    let policy =
        "allowed_paths: ['/ports/port[*]/description', '/ports/port[name=lab*]/mtu', '*/optics/*']";
    assert_eq!(refusal(policy, "merge", "/p1:ports/p1:port[name=a/b]/p1:description", "x"), None);
    assert_eq!(refusal(policy, "merge", "/ports/port[name=lab1]/mtu", "1"), None);
    assert_eq!(refusal(policy, "merge", "/ports/port[name=core]/mtu", "1"), Some(SetPolicyDenied));
    assert_eq!(
        refusal(policy, "merge", "/ports/port[name=a/optics/b]/mtu", "1"),
        Some(SetPolicyDenied)
    );
    assert_eq!(
        refusal("{}", "merge", "/ports/port[name=a]/description", "x"),
        Some(SetPolicyDenied)
    );
}

#[test]
fn a_rule_on_one_entry_holds_for_every_spelling() {
    for rule in [
        "/ports/port[name=mgmt0]/*",
        "/ports/port[name='mgmt0']",
        "*mgmt0*",
        "*[[]name=mgmt0]*",
        "*/pt:port[name=mg*]",
    ] {
        for entry in
            ["port[name=mgmt0]", "p1:port[name='mgmt0']", "port[name=%6Dgmt0]", "port[name=MGMT0]"]
        {
            let path = format!("/ports/{entry}/mtu");
            assert_eq!(
                refusal(&forbidding(rule), "merge", &path, "1"),
                Some(SetPolicyDenied),
                "{rule} {entry}"
            );
        }
        assert_eq!(
            refusal(&forbidding(rule), "merge", "/ports/port[name=eth0]/mtu", "1"),
            None,
            "{rule}"
        );
    }
    let numbered = "/ports/port[name=a]/queue[id=+07,class=x]/depth";
    assert_eq!(
        refusal(&forbidding("*/queue[id=7]"), "merge", numbered, "1"),
        Some(SetPolicyDenied)
    );
}

#[test]
fn a_forbidden_leaf_does_not_fall_with_its_parent_or_its_case() {
    for operation in ["delete", "replace"] {
        assert_eq!(
            refusal(&forbidding("*/enabled"), operation, "/ports:ports/port[name=a]", ""),
            Some(SetPolicyDenied)
        );
        assert_eq!(
            refusal(&forbidding("*/port[name=mgmt0]/mtu"), operation, "/ports:ports", ""),
            Some(SetPolicyDenied)
        );
        assert_eq!(
            refusal(&forbidding("*/enabled"), operation, "/ports/port[name=a]/lldp", ""),
            None
        );
    }
    assert_eq!(
        refusal(&forbidding("*/address"), "merge", "/ports/port[name=a]/dhcp", ""),
        Some(SetPolicyDenied)
    );
}

#[test]
fn every_bound_applies_and_only_numbers_pass() {
    let policy = "{allowed_paths: ['*'], value_constraints: {'*/optics/*': {min: -20, max: 10}, '*/power': {max: 3}}}";
    let verdict = |value| refusal(policy, "merge", "/ports/port[name=a]/optics/power", value);
    assert_eq!([verdict("3"), verdict("-20.0")], [None, None]);
    for value in ["3.1", "-21", "NaN", "inf", "5 dBm", "1,0", "", "0x1"] {
        assert_eq!(verdict(value), Some(SetPolicyDenied), "{value}");
    }
}

#[test]
fn an_unknown_path_is_rejected_unless_the_policy_denies_it_anyway() {
    assert_eq!(refusal(&forbidding("*/admin-state"), "merge", "/no/such", "1"), Some(SetRejected));
    assert_eq!(
        refusal(&forbidding("*/admin-state"), "merge", "/no/admin-state", "1"),
        Some(SetPolicyDenied)
    );
}

#[test]
fn rules_that_could_protect_nothing_are_refused_or_reported() {
    assert!(
        rules(&forbidding("/ports/port[mgmt0]")).is_err()
            && rules(&forbidding("/ports/port[name=a")).is_err()
    );
    assert_eq!(rules(&forbidding("*/enable")).unwrap().idle_rules(&catalog()), ["*/enable"]);
}

#[test]
fn without_a_schema_doubt_denies() {
    let step = |name, keys: &[&str]| {
        let keys = keys.iter().map(|value| Key { name: "", value: value.to_string() }).collect();
        Step { name, module: "ports", node: None, keys }
    };
    let rules = rules(&forbidding("/p1:ports/port[name=mgmt0]/mtu")).unwrap();
    assert!(rules.judge_steps(&[step("ports", &[]), step("port", &["mgmt0"])], true).is_err());
    assert!(rules.judge_steps(&[step("ports", &[]), step("port", &["eth0"])], true).is_ok());
}
