use netsluice_api::Result;
use secrecy::ExposeSecret;

use crate::{assert_fault, exposed, load, load_files};

/// The password of a device that has `written` as its password, beside a healthy device.
fn password(written: &str) -> Result<String> {
    let text = format!(
        "testbed:
  custom: {{site: lab, list: [a, b], link: '%{{testbed.custom.map}}', map: {{key: deep}}, loop: '%{{testbed.custom.loop}}'}}
devices:
  r1:
    os: iosxe
    connections: {{cli: {{ip: 192.0.2.1}}}}
    credentials:
      default:
        password: {written}
  r2:
    connections: {{cli: {{ip: 192.0.2.2}}}}"
    );
    let inventory =
        load_files(&[("testbed.yaml", &text)], &[("PW", "a%{b}$c"), ("CODE", "w5PDosOUw5fDog==")])
            .unwrap();
    assert!(inventory.find("r2").unwrap().cli().is_ok());
    let device = inventory.find("r1").unwrap();
    let cli = device.cli().inspect_err(|error| {
        assert!(error.message.contains("device r1"), "{error}");
        assert_eq!(device.fault.as_ref(), Some(error));
    })?;
    let password = exposed(&cli.endpoint.password).unwrap().to_owned();
    assert!(inventory.secrets().iter().any(|secret| secret.expose_secret() == password));
    Ok(password)
}

#[test]
fn scalars_keep_their_text() {
    for text in
        ["0123", "yes", "1e3", "0x1F", "1.50", "12:30", "2024-01-01", "true", "100%", "a%b{c}"]
    {
        assert_eq!(password(text).unwrap(), text);
    }
}

#[test]
fn markup_is_replaced_once() {
    for (written, expected) in [
        ("'%ENV{PW}'", "a%{b}$c"),
        ("'<%ENV{ PW }>'", "<a%{b}$c>"),
        ("'%ENV{A:-b}'", "%ENV{A:-b}"),
        ("'%ENC{w5PDosOUw5fDog==}'", "cisco"),
        ("'%ENC{%ENV{CODE}}'", "cisco"),
        ("'%{self}-%{self.os}-%{testbed.custom.site}'", "r1-iosxe-lab"),
        ("'%{testbed.custom.list.1}'", "b"),
        ("'%{testbed.custom.link.key}'", "deep"),
        ("!!str null", "null"),
    ] {
        assert_eq!(password(written).unwrap(), expected);
    }
}

#[test]
fn a_value_that_cannot_be_had_fails_its_device_alone() {
    for (written, cause) in [
        ("'%ENV{UNSET}'", "environment variable UNSET is not set"),
        ("'%CALLABLE{vault.get(hunter2)}'", "%CALLABLE{} is not supported"),
        ("'%ASK{}'", "%ASK{} is not supported"),
        ("'%ENC{hunter2, prefix=p}'", "default encoding"),
        ("'%{testbed.custom.nothing}'", "%{testbed.custom.nothing} refers to nothing"),
        ("'x%{hunter2}'", "refers to nothing"),
        ("'%{testbed.custom.loop}'", "cycle"),
        ("'%{testbed.custom.map}'", "`password` must be text"),
        ("'%INCLUDE{absent.yaml}'", "absent.yaml"),
        ("!hunter2", "line 9: YAML tags"),
        ("*hunter2", "line 9: an alias has no anchor"),
        ("{{ hunter2 }}", "a key is not text"),
        ("\"hunter2\\nreload\"", "one line"),
        ("hunter2\n        password: other", "line 10: duplicate key `password`"),
    ] {
        assert_fault(password(written), cause);
    }
}

#[test]
fn a_reference_alone_keeps_its_type_and_keys_take_markup() {
    let text = "
testbed: {custom: {line: {ip: 192.0.2.1, port: 2022}}}
devices: {'%ENV{NAME}': {alias: 'the-%{self}', connections: {cli: '%{testbed.custom.line}'}}}";
    let inventory = load_files(&[("testbed.yaml", text)], &[("NAME", "edge")]).unwrap();
    assert_eq!(inventory.find("the-edge").unwrap().name, "edge");
    assert_eq!(inventory.find("edge").unwrap().cli().unwrap().endpoint.port, 2022);
}

