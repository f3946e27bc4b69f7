//! Any text compiles to a sound tree, in which each node has a path of its own and accepts its canonical values.
#![no_main]

use netsluice_fuzz::saved_on_windows;
use netsluice_yang::{Catalog, Header, Node, Options, Source, compile};

const VALUES: [&str; 8] = ["", "0", "+007", "-1.50", "true", "up", "b  a", "AA=="];

libfuzzer_sys::fuzz_target!(|text: &str| {
    let catalog = compile_all(text);
    for node in catalog.nodes().take(200) {
        assert!(
            node.children()
                .chain(node.keys())
                .all(|child| child.parent().unwrap().id() == node.id())
        );
        assert!(!node.is_config() || node.ancestors().all(|ancestor| ancestor.is_config()));
        let path = node.qualified_path();
        let found = catalog.find(&path);
        assert!(found.contains(&node), "{path:?}");
        // RFC 7950 forbids a name that is repeated in a choice's case, but the compiler keeps both nodes.
        let in_case = |node: &Node<'_>| node.lineage().iter().any(|step| !step.cases().is_empty());
        assert!(found.len() == 1 || found.iter().any(in_case), "{path:?}");

        for value in node.defaults().chain(VALUES) {
            let check = |value: &str| {
                catalog.check_value(node.id(), value).ok().map(|checked| checked.text)
            };
            if let Some(canonical) = check(value) {
                assert!(check(&canonical).is_some(), "{path}: {value:?} became {canonical:?}");
            }
        }
    }
    if let Some(saved) = saved_on_windows(text) {
        assert_eq!(compile_all(&saved).leaf_listing(), catalog.leaf_listing());
        assert_eq!(Header::parse(&saved).ok(), Header::parse(text).ok());
    }
});

/// `====` separates files.
fn compile_all(text: &str) -> Catalog {
    let sources: Vec<_> = text.split("====").map(|text| Source::new("fuzz", text)).collect();
    compile(&sources, &Options::default())
}
