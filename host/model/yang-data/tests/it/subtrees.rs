use netsluice_policy::{Policy, Subject};
use netsluice_yang_data::{
    DataNode, Repair, Seen, Segment, SetRules, SubtreeEdit, Verb, without_change,
};
use serde_json::{Value, json};

fn rules(yaml: &str) -> SetRules {
    let subject = Subject::new("d", "");
    SetRules::new(&Policy::from_yaml(yaml).unwrap().set_policy(&subject)).unwrap()
}

fn tree(data: &Value) -> DataNode<'static> {
    DataNode::from_json(data).unwrap()
}

/// A merge into the ports, or into one of them.
fn merge(port: Option<&str>, data: &Value) -> SubtreeEdit {
    let segment = |name: &str, key: Option<&str>| Segment {
        module: "ports".into(),
        name: name.into(),
        keys: key.into_iter().map(str::to_owned).collect(),
    };
    let path = [segment("ports", None)].into_iter().chain(port.map(|_| segment("port", port)));
    SubtreeEdit { path: path.collect(), verb: Verb::Merge, data: tree(data) }
}

#[test]
fn a_leaf_that_only_looks_like_the_key_needs_its_own_rule() {
    let rules = rules("allowed_paths: ['*/description', '/ports/port/name']");
    let stored = json!([{"name": "e1", "vrf-name": "red"}, {"name": "e2", "vrf-name": "green"}]);

    let one = tree(&json!({"port": [stored[0]]}));
    let judge = |body| merge(Some("e1"), &json!({"port": body})).judge(&rules, Some(&one));
    assert!(judge(json!({"name": "e1", "description": "x"})).is_ok());
    assert!(judge(json!({"vrf-name": "e1", "description": "x"})).is_err());

    let all = tree(&json!({"ports": {"port": stored}}));
    let judge = |body| merge(None, &json!({"ports": {"port": [body]}})).judge(&rules, Some(&all));
    assert!(judge(json!({"name": "e3", "description": "x"})).is_ok());
    assert!(judge(json!({"vrf-name": "blue", "name": "e1"})).is_err());
}

#[test]
fn the_device_shows_afterwards_what_a_choice_deletes() {
    let rules = rules("{allowed_paths: ['*'], forbidden_paths: ['/ports/port/static']}");
    let asked = json!({"port": [{"name": "e1", "dhcp": [null]}]});
    let edit = merge(Some("e1"), &asked);
    assert!(edit.judge(&rules, None).is_ok());
    let before = tree(&json!({"port": [{"name": "e1", "static": {"address": "x"}}]}));
    assert!(edit.judge_effect(&rules, &before, &tree(&asked)).is_err());

    let harmless = json!({"port": [{"name": "e1", "mtu": 1, "static": {"address": "x"}}]});
    let edit = merge(Some("e1"), &json!({"port": [{"name": "e1", "mtu": 1}]}));
    assert!(edit.judge_effect(&rules, &before, &tree(&harmless)).is_ok());
}

#[test]
fn without_a_schema_only_a_value_that_stayed_is_sure_to_be_refused() {
    let edit = merge(Some("e1"), &json!({"port": {"power": "1.5", "enabled": true}}));
    let port = |power| tree(&json!({"port": [{"name": "e1", "power": power}]}));
    let verify = |power| edit.predict(port("1.00")).verify(&port(power), &str::to_owned);
    assert_eq!(verify("1.50"), Ok(vec!["/port/enabled".to_owned()]));
    assert!(verify("1.00").is_err());
}

/// The ports once a merge of `asked` is taken back, which was never read back.
fn undone(asked: &Value, before: &Value, now: &Value, seen: Seen) -> Option<Value> {
    let ports = |list: &Value| json!({"ports": {"port": list}});
    let (edit, now) = (merge(None, &ports(asked)), tree(&ports(now)));
    let prediction = edit.predict(tree(&ports(before)));
    let after = prediction.as_made_in(&now, seen).ok()?;
    Some(without_change(&prediction.before, &after, &now).ok()?.to_json()["ports"]["port"].take())
}

#[test]
fn a_write_is_recognised_as_the_device_has_spelled_or_hashed_it() {
    let before = json!([{"name": "e1", "power": "1.00", "password": "$1$old", "mtu": 1}]);
    let asked = json!([{"name": "e1", "power": "1.5", "password": "new"}]);
    let now = json!([{"name": "e1", "power": "1.50", "password": "$1$new", "mtu": 2}]);
    let wanted = json!([{"name": "e1", "power": "1.00", "password": "$1$old", "mtu": 2}]);
    assert_eq!(undone(&asked, &before, &now, Seen::Later), Some(wanted));
}

#[test]
fn what_a_device_adds_to_a_new_entry_is_ours_at_once_and_in_doubt_later() {
    let (before, asked) = (json!([{"name": "e1"}]), json!([{"name": "e2"}]));
    let now = json!([{"name": "e1"}, {"name": "e2", "enabled": true}, {"name": "e3"}]);
    let wanted = json!([{"name": "e1"}, {"name": "e3"}]);
    assert_eq!(undone(&asked, &before, &now, Seen::AtOnce), Some(wanted));
    assert_eq!(undone(&asked, &before, &now, Seen::Later), None);
}

#[test]
fn a_new_entry_joins_its_list_though_only_the_request_names_the_module() {
    let before = tree(&json!({"ports": {"port": [{"name": "e1"}]}}));
    let now = tree(&json!({"ports": {"port": [{"name": "e1"}, {"name": "e2"}]}}));
    let edit = merge(None, &json!({"ports:port": [{"name": "e2"}]}));
    let edit = SubtreeEdit { verb: Verb::Create, ..edit };
    let after = edit.predict(before.clone()).as_made_in(&now, Seen::Later).unwrap();
    assert!(without_change(&before, &after, &now).unwrap().is_equivalent(&before));
}

#[test]
fn a_case_that_the_write_displaced_comes_back() {
    let before = json!([{"name": "e1", "static": {"address": "x"}}]);
    let asked = json!([{"name": "e1", "dhcp": {"id": "a"}}]);
    assert_eq!(undone(&asked, &before, &asked, Seen::AtOnce), Some(before));
}

#[test]
fn a_repair_names_what_differs_and_sends_no_secret_back() {
    let port = |mtu| json!({"name": "e1", "mtu": mtu, "password": "****", "lldp": {"on": true}});
    let now = tree(&json!({"ports": {"port": [port(2), {"name": "e2"}, {"name": "e3"}]}}));
    let wanted = tree(&json!({"ports": {"port": [port(1), {"name": "e3"}]}}));
    let Repair { merge, removals } = Repair::between(&now, &wanted, &[]);
    assert_eq!(merge.to_json(), json!({"ports": {"port": [{"name": "e1", "mtu": 1}]}}));
    let removed: Vec<_> = removals[0].below.iter().map(|it| it.node.key_guesses()).collect();
    assert_eq!(removed, [[["e2"]]]);
}
