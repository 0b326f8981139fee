//! `module build`.

use mortise_manifest::NATIVE_TARGET;

use crate::{MORTISE, Outcome, Workshop};

const PACKAGE: &str = "tool/.mortise/package/module.toml";

#[test]
fn a_manifest_that_cannot_work_is_refused_before_anything_is_compiled() {
    let shop = Workshop::new();
    shop.mortise("", "module build").refused(&["there is no module.toml", "mortise module new"]);
    shop.mortise("", "module build absent").refused(&["cannot open"]);

    shop.mortise("", "module new tool --template panel").success();
    let sound = shop.read("tool/module.toml");
    for (old, new, parts) in [
        (
            "\"mortise:document\" =",
            "\"mortise:documnet\" =",
            ["`mortise:documnet`", "did you mean `mortise:document`?"],
        ),
        ("\"mortise:ui\" = \"1.0\"", "\"mortise:ui\" = \"1.99\"", ["module.toml", "`mortise:ui` 1.99"]),
        ("\"mortise:panel\" =", "\"mortise:hook\" =", ["[[contributes.panels]]", "needs the export `mortise:panel`"]),
        ("dock = \"bottom\"", "dock = \"top\"", ["[[contributes.panels]]", "`top`"]),
        ("[exports]", "[exports", ["module.toml", "line "]),
    ] {
        shop.edit("tool/module.toml", old, new);
        shop.mortise("tool/src", "module build").refused(&parts);
        shop.write("tool/module.toml", &sound);
    }
    assert!(!shop.path(PACKAGE).exists());
}

#[test]
fn a_missing_tool_is_named_with_how_to_install_it() {
    let shop = Workshop::new();
    shop.mortise("", "module new tool --template system --native").success();
    let mut build = shop.command(MORTISE, "tool", "module build");
    Outcome::of(build.env("PATH", shop.path("")).env_remove("CARGO")).refused(&["`cargo` is not installed", "rustup"]);
}

#[test]
fn only_a_build_that_loads_replaces_the_package() {
    let shop = Workshop::with_cargo();
    shop.mortise("", "module new tool --template system").success();
    let artifacts = shop.mortise("", "module build tool --json").success().json()["artifacts"].clone();
    assert_eq!(artifacts.as_object().unwrap().keys().collect::<Vec<_>>(), ["component"]);
    let good = shop.read(PACKAGE);

    shop.edit("tool/src/lib.rs", "Ok(Self)", "Err(Error::failed(\"not today\").with_hint(\"wait\"))");
    shop.mortise("tool", "module build").refused(&["left as it was", "not today"]);
    shop.write("tool/src/lib.rs", "not Rust");
    shop.mortise("tool", "module build").refused(&["src/lib.rs", "cargo could not build"]);
    assert_eq!(shop.read(PACKAGE), good);
}

#[test]
fn a_clone_builds_and_then_plain_cargo_works() {
    let shop = Workshop::with_cargo();
    shop.mortise("", "module new tool --template importer --native").success();
    std::fs::remove_dir_all(shop.path("tool/.mortise")).unwrap();
    let cargo = || Outcome::of(&mut shop.command(env!("CARGO"), "tool", "tree --offline --depth 2"));
    assert!(cargo().stderr.contains(".mortise"), "without the link, no registry is asked for the SDK");

    let artifacts = shop.mortise("tool", "module build --json").success().json()["artifacts"].clone();
    assert_eq!(artifacts.as_object().unwrap().keys().collect::<Vec<_>>(), [NATIVE_TARGET]);
    assert!(cargo().success().stdout.contains(&format!("mortise-sdk v{}", env!("CARGO_PKG_VERSION"))));
}

#[test]
fn two_modules_of_one_name_in_one_target_folder_keep_their_own_code() {
    let shop = Workshop::with_cargo();
    for folder in ["one", "two"] {
        shop.mortise("", &format!("module new {folder} --template system --name acme/twin")).success();
    }
    shop.edit("two/src/lib.rs", "position +=", "position -=");
    let hash = |folder| shop.mortise(folder, "module build --json").success().json()["hash"].clone();
    assert_ne!(hash("one"), hash("two"));
}
