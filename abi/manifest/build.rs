//! Passes on the target triple, which names this system's artifact in a manifest.

fn main() -> Result<(), std::env::VarError> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-env=TARGET={}", std::env::var("TARGET")?);
    Ok(())
}
