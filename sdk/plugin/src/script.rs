use serde_json::Value;

use crate::Result;

/// A test, or an interpreter of tests.
pub trait Script {
    /// Returns the report. `language` and `source` are empty unless the manifest lists `languages`.
    fn run(language: &str, source: &str, arguments: &str) -> Result<Value>;
}

/// Exports a [`Script`]: `export_script!(MtuCheck);`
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
