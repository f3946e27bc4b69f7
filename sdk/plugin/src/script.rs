use serde_json::{Value, json};

use crate::Result;

/// A test, or an interpreter of tests.
pub trait Script {
    /// Returns the report. `language` and `source` are empty unless the manifest lists `languages`.
    fn run(language: &str, source: &str, arguments: &str) -> Result<Value>;
}

/// Collects a script's verdicts into its report.
#[derive(Default)]
pub struct Checks {
    results: Vec<Value>,
    failed: usize,
}

impl Checks {
    /// An error, such as an unreachable device, fails this check and lets the others run.
    pub fn check(&mut self, name: &str, test: impl FnOnce() -> Result<bool>) {
        let outcome = test();
        let passed = outcome == Ok(true);
        self.failed += usize::from(!passed);
        let mut result = json!({"name": name, "result": verdict(passed)});
        let mut line = format!("{}  {name}", verdict(passed));
        if let Err(error) = outcome {
            line += &format!(" ({error})");
            result["error"] = error.to_string().into();
        }
        println!("{line}");
        self.results.push(result);
    }

    /// A run that checked nothing has not passed.
    pub fn report(self) -> Value {
        let total = self.results.len();
        json!({
            "overall_result": verdict(total > 0 && self.failed == 0),
            "summary": {"total": total, "passed": total - self.failed, "failed": self.failed},
            "checks": self.results,
        })
    }
}

fn verdict(passed: bool) -> &'static str {
    if passed { "PASSED" } else { "FAILED" }
}

/// Exports a [`Script`]: `export_script!(MtuCheck, grants = ["inventory", "show"]);`
#[macro_export]
macro_rules! export_script {
    ($script:ty $(, $($keys:tt)+)?) => {
        const _: () = {
            struct Component;

            impl $crate::__private::script::exports::netsluice::plugin::run_script::Guest for Component {
                fn run(
                    language: String,
                    source: String,
                    arguments: String,
                ) -> ::core::result::Result<String, $crate::__private::types::Error> {
                    Ok(<$script as $crate::Script>::run(&language, &source, &arguments)?.to_string())
                }
            }

            $crate::manifest!(kind = "script" $(, $($keys)+)?);
            $crate::__export!(script, export_script_world, Component);
        };
    };
}
