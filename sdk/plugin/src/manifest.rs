//! Joining text at compile time, and placing it in the manifest's custom section.

pub const fn joined_len(parts: &[&str]) -> usize {
    match parts {
        [] => 0,
        [first, rest @ ..] => first.len() + joined_len(rest),
    }
}

pub const fn join<const LEN: usize>(mut parts: &[&str]) -> [u8; LEN] {
    let mut joined = [0; LEN];
    let mut unfilled = joined.as_mut_slice();
    while let [first, rest @ ..] = parts {
        let (place, after) = unfilled.split_at_mut(first.len());
        place.copy_from_slice(first.as_bytes());
        (parts, unfilled) = (rest, after);
    }
    joined
}

#[macro_export]
#[doc(hidden)]
macro_rules! __join {
    ($($part:expr),*) => {{
        const PARTS: &[&str] = &[$($part),*];
        const BYTES: [u8; $crate::__private::joined_len(PARTS)] = $crate::__private::join(PARTS);
        match ::core::str::from_utf8(&BYTES) {
            Ok(text) => text,
            Err(_) => unreachable!(),
        }
    }};
}

#[macro_export]
#[doc(hidden)]
macro_rules! __manifest_entry {
    ($($part:expr),*) => {
        const _: () = {
            const PARTS: &[&str] = &[$($part,)* "\n"];
            #[allow(unsafe_code)]
            #[cfg_attr(target_arch = "wasm32", unsafe(link_section = "netsluice-manifest"))]
            #[used]
            static ENTRY: [u8; $crate::__private::joined_len(PARTS)] = $crate::__private::join(PARTS);
        };
    };
}

/// Names the plugin after its crate, and exports `$component` where there is a host to call it.
#[macro_export]
#[doc(hidden)]
macro_rules! __export {
    ($world:ident, $export:ident, $component:ident) => {
        $crate::__manifest_entry!(
            r#"{"kind":"plugin","name":""#,
            env!("CARGO_PKG_NAME"),
            r#"","version":""#,
            env!("CARGO_PKG_VERSION"),
            r#""}"#
        );
        #[cfg(target_arch = "wasm32")]
        $crate::__private::$world::$export!($component with_types_in $crate::__private::$world);
        // Keeps the plugin's code in use, as far as lints can tell, in a native build.
        #[cfg(not(target_arch = "wasm32"))]
        const _: $component = $component;
    };
}
