//! The licences of the outside crates that an install contains, most of which ask to go with it.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use mortise_registry::archive::Entry;

use crate::workspace::{PROGRAMS, Workspace};

/// Every distinct licence text, under the crates that it covers.
pub fn gather(workspace: &Workspace) -> String {
    let programs = workspace.crates.iter().filter(|found| PROGRAMS.contains(&found.name.as_str()));
    let modules = workspace.bundled_modules().into_iter().filter_map(|module| module.code);
    let mut covered: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for outside in workspace.linked_into(programs.chain(modules)).into_iter().filter(|found| found.source.is_some()) {
        let title =
            format!("{} {} ({})", outside.name, outside.version, outside.license.as_deref().unwrap_or("see below"));
        let mut texts = licence_texts(outside.folder());
        if texts.is_empty() {
            texts.push("These crates name their licence, as above, and include no text of it.".to_owned());
        }
        texts.into_iter().for_each(|text| covered.entry(text).or_default().push(title.clone()));
    }
    let rule = "=".repeat(80);
    let sections = covered.iter().map(|(text, crates)| format!("\n{rule}\n{}\n{rule}\n\n{text}\n", crates.join("\n")));
    sections
        .fold("Mortise contains the following crates, under their own licences.\n".to_owned(), |all, next| all + &next)
}

/// The licence files of a crate: those at its top, and those beside any fonts that it embeds.
fn licence_texts(folder: &Path) -> Vec<String> {
    let is_licence = |entry: &Entry| {
        let name = entry.name.to_lowercase();
        ["licen", "copying", "copyright", "notice", "unlicense"].iter().any(|start| name.starts_with(start))
            || (name.starts_with("fonts/") && name.ends_with(".txt"))
    };
    let files = Entry::all_below(folder).unwrap_or_default().into_iter().filter(is_licence);
    files
        .filter_map(|entry| fs::read_to_string(entry.path).ok())
        .map(|text| text.trim().replace("\r\n", "\n"))
        .collect()
}

#[test]
fn notices_cover_what_is_shipped_and_not_what_only_builds_it() {
    let notices = gather(&Workspace::with_dependencies().unwrap());
    let lists = |name: &str| notices.lines().any(|line| line.starts_with(&format!("{name} ")));
    assert_eq!(
        ["clap", "wgpu", "rapier3d", "serde_derive", "mortise-kernel"].map(lists),
        [true, true, true, false, false]
    );
    assert!(notices.contains("Permission is hereby granted") && notices.contains("SIL OPEN FONT LICENSE"));
}
