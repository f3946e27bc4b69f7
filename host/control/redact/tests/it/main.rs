#![allow(clippy::unwrap_used)]

mod awkward;
mod corpus;

use std::borrow::Cow;

use fastrand::Rng;
use netsluice_redact::{
    Literals, Placeholder, REDACTED, Redactor, SecretRules, is_secret_name, is_secret_path,
};
use serde_json::{Value, json};

/// Lines in which each `@@` is a secret.
const SECRETS: &str = include_str!("secrets.txt");
/// Lines that resemble those, and hold none.
const HARMLESS: &str = include_str!("harmless.txt");
const SECRET: &str = "Zq81xW7p";

fn redactor() -> Redactor {
    Redactor::new([7; 32])
}

fn redact(text: &str) -> Cow<'_, str> {
    redactor().redact(&SecretRules::default(), &Literals::default(), text)
}

fn contains_token(text: &str) -> bool {
    Placeholder::find(text) == Some(Placeholder::Token)
}

#[track_caller]
fn assert_masks<'a>(templates: impl IntoIterator<Item = &'a str>, token: &str) {
    let wrong = |template: &str| {
        let redacted = redact(&template.replace("@@", SECRET)).into_owned();
        (redacted != template.replace("@@", token) || redact(&redacted) != redacted)
            .then_some(redacted)
    };
    let wrong: Vec<String> = templates.into_iter().filter_map(wrong).collect();
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

#[test]
fn only_the_value_is_masked_and_only_once() {
    assert_masks(SECRETS.lines(), &redactor().token(SECRET));
}

#[test]
fn lookalikes_are_left_alone() {
    assert_masks(HARMLESS.lines().chain([HARMLESS]), "");
    assert_masks(
        [
            "policy-options {\n    policy-statement a {\n        from {\n            community BLUE;\n",
        ],
        "",
    );
}

#[test]
fn tables_keys_and_json_keep_their_shape() {
    let templates = [
        "Community            Group / Access      context\n---------  ---\n@@   network-operator\n@@  network-admin\n\nr1 is up",
        "-----BEGIN RSA PRIVATE KEY-----\n@@\n-----END RSA PRIVATE KEY-----\n-----BEGIN PUBLIC KEY-----\nAAAA\n",
        "banner motd ^<b>Keep out</b>^\nenable password @@",
        "-----BEGIN OPENSSH PRIVATE KEY-----\r\n@@",
        "{\n  \"a:config\": {\"auth-password\": \"@@\", \"name\": \"x\", \"password-encryption\": true}\n}",
        r#"{"snmp": {"community": [{"name": "@@", "authorization": "read-only"}]}, "bgp": {"community": {"string": "1:1"}}}"#,
        r#"{"tacacs": {"server": [{"key": {"encryption": "7", "key": "@@"}}]}, "ntp": {"key": "12"}, "key": "a"}"#,
        "{master:0}\n{\"secret\": [{\"data\": \"@@\"}]}\n\n[edit]",
        r#"{"cmds": {"snmp-server community @@ ro": null}, "output": "line vty\n password 7 @@\n login\n"}"#,
    ];
    assert_masks(templates, &redactor().token(SECRET));
}

#[test]
fn xml_stays_well_formed() {
    let templates = [
        "<user><name>a</name><x:password>@@</x:password></user>",
        "<snmp>\n <community>\n  <name>@@</name>\n  <authorization>read-only</authorization>\n </community>\n</snmp>",
        "<enable><secret><type>9</type><secret>@@</secret></secret></enable>",
        "<a><b>description x</b><b>password 0 @@</b><b>key 7 @@</b></a>",
        "<output>snmp-server community @@</output>",
    ];
    assert_masks(templates, &quick_xml::escape::escape(redactor().token(SECRET)));
}

#[test]
fn a_value_with_spaces_is_one_secret() {
    let token = redactor().token("two words");
    assert_eq!(
        redact(" neighbor a password two words\r\n"),
        format!(" neighbor a password {token}\r\n")
    );
    assert!(
        !redact("key-string the end").contains("end")
            && !redact("enable secret 0 policy").contains("policy")
    );
    assert_eq!(redact("set a secret \"two words\" b"), format!("set a secret \"{token}\" b"));
}

#[test]
fn a_plain_word_is_masked_as_well_as_a_random_one() {
    // These say too little of a secret for a plain word to be taken for one.
    let is_vague = |line: &&str| line.contains("ipsec spi");
    let leaks = SECRETS
        .lines()
        .filter(|line| !is_vague(line))
        .map(|line| redact(&line.replace("@@", "walrus")).into_owned());
    let leaks: Vec<String> = leaks.filter(|line| line.contains("walrus")).collect();
    assert!(leaks.is_empty(), "\n{}", leaks.join("\n"));
}

#[test]
fn a_password_that_resembles_a_keyword_is_masked() {
    let templates = [
        "enable password level 12 @@",
        "username ops password 0 @@ role operator",
        "snmp-server community @@ RO 10",
        "snmp-server user ops grp v3 auth sha @@ priv aes 128 @@",
        "radius server a\n key @@",
        " key 7 @@",
        " ip ospf message-digest-key 1 md5 @@",
        "router hsrp\n hsrp 1\n  authentication @@",
    ];
    for secret in ["manager", "default", "network", "testing", "noc-access", "snmp_noc", "blue-sky"]
    {
        // Here these could as well be keywords of the statement.
        let is_vague =
            |it: &&&str| it.contains("hsrp") && ["manager", "default", "network"].contains(&secret);
        for template in templates.iter().filter(|it| !is_vague(it)) {
            let redacted = redact(&template.replace("@@", secret)).into_owned();
            assert!(!redacted.contains(secret), "{redacted}");
        }
    }
}

#[test]
fn a_random_word_is_masked_where_a_line_only_touches_on_secrets() {
    let templates = [
        "add system user ops @@ -encrypted",
        "tacacs-server 192.0.2.1 @@",
        " key-id 1 @@",
        " auth-code @@",
        "request authkey set @@",
        "cmd=configure terminal ; hsrp 1 ; authentication @@ (SUCCESS)",
        r#"{"snmpCommunityP": {"attributes": {"name": "@@", "descr": "noc"}}}"#,
        r#"{"Auth": {"Type": "simple", "Value": "@@"}}"#,
    ];
    assert_masks(templates, &redactor().token(SECRET));
}

#[test]
fn an_unknown_form_loses_all_that_could_be_the_value() {
    let templates = [
        " security wpa psk set-key ascii 0 @@ @@",
        "secret first 0 @@ receive-lifetime infinite transmit-lifetime infinite",
        "secret third 8a $@@==$AAAA==$AAAA receive-lifetime infinite",
        "set system license keys key \"@@ aeaqic @@\"",
        "wpa_passphrase=@@ @@",
        "user bob password '@@ address",
        "/snmp community add name=@@ addresses=0.0.0.0/0",
        "/snmp community\nset [ find default=yes ] name=@@",
        "add name=a password=\\\n    @@ service=l2tp",
        "config system snmp community\n    edit 1\n        set name \"@@\"",
        "password: |\n  @@",
        " Server     Port  Encryption Key\n ---------  ----  --------------\n 192.0.2.1  1812  @@",
        r#"{"ROW_host": {"version": "v2c", "secname": "@@"}, "sh_authentication_data": "@@"}"#,
        r#"{"communities": {"@@": {"access": "ro"}}, "pairs": [{"name": "password", "value": "@@"}]}"#,
    ];
    for (template, secret) in templates.iter().flat_map(|it| [(it, SECRET), (it, "walrus")]) {
        let redacted = redact(&template.replace("@@", secret)).into_owned();
        assert!(!redacted.contains(secret) && redact(&redacted) == redacted, "{redacted}");
    }
}

#[test]
fn a_secret_survives_no_made_up_keywords() {
    let mut rng = Rng::with_seed(5);
    let names = ["password", "foo-secret", "psk", "auth-key", "passphrase", "snmp community"];
    let between = ["7", "0", "md5", "encrypted", "level 3", "local", "sha-256", "key", "format"];
    for _ in 0..3_000 {
        let word =
            |rng: &mut Rng| (0..rng.usize(5..9)).map(|_| rng.lowercase()).collect::<String>();
        let mut line = vec![word(&mut rng), rng.choice(names).unwrap().to_owned()];
        for _ in 0..rng.usize(0..4) {
            line.push(if rng.bool() {
                word(&mut rng)
            } else {
                rng.choice(between).unwrap().into()
            });
        }
        line.push(SECRET.into());
        line.extend(rng.bool().then(|| word(&mut rng)));
        let line = line.join(" ");
        let redacted = redact(&line);
        assert!(!redacted.contains(SECRET), "{redacted}");
        assert_eq!(redact(&redacted), redacted, "{line}");
        assert_ne!(redact(&line.replace(SECRET, "Xw42kLm9")), redacted, "{line}");
    }
}

#[test]
fn text_without_a_secret_is_not_copied() {
    for text in [HARMLESS, r#"{"auth": "none", "key": "Ethernet1", "community": "65000:1"}"#] {
        assert!(matches!(redact(text), Cow::Borrowed(_)), "{}", redact(text));
    }
}

#[test]
fn markup_is_a_placeholder() {
    let markup = ["%ENV{PW}", "a %enc{x} b", "%{devices.r1.alias}", "%25ENV%7BPW%7D"];
    assert!(markup.iter().all(|text| Placeholder::find(text) == Some(Placeholder::Markup)));
    assert_eq!(Placeholder::find("key %SECRET{a}"), Some(Placeholder::Marker));
    assert_eq!(Placeholder::find("key %secret{a}"), Some(Placeholder::MisspeltMarker));
    assert!(
        ["100% {a}", "curl -w %{http_code}", "%^%#a{b}"]
            .iter()
            .all(|it| Placeholder::find(it).is_none())
    );
}

#[test]
fn tokens_depend_on_the_secret_and_the_key() {
    let token = redactor().token("a");
    assert!(token != redactor().token("b") && token != Redactor::new([8; 32]).token("a"));
    assert!(contains_token(&token) && contains_token(&token.replace('<', "&lt;").to_uppercase()));
    assert!(!contains_token("enable secret: 0123456789ab"));
}

#[test]
fn known_passwords_are_masked_anywhere_unless_they_are_plain() {
    let many = (0..20_000).map(|n| format!("pw-{n}-x"));
    let literals = Literals::new(
        many.chain(["cisco", "Admin", "1234", "a&\"b c", "cisco123"].map(String::from)),
    );
    let redact = |text| redactor().redact(&SecretRules::default(), &literals, text);
    assert_eq!(redact("cisco Admin 1234 pw-20000-x"), "cisco Admin 1234 pw-20000-x");
    assert_eq!(
        redact("xcisco123y pw-19999-x"),
        format!("x{}y {}", redactor().token("cisco123"), redactor().token("pw-19999-x"))
    );
    for text in ["a&\"b c", r#"{"a": "a&\"b c"}"#, "<a>a&amp;&quot;b c</a>", "?a=a%26%22b%20c"] {
        assert!(contains_token(&redact(text)), "{text}");
    }
    assert!(!format!("{literals:?}").contains("cisco123"));
}

#[test]
fn a_driver_adds_rules_and_a_broken_one_hides_its_lines() {
    let rules = |pattern| {
        toml::from_str::<SecretRules>(&format!("[[rules]]\nwhen = ['pin']\npattern = '{pattern}'"))
            .unwrap()
    };
    let redact = |rules| redactor().redact(&rules, &Literals::default(), "sim PIN 4711\nup");
    assert_eq!(redact(rules("pin {value}")), format!("sim PIN {}\nup", redactor().token("4711")));
    assert_eq!(redact(rules("(")), format!("{}\nup", redactor().token("sim PIN 4711")));
    assert!(rules("(").check().is_err() && rules("pin").check().is_err());
}

#[test]
fn names_are_secret_by_themselves_or_by_their_place() {
    assert!(
        is_secret_name("oc-sys:auth-password")
            && is_secret_name("secretKey")
            && !is_secret_name("password-encryption")
    );
    assert!(
        is_secret_path(&["radius", "server[name='a']", "key"])
            && !is_secret_path(&["interfaces", "key"])
    );
}

#[test]
fn audit_parameters_lose_their_secrets() {
    let parameters = json!({
        "device": "r1",
        "deep": [{"Password": 1234, "api_token": {"a": SECRET}}],
        "lines": [format!("snmp-server community {SECRET} RO")],
        "payload": json!({"user": {"secret": SECRET}}).to_string(),
        "edits": [{"path": "/a/b[name='1/1']/auth-password", "value": SECRET}, {"path": "/a/mtu", "value": "9000"}],
    });
    let logged = redactor().redact_json(&SecretRules::default(), &Literals::default(), &parameters);
    assert!(!logged.to_string().contains(SECRET), "{logged}");
    assert_eq!(logged["deep"][0], json!({"Password": REDACTED, "api_token": REDACTED}));
    assert_eq!(
        (&logged["device"], &logged["edits"][1]),
        (&parameters["device"], &parameters["edits"][1])
    );
}

#[test]
fn no_planted_secret_survives_in_any_form() {
    let mut rng = Rng::with_seed(3);
    let templates: Vec<&str> = SECRETS.lines().collect();
    for _ in 0..300 {
        let core: String = (0..10).map(|_| rng.alphanumeric()).collect();
        let secret = format!(
            "{}{core}{}",
            rng.choice(["", "$", "7", "é"]).unwrap(),
            rng.choice(["", "!", "==", ".x"]).unwrap()
        );
        let (mark, end) =
            (rng.choice(["", "+", "-", "  "]).unwrap(), rng.choice(["\n", "\r\n"]).unwrap());
        // Each has a heading of its own, since under some, such as `neighbor`, a community is no secret.
        let line = |_| {
            format!(
                "system{end}{mark}{}{end}",
                rng.choice(&templates).unwrap().replace("@@", &secret)
            )
        };
        let text: String = (0..6).map(line).collect();
        assert!(!redact(&text).contains(&core), "{}", redact(&text));

        let document = json!({"result": [{"output": text}]}).to_string();
        let redacted = redact(&document);
        assert!(
            !redacted.contains(&core) && serde_json::from_str::<Value>(&redacted).is_ok(),
            "{redacted}"
        );
    }
}

#[test]
fn nothing_panics() {
    let pieces = [
        "password ",
        "key ",
        "community ",
        "\"",
        "\\",
        "é",
        "\n",
        " ",
        "{",
        "}",
        "[",
        "]",
        ":",
        "<",
        ">",
        "</",
        "<secret>",
        "</secret>",
        "<![CDATA[",
        "-----BEGIN ",
        "PRIVATE KEY-----",
        "-----END",
        "secret:",
        "7 ",
        ";",
        "\"token\":",
        "1",
        "$9$abcdef",
        "\r",
        "Password",
        "Key  ",
        "=",
        "'",
        "....",
        "name=",
        "md5 ",
        "/snmp community",
        "|",
        "&quot;",
        "<a b=\"",
        "/>",
        "communities:",
        "- ",
        "(",
        ")",
        ",",
        "\nPrivate-Lines: ",
    ];
    let (mut rng, literals, rules) =
        (Rng::with_seed(4), Literals::new(["é\"é;"]), SecretRules::default());
    for _ in 0..30_000 {
        let text: String = (0..rng.usize(1..10)).map(|_| rng.choice(pieces).unwrap()).collect();
        let redacted = redactor().redact(&rules, &literals, &text);
        assert!(redacted == text || contains_token(&redacted), "{text:?}");
    }
}
