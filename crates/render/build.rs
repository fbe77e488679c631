//! Compiles the built-in shaders, and generates the Rust side of what they declare.

use std::path::{Path, PathBuf};

fn main() {
    println!("cargo::rerun-if-changed=src");
    match pyrolith_shader::generate_bindings(Path::new("src"), "shaders") {
        Ok(rust) => {
            let out = PathBuf::from(std::env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
            std::fs::write(out.join("shaders.rs"), rust).expect("OUT_DIR is writable");
        }
        Err(error) => error.to_string().lines().for_each(|line| println!("cargo::error={line}")),
    }
}