#[test]
fn a_fault_that_nothing_needs_is_a_warning() {
    let inventory = load(
        "
testbed: {credentials: {default: {password: '%ENV{SHARED}'}}}
devices:
  r1:
    credentials: {default: {password: own}, rest: {password: '%ENV{REST}'}}
    custom: {note: '%CALLABLE{a.b}'}
    connections: {cli: {ip: 192.0.2.1}, rest: {ip: 192.0.2.1}}",
    );
    let device = inventory.find("r1").unwrap();
    assert!(device.fault.is_none() && device.cli().is_ok());
    assert_fault(device.rest(), "REST is not set");
    for cause in ["SHARED", "REST", "%CALLABLE"] {
        assert!(inventory.warnings().iter().any(|warning| warning.contains(cause)), "{cause}");
    }
}

#[test]
fn expansion_and_nesting_are_bounded() {
    let doubling = |line: fn(usize) -> String| {
        let levels: String = (1..40).map(line).collect();
        crate::try_load(&format!("devices: {{}}\ntestbed:\n  k0: &k0 xx\n{levels}"))
    };
    assert_fault(
        doubling(|n| format!("  k{n}: &k{n} [*k{0}, *k{0}]\n", n - 1)),
        "expand to more than",
    );
    assert_fault(
        doubling(|n| format!("  k{n}: ['%{{testbed.k{0}}}', '%{{testbed.k{0}}}']\n", n - 1)),
        "expand to more than",
    );
    let text =
        doubling(|n| format!("  k{n}: '%{{testbed.k{0}}}%{{testbed.k{0}}}'\n", n - 1)).unwrap();
    assert!(text.warnings()[0].contains("64 KiB"));
    assert_fault(doubling(|n| format!("  k{n}: &k{n} [[*k{}]]\n", n - 1)), "nesting");
    assert_fault(
        crate::try_load(&format!("devices: {}{}", "[".repeat(100), "]".repeat(100))),
        "nesting",
    );
    let chain: String = (0..2000).map(|n| format!("  k{n}: '%{{testbed.k{}}}'\n", n + 1)).collect();
    assert!(load(&format!("testbed:\n{chain}")).warnings()[0].contains("deep"));
}

#[test]
fn stored_credentials_are_only_noted() {
    let text = "
testbed: {credentials: {enable: {password: '%KEYRING{https://lab/admin}'}}}
devices:
  r1:
    credentials: {default: {username: '%VAULT{kv/all#user}', password: '%VAULT{/%ENV{KV}/%{self}#pw}'}}
    connections: {cli: {ip: a, ssh_options: -l me}}
  r2: {credentials: {default: {password: '%ENV{PW}'}}, connections: {cli: {ip: a}}}";
    let variables = [("KV", "team/kv"), ("PW", "%VAULT{kv/other#pw}")];
    let inventory = crate::load_files(&[("testbed.yaml", text)], &variables).unwrap();
    let [r1, r2] = [0, 1].map(|index| inventory.devices()[index].cli().unwrap());
    let named = |login: &netsluice_inventory::StoredLogin| {
        login.secrets().map(ToString::to_string).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(named(&r1.endpoint.stored), "%VAULT{team/kv/r1#pw}");
    assert_eq!(
        named(&r1.stored),
        "%VAULT{kv/all#user} %VAULT{team/kv/r1#pw} %KEYRING{https://lab/admin}"
    );
    assert!(r1.endpoint.password.is_none() && r1.enable_password.is_none());
    assert_eq!(crate::exposed(&r2.endpoint.password), Some("%VAULT{kv/other#pw}"));
    assert_eq!(named(&r2.endpoint.stored), "");
}

#[test]
fn a_misplaced_or_malformed_stored_credential_is_a_fault() {
    for (keys, cause) in [
        ("ip: '%VAULT{kv/a#ip}'", "only for credentials"),
        ("ip: a, password: 'hunter2%VAULT{kv/a#pw}'", "the whole value"),
        ("ip: a, password: '%VAULT{hunter2}'", "MOUNT/PATH#FIELD"),
        ("ip: a, password: '%VAULT{kv/../sys/a#pw}'", "MOUNT/PATH#FIELD"),
        ("ip: a, password: '%KEYRING{hunter2}'", "SERVICE/USER"),
    ] {
        crate::assert_fault(
            crate::device(&format!("connections: {{cli: {{{keys}}}}}")).cli(),
            cause,
        );
    }
}
