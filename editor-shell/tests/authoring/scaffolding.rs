//! `module new`.

use mortise_registry::archive::Entry;

use crate::Workshop;

#[test]
fn a_combination_that_does_not_exist_is_refused_with_those_that_do() {
    let shop = Workshop::new();
    for (flags, cause) in [
        ("--template shader", "no template `shader`"),
        ("--template common", "no template `common`"),
        ("--template shader --language python", "no template `shader` for python"),
        ("--template panel --language cobol", "no language `cobol`"),
        ("--template panel --language c --native", "no native form"),
        ("--template data --native", "has no code"),
    ] {
        let offer = "--template importer|panel|physics|system --language rust [--native]";
        shop.mortise("", &format!("module new tool {flags}")).refused(&[cause, offer]);
        assert!(!shop.path("tool").exists());
    }
    assert_eq!(shop.mortise("", "module new tool --template data --name Tool").code, Some(2));
}

#[test]
fn nothing_is_overwritten() {
    let shop = Workshop::new();
    shop.write("tool/README.md", "mine");
    for taken in ["tool", "tool/README.md"] {
        shop.mortise("", &format!("module new {taken} --template panel --name a/b")).refused(&["already exists"]);
    }
    assert_eq!(Entry::all_below(&shop.path("tool")).unwrap().len(), 1);
    assert_eq!(shop.read("tool/README.md"), "mine");

    shop.write("fresh/.git/HEAD", "ref");
    let made = shop.mortise("fresh", "module new . --template data --json").success();
    assert_eq!(made.json()["name"], "local/fresh");
}

#[test]
fn no_file_that_is_committed_names_this_machine() {
    let shop = Workshop::new();
    shop.mortise("", "module new tool --template system").success();
    let checkout = env!("CARGO_MANIFEST_DIR").trim_end_matches("editor-shell");
    let files = Entry::all_below(&shop.path("tool")).unwrap();
    let committed: Vec<_> =
        files.into_iter().map(|file| file.name).filter(|name| !name.starts_with(".mortise/")).collect();
    assert_eq!(
        committed,
        [
            ".github/workflows/ci.yml",
            ".gitignore",
            "Cargo.lock",
            "Cargo.toml",
            "README.md",
            "module.toml",
            "src/lib.rs"
        ]
    );
    for name in committed {
        let text = shop.read(&format!("tool/{name}"));
        assert!(!text.contains(checkout) && !text.contains("my work"), "{name}");
    }
    assert_eq!(shop.read("tool/.gitignore"), ".mortise/\n/target/\n");
    assert!(shop.read("tool/Cargo.toml").contains("mortise-sdk = { path = \".mortise/sdk\" }"));
}
