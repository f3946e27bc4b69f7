//! The sections of the policy that can differ by device, and how they combine.

use std::num::NonZeroUsize;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::NameGlobs;
use crate::Policy;
use crate::file::{not_blank, one_or_many, or_default};
use crate::http::HttpPolicy;
use crate::pattern::Glob;

/// The device that an operation is for.
#[derive(Clone, Copy, Debug)]
pub struct Subject<'a> {
    /// Its name in the testbed, never an alias.
    pub name: &'a str,
    pub os: &'a str,
    /// What the inventory says, if `os` is a translation of that.
    pub written_os: Option<&'a str>,
    pub role: Option<&'a str>,
    pub site: Option<&'a str>,
    pub tags: &'a [String],
}

impl<'a> Subject<'a> {
    /// A device of which no more is known.
    pub const fn new(name: &'a str, os: &'a str) -> Self {
        Self { name, os, written_os: None, role: None, site: None, tags: &[] }
    }
}

/// Which YANG paths may be written, and with what values.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct SetPolicy {
    #[serde(deserialize_with = "or_default")]
    pub allowed_paths: Vec<String>,
    #[serde(deserialize_with = "or_default")]
    pub forbidden_paths: Vec<String>,
    #[serde(deserialize_with = "or_default")]
    pub value_constraints: IndexMap<String, Bounds>,
}

impl SetPolicy {
    pub(crate) fn add(&mut self, other: &Self) {
        self.allowed_paths.extend_from_slice(&other.allowed_paths);
        self.forbidden_paths.extend_from_slice(&other.forbidden_paths);
        for (path, bounds) in &other.value_constraints {
            let own = self.value_constraints.entry(path.clone()).or_default();
            own.min = own.min.into_iter().chain(bounds.min).reduce(f64::max);
            own.max = own.max.into_iter().chain(bounds.max).reduce(f64::min);
        }
    }
}

/// Inclusive limits for a number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Bounds {
    pub min: Option<f64>,
    pub max: Option<f64>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct CliPolicy {
    #[serde(deserialize_with = "or_default")]
    pub allowed_config: Vec<Glob>,
    #[serde(deserialize_with = "or_default")]
    pub forbidden_config: Vec<Glob>,
    #[serde(deserialize_with = "or_default")]
    pub allowed_commands: Vec<NamedCommand>,
    #[serde(deserialize_with = "or_default")]
    pub forbidden_commands: Vec<Glob>,
    #[serde(deserialize_with = "or_default")]
    pub allowed_linux: Vec<NamedCommand>,
    #[serde(deserialize_with = "or_default")]
    pub allowed_actions: Vec<NamedCommand>,
}

/// A pattern that spells out its first word, since an unknown word may be an alias for anything.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(try_from = "Glob")]
pub(crate) struct NamedCommand(pub Glob);

impl TryFrom<Glob> for NamedCommand {
    type Error = String;

    fn try_from(glob: Glob) -> Result<Self, String> {
        match glob.as_str().split(' ').next() {
            Some(first) if !first.is_empty() && !first.contains('*') => Ok(Self(glob)),
            _ => Err(format!(
                "`{}` must start with the name of a command, without a wildcard",
                glob.as_str()
            )),
        }
    }
}

/// How surely a change can be undone, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rollback {
    None,
    Host,
    DeviceTimer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Approval {
    None,
    Required,
}

/// What follows when a change costs the network a session, link or prefix, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Guarding {
    /// Nobody looks.
    Off,
    /// The result says so.
    Report,
    /// A plan is undone, and the result of a direct write says so.
    Plans,
    /// Any change is undone.
    Enforce,
}

/// Packets that must get to their destination and back.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Flow {
    pub source: String,
    pub destination: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub protocol: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub port: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vrf: Option<String>,
}

/// The terms on which a device may be changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Changes {
    pub min_rollback: Rollback,
    pub approval: Approval,
    /// The most devices in a change that includes this one.
    pub max_devices: usize,
    /// Saving to the startup configuration.
    pub allow_save: bool,
    /// Writing to a device that offers no lock.
    pub allow_unlocked: bool,
    /// Altering what carries netsluice's own connection, on a device that has no timer.
    pub allow_management_path: bool,
    pub guard: Guarding,
}

