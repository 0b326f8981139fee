//! What the tests need from the system, beyond Rust.

use std::fs;
use std::path::Path;

use mortise_authoring::tools;

/// A note that names the missing system packages, if any are. Only Linux needs some.
pub fn missing_for_tests() -> Option<String> {
    if !cfg!(target_os = "linux") {
        return None;
    }
    let needs = [
        (tools::find("Xvfb").is_some(), "Xvfb", "xvfb"),
        (tools::find("xdotool").is_some(), "xdotool", "xdotool"),
        (has_vulkan_driver(), "a Vulkan driver", "mesa-vulkan-drivers"),
    ];
    let (things, packages): (Vec<_>, Vec<_>) =
        needs.into_iter().filter(|(present, ..)| !present).map(|(_, thing, package)| (thing, package)).unzip();
    (!things.is_empty()).then(|| {
        format!(
            "note: the tests that draw or open a window need what this system lacks: {}\n  \
             fix: on Debian or Ubuntu, `sudo apt-get install {}`",
            things.join(", "),
            packages.join(" ")
        )
    })
}

/// Looks where the Vulkan loader does.
fn has_vulkan_driver() -> bool {
    let named = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES", "VK_ADD_DRIVER_FILES"]
        .iter()
        .any(|name| std::env::var_os(name).is_some());
    let shared = std::env::var_os("XDG_DATA_DIRS").unwrap_or_default();
    let usual = ["/etc", "/usr/local/share", "/usr/share"].map(Into::into);
    let has_driver =
        |folder: &Path| fs::read_dir(folder.join("vulkan/icd.d")).is_ok_and(|mut files| files.next().is_some());
    named || std::env::split_paths(&shared).chain(usual).chain(dirs::data_dir()).any(|folder| has_driver(&folder))
}
