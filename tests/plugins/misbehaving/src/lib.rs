//! A plugin that breaks every rule, for testing that the host contains it.
#![cfg(target_arch = "wasm32")]

mod platforms;
mod tools;

fn spin() -> ! {
    loop {
        std::hint::black_box(());
    }
}
