//! The rules of docs/architecture.md on which crate may depend on which. Dev-dependencies are exempt.

use std::sync::LazyLock;

use mortise_manifest::Manifest;

use crate::workspace::{Crate, PROGRAMS, Workspace};

static WORKSPACE: LazyLock<Workspace> = LazyLock::new(|| Workspace::with_dependencies().expect("cargo metadata"));

fn ours() -> impl Iterator<Item = &'static Crate> {
    WORKSPACE.crates.iter().filter(|found| found.source.is_none())
}

fn named(name: &str) -> &'static Crate {
    ours().find(|found| found.name == name).expect("a crate of the workspace")
}

fn is_module(found: &Crate) -> bool {
    found.folder().join(Manifest::FILE).is_file()
}

/// The names of the crates linked into `root` that are `forbidden`.
fn offenders(root: &'static Crate, forbidden: impl Fn(&Crate) -> bool) -> Vec<&'static str> {
    let linked = WORKSPACE.linked_into([root]).into_iter().filter(|found| found.id != root.id);
    linked.filter(|found| forbidden(found)).map(|found| found.name.as_str()).collect()
}

fn one_of(names: &'static [&str]) -> impl Fn(&Crate) -> bool {
    |found| names.contains(&found.name.as_str())
}

#[test]
fn the_graph_shows_indirect_dependencies() {
    assert_eq!(offenders(named("mortise"), one_of(&["pubgrub"])), ["pubgrub"]);
    assert!(ours().any(is_module));
}

#[test]
fn nothing_links_a_module() {
    for root in ours() {
        assert_eq!(offenders(root, is_module), [""; 0], "linked into {}", root.name);
    }
}

#[test]
fn modules_have_no_private_way_in() {
    let private = ["mortise", "mortise-kernel", "mortise-player", "mortise-registry", "mortise-testing"];
    for root in ours().filter(|found| is_module(found)) {
        assert_eq!(
            offenders(root, |found| private.contains(&found.name.as_str())),
            [""; 0],
            "linked into {}",
            root.name
        );
    }
}

#[test]
fn the_programs_link_no_subsystem() {
    for program in PROGRAMS {
        let subsystems = one_of(&["bevy_ecs", "egui", "rapier3d", "wasmtime", "wgpu", "winit"]);
        assert_eq!(offenders(named(program), subsystems), [""; 0], "linked into {program}");
    }
}

#[test]
fn the_player_links_no_resolver() {
    assert_eq!(offenders(named("mortise-player"), one_of(&["mortise-registry", "pubgrub", "zip"])), [""; 0]);
}

#[test]
fn only_abi_names_abi_stable() {
    let names_it = |found: &&Crate| WORKSPACE.dependencies_of(found).into_iter().any(one_of(&["abi_stable"]));
    assert_eq!(ours().filter(names_it).map(|found| found.name.as_str()).collect::<Vec<_>>(), ["mortise-abi"]);
}
