/// Describes platforms. The host does the talking.
pub trait Driver {
    /// The TOML profile for one of the `os` names given to [`export_driver!`](crate::export_driver).
    fn profile(os: &str) -> Option<String>;
}

/// Exports a [`Driver`]: `export_driver!(RouterOs, os = ["routeros"]);`
#[macro_export]
macro_rules! export_driver {
    ($driver:ty, $($keys:tt)+) => {
        const _: () = {
            struct Component;

            impl $crate::__private::driver::exports::netsluice::plugin::describe_driver::Guest for Component {
                fn profile(os: String) -> Option<String> {
                    <$driver as $crate::Driver>::profile(&os)
                }
            }

            $crate::manifest!(kind = "driver", $($keys)+);
            $crate::__export!(driver, export_driver_world, Component);
        };
    };
}
