//! Tests with real parts: built modules in the real kernel, and a real window.
//!
//! ```no_run
//! use mortise_sdk::api::document::Document;
//!
//! let rig = mortise_testing::Rig::new(&["mortise/document"])?;
//! assert_eq!(rig.import::<Document>()?.count("body")?, 0);
//! # Ok::<(), mortise_sdk::Error>(())
//! ```

pub mod desktop;
mod rig;

use std::io::Write;
use std::path::PathBuf;

pub use mortise_manifest::{Facility, Placement};
pub use rig::{Rig, RigBuilder};

/// The folder of other people's real files, from `MORTISE_CORPUS`. Without it this says that the
/// test is skipped, and the test should return.
pub fn corpus() -> Option<PathBuf> {
    let folder = std::env::var_os("MORTISE_CORPUS").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    if folder.is_none() {
        // Not `eprintln!`, whose output the test runner hides when a test passes.
        let test = std::thread::current().name().unwrap_or("a test").to_owned();
        let _ = writeln!(std::io::stderr(), "skipped {test}: MORTISE_CORPUS is not set");
    }
    folder
}

/// The bundled registry that tests load modules from.
pub fn bundle() -> PathBuf {
    mortise_kernel::Locations::discover(".").map(|locations| locations.bundle).unwrap_or_default()
}

/// Whether a module is bundled. One that needs a tool which the build lacked is not: this then says
/// that the test passes over it. Under CI, where every tool is installed, that is a failure.
pub fn is_bundled(module: &str) -> bool {
    let is_there = bundle().join(module).is_dir();
    assert!(is_there || std::env::var_os("CI").is_none(), "`{module}` is not bundled");
    if !is_there {
        let test = std::thread::current().name().unwrap_or("a test").to_owned();
        let _ = writeln!(std::io::stderr(), "skipped part of {test}: `{module}` is not bundled");
    }
    is_there
}
