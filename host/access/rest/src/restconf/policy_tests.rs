//! From a request to the set policy's verdict.

use netsluice_api::{ErrorCode, Result};
use netsluice_policy::{Policy, Subject};
use netsluice_yang_data::SetRules;

use crate::Request;
use crate::request::Message;
use crate::restconf::Write;

const DESCRIPTIONS: &str = "allowed_paths: ['/interfaces/interface[*]/description']";
const GUARDED: &str = "{allowed_paths: ['*'], value_constraints: {'*/mtu': {max: 9000}}, \
    forbidden_paths: ['/interfaces/interface[name=mgmt0]', '/interfaces/interface[*]/enabled', '/vlans/vlan[id=1]']}";

fn judge(policy: &str, method: &str, path: &str, body: &str) -> Result<()> {
    let path = format!("/restconf/data/m:{path}");
    let request =
        Request { method: method.into(), path, body: Some(body.into()), ..Request::default() };
    let Write::Edit(edit) = Write::parse(&mut Message::new(&request)?)? else {
        panic!("an operation")
    };
    let subject = Subject::new("r1", "");
    let paths = Policy::from_yaml(policy).unwrap().set_policy(&subject);
    edit.judge(&SetRules::new(&paths)?, None)
}

fn assert_denied(policy: &str, cases: &[(&str, &str, &str)]) {
    for (method, path, body) in cases {
        let code = judge(policy, method, path, body).map_err(|error| error.code);
        assert_eq!(code, Err(ErrorCode::SetPolicyDenied), "{method} {path} {body}");
    }
}

#[test]
fn an_allowed_leaf_may_be_written_from_any_level() {
    let cases = [
        ("PUT", "interfaces/interface=e1%2F1/description", r#"{"m:description": "x"}"#),
        ("DELETE", "interfaces/interface=e1/description", ""),
        ("POST", "interfaces/interface=e1", r#"{"m:description": "x"}"#),
        (
            "PATCH",
            "interfaces/interface=e1",
            r#"{"m:interface": {"name": "e1", "description": "x"}}"#,
        ),
        (
            "PATCH",
            "interfaces/interface=e1",
            "<interface><name>e1</name><description>x</description></interface>",
        ),
        (
            "PATCH",
            "interfaces",
            r#"{"m:interfaces": {"interface": [{"name": "e1", "description": "x"}]}}"#,
        ),
    ];
    for (method, path, body) in cases {
        assert_eq!(judge(DESCRIPTIONS, method, path, body), Ok(()), "{method} {path} {body}");
    }
}

#[test]
fn nothing_rides_along_with_an_allowed_leaf() {
    assert_denied(
        DESCRIPTIONS,
        &[
            (
                "PATCH",
                "interfaces/interface=e1",
                r#"{"interface": {"description": "x", "enabled": false}}"#,
            ),
            (
                "PATCH",
                "interfaces/interface=e1",
                r#"{"interface": {"description": "x", "vrf": "e1"}}"#,
            ),
            (
                "PATCH",
                "interfaces/interface=e1",
                r#"{"interface": {"description": "x", "shutdown": [null]}}"#,
            ),
            (
                "PATCH",
                "interfaces/interface=e1",
                "<interface><description>x</description><ipv6/></interface>",
            ),
            ("PATCH", "interfaces", r#"{"interfaces": {"interface": [{"name": "new"}]}}"#),
            (
                "PATCH",
                "interfaces",
                r#"{"interfaces": {"interface": [{"id": 1, "name": "e", "description": "x"}]}}"#,
            ),
            (
                "PUT",
                "interfaces/interface=e1",
                r#"{"interface": {"name": "e1", "description": "x"}}"#,
            ),
            ("DELETE", "interfaces/interface=e1", ""),
        ],
    );
}

#[test]
fn a_forbidden_place_is_found_however_it_is_reached() {
    assert_denied(
        GUARDED,
        &[
            ("PUT", "interfaces/interface=%6dgmt0/description", r#"{"description": "x"}"#),
            ("PUT", "interfaces/interface=%22MGMT0%22/description", r#"{"description": "x"}"#),
            ("PUT", "interfaces/interface=e1/%65nabled", r#"{"enabled": false}"#),
            (
                "PATCH",
                "interfaces",
                r#"{"interfaces": {"m:interface": {"description": "x", "name": "mgmt0"}}}"#,
            ),
            (
                "PATCH",
                "interfaces",
                "<interfaces><interface><name>e1</name><name>mgmt0</name></interface></interfaces>",
            ),
            ("PATCH", "interfaces/interface=e1", r#"{"interface": {"\u0065nabled": false}}"#),
            ("PATCH", "interfaces/interface=e1", r#"{"interface": {"mtu": 9001}}"#),
            ("POST", "interfaces", r#"{"interface": [{"name": "mgmt0"}]}"#),
            ("PUT", "interfaces/interface=e1", "<interface/>"),
            ("DELETE", "interfaces", ""),
            ("DELETE", "interfaces/interface", ""),
            ("DELETE", "vlans/vlan=001", ""),
        ],
    );
    assert_eq!(judge(GUARDED, "DELETE", "vlans/vlan=2", ""), Ok(()));
    assert_eq!(judge(GUARDED, "PUT", "interfaces/interface=e1/mtu", r#"{"mtu": 9000}"#), Ok(()));
}

#[test]
fn a_body_that_could_mean_more_is_refused() {
    let cases = [
        ("a/b=1", r#"{"c": {"d": 1}}"#),
        ("a/b=1", r#"{"b": {"name": "2", "d": 3}}"#),
        ("a/b=1", r#"{"b": [{"name": "1"}, {"name": "2"}]}"#),
        ("a", r#"{"a": {"@": {"ietf-netconf:operation": "delete"}}}"#),
        ("a", r#"<a xmlns:n="urn:n"><b n:operation="delete"/></a>"#),
        ("a", r#"{"ietf-yang-patch:yang-patch": {}}"#),
        ("a?insert=first", r#"{"a": 1}"#),
        ("a;x", r#"{"a": 1}"#),
        ("a/b=e1/1", r#"{"1": 1}"#),
        ("a", "a=1"),
        ("a", ""),
    ];
    for (path, body) in cases {
        assert!(judge("allowed_paths: ['*']", "PATCH", path, body).is_err(), "{path} {body}");
    }
}
