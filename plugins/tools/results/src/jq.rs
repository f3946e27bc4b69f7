use jaq_core::load::{Arena, File, Loader};
use jaq_core::{Compiler, Ctx, Vars, data, unwrap_valr};
use jaq_json::Val;
use netsluice_sdk::{ErrorCode, Result};

const QUOTED_CHARS: usize = 300;

/// Every value that `filter` yields. The sandbox stops a filter that never ends.
pub fn run(filter: &str, json: &str) -> Result<Vec<Val>> {
    let invalid = |problem: String| {
        let problem: String = problem.chars().take(QUOTED_CHARS).collect();
        ErrorCode::InvalidArgument.error(format!("the jq filter `{filter}` {problem}"))
    };
    let input = jaq_json::read::parse_single(json.as_bytes())
        .map_err(|cause| invalid(format!("has no input: {cause}")))?;
    let arena = Arena::default();
    let loader = Loader::new(jaq_core::defs().chain(jaq_std::defs()).chain(jaq_json::defs()));
    let modules = loader
        .load(&arena, File { code: filter, path: () })
        .map_err(|_| invalid("has a syntax error".into()))?;
    let functions = jaq_core::funs().chain(jaq_std::funs()).chain(jaq_json::funs());
    let program = Compiler::default().with_funs(functions).compile(modules).map_err(|files| {
        let names: Vec<_> =
            files.iter().flat_map(|(_, undefined)| undefined).map(|(name, _)| *name).collect();
        invalid(format!("uses what is not defined: {}", names.join(", ")))
    })?;
    let context = Ctx::<data::JustLut<Val>>::new(&program.lut, Vars::new([]));
    let outputs = program.id.run((context, input)).map(unwrap_valr);
    outputs.collect::<Result<_, _>>().map_err(|cause| invalid(format!("failed: {cause}")))
}

/// A string as itself, anything else as JSON.
pub fn display(value: &Val) -> String {
    match value {
        Val::TStr(text) => String::from_utf8_lossy(text).into_owned(),
        other => other.to_string(),
    }
}
