use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{ErrorCode, Result};

/// An MCP tool. [`macro@crate::tool`] implements this for a typed function.
pub trait Tool {
    const NAME: &'static str;

    /// Takes and returns a JSON object.
    fn call(arguments: &str) -> Result<String>;
}

pub fn call_with_json<A: DeserializeOwned, R: Serialize>(
    function: impl FnOnce(A) -> Result<R>,
    arguments: &str,
) -> Result<String> {
    let arguments = serde_json::from_str(arguments)
        .map_err(|cause| ErrorCode::InvalidArgument.error(cause.to_string()))?;
    let result = function(arguments)?;
    let mut json = Vec::new();
    // A growing buffer leaves its old copies behind, and memory that is never written costs nothing.
    #[cfg(target_arch = "wasm32")]
    if let held @ 0x100_0000.. = core::arch::wasm32::memory_size(0) << 16 {
        let _ = json.try_reserve(held + held / 8);
    }
    let failed = |cause: &dyn ToString| ErrorCode::PluginFailed.error(cause.to_string());
    serde_json::to_writer(&mut json, &result).map_err(|cause| failed(&cause))?;
    String::from_utf8(json).map_err(|cause| failed(&cause))
}

/// Exports the listed `#[tool]` functions.
#[macro_export]
macro_rules! export_tools {
    ($($tool:ty),+ $(,)?) => {
        const _: () = {
            struct Component;

            impl $crate::__private::tool::exports::netsluice::plugin::run_tool::Guest for Component {
                fn call(name: String, arguments: String) -> ::core::result::Result<String, $crate::__private::types::Error> {
                    $(if name == <$tool as $crate::Tool>::NAME {
                        return Ok(<$tool as $crate::Tool>::call(&arguments)?);
                    })+
                    Err($crate::ErrorCode::PluginFailed.error(format!("{name} is missing from export_tools!")).into())
                }
            }

            $crate::__export!(tool, export_tool_world, Component);
        };
    };
}