impl Changes {
    /// The terms that satisfy both.
    pub fn strictest(self, other: Self) -> Self {
        Self {
            min_rollback: self.min_rollback.max(other.min_rollback),
            approval: if other.approval == Approval::Required {
                other.approval
            } else {
                self.approval
            },
            max_devices: self.max_devices.min(other.max_devices),
            allow_save: self.allow_save && other.allow_save,
            allow_unlocked: self.allow_unlocked && other.allow_unlocked,
            allow_management_path: self.allow_management_path && other.allow_management_path,
            guard: self.guard.max(other.guard),
        }
    }
}

impl Default for Changes {
    fn default() -> Self {
        Self {
            min_rollback: Rollback::Host,
            approval: Approval::None,
            max_devices: 25,
            allow_save: false,
            allow_unlocked: false,
            allow_management_path: false,
            guard: Guarding::Plans,
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ChangeSettings {
    #[serde(deserialize_with = "not_blank", skip_serializing_if = "Option::is_none")]
    min_rollback: Option<Rollback>,
    #[serde(deserialize_with = "not_blank", skip_serializing_if = "Option::is_none")]
    approval: Option<Approval>,
    #[serde(deserialize_with = "not_blank", skip_serializing_if = "Option::is_none")]
    max_devices: Option<NonZeroUsize>,
    #[serde(deserialize_with = "not_blank", skip_serializing_if = "Option::is_none")]
    allow_save: Option<bool>,
    #[serde(deserialize_with = "not_blank", skip_serializing_if = "Option::is_none")]
    allow_unlocked: Option<bool>,
    #[serde(deserialize_with = "not_blank", skip_serializing_if = "Option::is_none")]
    allow_management_path: Option<bool>,
    #[serde(deserialize_with = "not_blank", skip_serializing_if = "Option::is_none")]
    guard: Option<Guarding>,
    #[serde(deserialize_with = "or_default", skip_serializing_if = "Vec::is_empty")]
    keep: Vec<Flow>,
}

impl ChangeSettings {
    fn over(&self, base: Changes) -> Changes {
        Changes {
            min_rollback: self.min_rollback.unwrap_or(base.min_rollback),
            approval: self.approval.unwrap_or(base.approval),
            max_devices: self.max_devices.map_or(base.max_devices, NonZeroUsize::get),
            allow_save: self.allow_save.unwrap_or(base.allow_save),
            allow_unlocked: self.allow_unlocked.unwrap_or(base.allow_unlocked),
            allow_management_path: self.allow_management_path.unwrap_or(base.allow_management_path),
            guard: self.guard.unwrap_or(base.guard),
        }
    }
}

/// Further rules for the devices that match every selector given.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct DeviceRule {
    name: Selector,
    os: Selector,
    role: Selector,
    #[serde(skip_serializing_if = "Selector::is_any")]
    site: Selector,
    #[serde(skip_serializing_if = "Selector::is_any")]
    tag: Selector,
    read_only: bool,
    set_policy: SetPolicy,
    cli_policy: CliPolicy,
    pub rest_policy: HttpPolicy,
    changes: ChangeSettings,
}

/// Globs, one of which a value must match. Left out, it selects every device.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(transparent)]
struct Selector(#[serde(deserialize_with = "globs")] NameGlobs);

pub(crate) fn globs<'de, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> Result<NameGlobs, D::Error> {
    one_or_many(deserializer).map(NameGlobs::from)
}

impl Default for Selector {
    fn default() -> Self {
        Self(vec!["*".to_owned()].into())
    }
}

impl Selector {
    fn is_any(&self) -> bool {
        self.0.patterns() == ["*"]
    }

    fn selects(&self, value: Option<&str>) -> bool {
        self.0.matches(value.unwrap_or_default())
    }
}

impl DeviceRule {
    fn covers(&self, subject: &Subject) -> bool {
        self.covers_but_for_os(subject) && self.os.0.matches_os(subject.os, subject.written_os)
    }

    fn covers_but_for_os(&self, subject: &Subject) -> bool {
        let has_tag = match subject.tags {
            [] => self.tag.selects(None),
            tags => tags.iter().any(|tag| self.tag.selects(Some(tag))),
        };
        self.name.selects(Some(subject.name))
            && self.role.selects(subject.role)
            && self.site.selects(subject.site)
            && has_tag
    }
}

impl Policy {
    /// The general YANG rules, and those of each device rule.
    pub fn set_policies(&self) -> impl Iterator<Item = &SetPolicy> {
        std::iter::once(&self.set_policy).chain(self.devices.iter().map(|rule| &rule.set_policy))
    }

    /// Whether any device rule depends on a device's os.
    pub fn has_os_rules(&self) -> bool {
        self.devices.iter().any(|rule| !rule.os.is_any())
    }

    /// Each device rule that covers none of these devices, by its number and selectors. An empty os may turn out to be any.
    pub fn idle_rules(&self, subjects: &[Subject]) -> Vec<String> {
        let is_idle = |rule: &DeviceRule| {
            !subjects
                .iter()
                .any(|it| rule.covers(it) || it.os.is_empty() && rule.covers_but_for_os(it))
        };
        let describe = |(rule, number): (&DeviceRule, usize)| {
            let selectors = [
                ("name", &rule.name),
                ("os", &rule.os),
                ("role", &rule.role),
                ("site", &rule.site),
                ("tag", &rule.tag),
            ];
            let given = selectors.iter().filter(|(_, it)| !it.is_any());
            let given = given.map(|(key, it)| format!("{key}: {}", it.0.patterns().join(", ")));
            format!("rule {number} of `devices` ({})", given.collect::<Vec<_>>().join("; "))
        };
        self.devices.iter().zip(1..).filter(|(rule, _)| is_idle(rule)).map(describe).collect()
    }

    /// A copy whose device rules name no device but these, for showing to someone who may use no other.
    pub fn naming_only(&self, names: &[&str]) -> Self {
        let mut policy = self.clone();
        policy.devices.retain_mut(|rule| {
            let selected = names.iter().filter(|name| rule.name.selects(Some(name)));
            rule.name = Selector(selected.map(|&name| name.to_owned()).collect::<Vec<_>>().into());
            rule.changes.keep.clear();
            !rule.name.0.patterns().is_empty()
        });
        // A flow may name any device or address.
        policy.changes.keep.clear();
        policy.secrets.retain(|_, secret| {
            let selected = names.iter().filter(|name| secret.is_for(name));
            secret.devices = selected.map(|&name| name.to_owned()).collect::<Vec<_>>().into();
            !secret.devices.patterns().is_empty()
        });
        policy
    }

    /// The YANG rules for a device. Nothing is allowed on a read-only one.
    pub fn set_policy(&self, subject: &Subject) -> SetPolicy {
        let mut merged = self.set_policy.clone();
        self.rules_for(subject).for_each(|rule| merged.add(&rule.set_policy));
        if self.is_read_only(subject) {
            merged.allowed_paths.clear();
        }
        merged
    }

    /// The terms for a device. A later device rule overrides an earlier one.
    pub fn changes(&self, subject: &Subject) -> Changes {
        let changes = self
            .rules_for(subject)
            .fold(self.default_changes(), |base, rule| rule.changes.over(base));
        Changes { allow_save: changes.allow_save && !self.is_read_only(subject), ..changes }
    }

    /// The flows that every change to the device must keep: the general ones, and those of its rules.
    pub fn kept_flows(&self, subject: &Subject) -> Vec<Flow> {
        let settings = self.rules_for(subject).map(|rule| &rule.changes);
        std::iter::once(&self.changes).chain(settings).flat_map(|it| it.keep.clone()).collect()
    }

    /// The terms before any device rule.
    pub fn default_changes(&self) -> Changes {
        self.changes.over(Changes::default())
    }

    pub fn is_read_only(&self, subject: &Subject) -> bool {
        self.rules_for(subject).any(|rule| rule.read_only)
    }

    pub(crate) fn check_writable(&self, subject: &Subject) -> netsluice_api::Result<()> {
        if self.is_read_only(subject) {
            return Err(crate::denied(format!("the policy makes {} read-only", subject.name)));
        }
        Ok(())
    }

    pub(crate) fn rules_for<'a>(
        &'a self,
        subject: &Subject,
    ) -> impl Iterator<Item = &'a DeviceRule> {
        self.devices.iter().filter(|rule| rule.covers(subject))
    }

    /// One list of `cli_policy`, with what the device's rules add to it.
    pub(crate) fn cli_list<'a, T: 'a>(
        &'a self,
        subject: &Subject,
        list: fn(&CliPolicy) -> &Vec<T>,
    ) -> impl Iterator<Item = &'a T> {
        std::iter::once(&self.cli_policy)
            .chain(self.rules_for(subject).map(|rule| &rule.cli_policy))
            .flat_map(list)
    }
}
