//! Reads a component's manifest out of its bytes, without compiling it.

use netsluice_api::manifest::{self, Driver, Entry, Parser, Script, Tool};
use wasmparser::{Chunk, Payload};

use crate::call::schema;

const PACKAGE: &str = "netsluice:plugin/";
/// Components built for any patch release of this WIT version work.
const WIT_VERSION: &str = "0.1";
const MAX_NAME_LEN: usize = 48;

#[derive(Debug, thiserror::Error)]
pub enum ManifestError {
    #[error("it is not a WebAssembly component; build it for wasm32-wasip2")]
    NotAComponent,
    #[error("it is damaged: {0}")]
    Damaged(#[from] wasmparser::BinaryReaderError),
    #[error("it has no `{}` section that names the plugin", manifest::SECTION)]
    Missing,
    #[error("its manifest is not valid: {0}")]
    Invalid(#[from] serde_json::Error),
    #[error("it was built for {0}, and this netsluice has WIT version {WIT_VERSION}; rebuild it")]
    WitVersion(String),
    #[error("`{0}` is not a usable name: use up to {MAX_NAME_LEN} letters, digits, `_` and `-`")]
    Name(String),
    #[error("the schema of {tool} {problem}")]
    Schema { tool: String, problem: String },
    #[error("its manifest has a {0}, but it does not export `{1}`")]
    Unexported(&'static str, &'static str),
}

#[derive(Debug, Default)]
pub struct Manifest {
    pub name: String,
    pub version: String,
    pub tools: Vec<Tool>,
    pub driver: Option<Driver>,
    pub parser: Option<Parser>,
    pub script: Option<Script>,
    /// The interfaces of ours that the component really imports, such as `cli`.
    pub imports: Vec<String>,
}

impl Manifest {
    pub fn read(component: &[u8]) -> Result<Self, ManifestError> {
        let outline = Outline::read(component)?;
        let mut manifest = Self { imports: own_interfaces(&outline.imports)?, ..Self::default() };
        let exports = own_interfaces(&outline.exports)?;
        for entry in serde_json::Deserializer::from_slice(&outline.entries).into_iter() {
            match entry? {
                Entry::Plugin(plugin) => {
                    (manifest.name, manifest.version) = (plugin.name, plugin.version)
                }
                Entry::Tool(tool) => manifest.tools.push(*tool),
                Entry::Driver(driver) => manifest.driver = Some(driver),
                Entry::Parser(parser) => manifest.parser = Some(parser),
                Entry::Script(script) => manifest.script = Some(script),
            }
        }
        // The linker's order is arbitrary.
        manifest.tools.sort_by(|a, b| a.name.cmp(&b.name));
        manifest.check(&exports)?;
        Ok(manifest)
    }

    fn check(&self, exports: &[String]) -> Result<(), ManifestError> {
        if self.name.is_empty() {
            return Err(ManifestError::Missing);
        }
        for name in self.tools.iter().map(|tool| &tool.name).chain([&self.name]) {
            let plain =
                name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
            if !plain || !(1..=MAX_NAME_LEN).contains(&name.len()) {
                return Err(ManifestError::Name(name.clone()));
            }
        }
        for tool in &self.tools {
            schema::lint(&tool.schema)
                .map_err(|problem| ManifestError::Schema { tool: tool.name.clone(), problem })?;
        }
        let promises = [
            (!self.tools.is_empty(), "tool", "run-tool"),
            (self.driver.is_some(), "driver", "describe-driver"),
            (self.parser.is_some(), "parser", "parse-output"),
            (self.script.is_some(), "script", "run-script"),
        ];
        match promises
            .iter()
            .find(|(promised, _, export)| *promised && !exports.iter().any(|it| it == export))
        {
            Some((_, kind, export)) => Err(ManifestError::Unexported(kind, export)),
            None => Ok(()),
        }
    }
}

fn own_interfaces(names: &[&str]) -> Result<Vec<String>, ManifestError> {
    let check = |name: &str| match name.split_once('@') {
        Some((interface, version))
            if version.rsplit_once('.').is_some_and(|(minor, _)| minor == WIT_VERSION) =>
        {
            Ok(interface.to_owned())
        }
        _ => Err(ManifestError::WitVersion(format!("{PACKAGE}{name}"))),
    };
    names.iter().filter_map(|name| name.strip_prefix(PACKAGE)).map(check).collect()
}

#[derive(Default)]
struct Outline<'a> {
    entries: Vec<u8>,
    imports: Vec<&'a str>,
    exports: Vec<&'a str>,
}

impl<'a> Outline<'a> {
    /// Skips code, so that the pages of an embedded component stay on disk.
    fn read(mut bytes: &'a [u8]) -> Result<Self, ManifestError> {
        if !wasmparser::Parser::is_component(bytes) {
            return Err(ManifestError::NotAComponent);
        }
        let mut outline = Self::default();
        let mut nesting = vec![wasmparser::Parser::new(0)];
        loop {
            let outermost = nesting.len() == 1;
            let Some(current) = nesting.last_mut() else { return Ok(outline) };
            let Chunk::Parsed { mut consumed, payload } = current.parse(bytes, true)? else {
                return Err(ManifestError::NotAComponent);
            };
            match payload {
                Payload::ModuleSection { parser, .. }
                | Payload::ComponentSection { parser, .. } => nesting.push(parser),
                Payload::End(_) => drop(nesting.pop()),
                Payload::CodeSectionStart { size, .. } => {
                    current.skip_section();
                    consumed += size as usize;
                }
                Payload::CustomSection(section) if section.name() == manifest::SECTION => {
                    outline.entries.extend(section.data());
                }
                Payload::ComponentImportSection(imports) if outermost => {
                    for import in imports {
                        outline.imports.push(import?.name.name);
                    }
                }
                Payload::ComponentExportSection(exports) if outermost => {
                    for export in exports {
                        outline.exports.push(export?.name.name);
                    }
                }
                _ => {}
            }
            bytes = bytes.get(consumed..).ok_or(ManifestError::NotAComponent)?;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const EMPTY_COMPONENT: &[u8] = b"\0asm\x0d\0\x01\0";

    fn component(entries: &str) -> Vec<u8> {
        let section =
            [&[manifest::SECTION.len() as u8], manifest::SECTION.as_bytes(), entries.as_bytes()]
                .concat();
        [EMPTY_COMPONENT, &[0, section.len() as u8], &section].concat()
    }

    #[test]
    fn a_name_cannot_be_a_path() {
        let named = |name| {
            Manifest::read(&component(&format!(
                r#"{{"kind":"plugin","name":"{name}","version":"1"}}"#
            )))
        };
        assert_eq!(named("audit").unwrap().name, "audit");
        assert!(matches!(named("../audit"), Err(ManifestError::Name(_))));
    }

    #[test]
    fn another_wit_version_is_named() {
        assert_eq!(
            own_interfaces(&["wasi:io/poll@0.2.0", "netsluice:plugin/cli@0.1.7"]).unwrap(),
            ["cli"]
        );
        assert!(
            own_interfaces(&["netsluice:plugin/cli@0.10.0"])
                .unwrap_err()
                .to_string()
                .contains("cli@0.10.0")
        );
    }

    #[test]
    fn a_truncated_or_damaged_file_never_panics() {
        let whole = component(r#"{"kind":"plugin","name":"p","version":"1"}"#);
        let mut random = fastrand::Rng::with_seed(1);
        for length in 0..whole.len() {
            assert!(Manifest::read(&whole[..length]).is_err());
            let mut damaged = whole.clone();
            damaged[length] = random.u8(..);
            let _ = Manifest::read(&damaged);
        }
    }
}
