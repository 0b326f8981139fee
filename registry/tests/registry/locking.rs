//! From `mortise.toml` to `mortise.lock`.

use std::fs;

use mortise_manifest::Source;
use mortise_registry::{Plan, Project, wrap_component};

use crate::{Site, assert_refused, file_names, native};

const OUTLINER: &str = r#""mortise/outliner" = "0.1""#;
const TOOL_FILE: &str = r#""acme/tool" = { file = "tool.zip" }"#;

fn names(plan: &Plan) -> Vec<&str> {
    plan.lock.modules.iter().map(|module| &*module.name).collect()
}

#[test]
fn the_lock_is_sorted_and_holds_nothing_of_this_machine() {
    let site = Site::new();
    site.source("game/modules/tool", "acme/tool", "1.2.0", "");
    site.sync(
        r#""mortise/outliner" = { version = "0.1", optional = true }
        "acme/tool" = { path = '.\modules\tool\', placement = "component" }
        [slots]
        "mortise:document" = "mortise/document"
        [settings."acme/tool"]
        speed = 2
        colours = { sky = "blue", grass = "green" }"#,
    );
    assert_eq!(site.read("game/mortise.lock"), include_str!("expected.lock").replace("\r\n", "\n"));
}

#[test]
fn a_current_lock_is_neither_resolved_nor_written() {
    let site = Site::new();
    assert!(site.sync(OUTLINER).resolved);
    let checked_out = format!("\u{feff}{}", site.read("game/mortise.lock").replace('\n', "\r\n"));
    site.write("game/mortise.lock", &checked_out);
    let plan = site.sync(OUTLINER);
    assert_eq!((plan.resolved, plan.changed), (false, false));
    assert_eq!(site.read("game/mortise.lock"), checked_out);
    assert_eq!(file_names(&site.path("game")).len(), 2);
}

#[test]
fn the_lock_follows_the_project_and_its_path_modules() {
    let site = Site::new();
    let both = format!("{OUTLINER}\n\"mortise/console\" = \"0.1\"");
    assert_eq!(names(&site.sync(&both)), ["mortise/console", "mortise/document", "mortise/outliner"]);
    assert_eq!(names(&site.sync(r#""mortise/console" = "0.1""#)), ["mortise/console"]);

    let tool = r#""acme/tool" = { path = "../tool" }"#;
    site.source("tool", "acme/tool", "1.0.0", "");
    assert_eq!(names(&site.sync(tool)), ["acme/tool"]);
    site.source("tool", "acme/tool", "1.0.0", "[dependencies]\n\"mortise/document\" = \"0.1\"");
    assert_eq!(names(&site.sync(tool)), ["acme/tool", "mortise/document"]);
}

#[test]
fn a_built_in_name_is_overridden_only_by_the_project() {
    let site = Site::new();
    site.source("game/document", "mortise/document", "0.1.5", "");
    assert_eq!(site.sync(OUTLINER).lock.modules[0].source, Source::Bundled);
    assert_refused(site.plan(r#""acme/tool" = { path = "document" }"#), &["`acme/tool`", "holds `mortise/document`"]);
    let plan = site.sync(&format!("{OUTLINER}\n\"mortise/document\" = {{ path = \"document\" }}"));
    assert_eq!(plan.lock.modules[0].source, Source::Path("document".to_owned()));
}

#[test]
fn a_package_file_is_pinned_by_hash() {
    let site = Site::new();
    let hash = site.package_file("1.0.0", native("code")).hash;
    assert_eq!(site.sync(TOOL_FILE).lock.modules[0].source, Source::Package { file: "tool.zip".to_owned(), hash });

    fs::remove_file(site.path("game/tool.zip")).unwrap();
    assert!(!site.sync(TOOL_FILE).changed, "the store serves");
    fs::remove_dir_all(site.path("store")).unwrap();
    assert_refused(site.plan(TOOL_FILE), &["`acme/tool`", "tool.zip"]);

    site.package_file("1.0.0", native("other code"));
    assert_refused(site.plan(TOOL_FILE), &["tool.zip is not the 1.0.0 that mortise.lock pins"]);
    site.package_file("1.0.1", wrap_component(b"\0asm\x01\0\0\0").unwrap());
    assert_eq!(names(&site.sync(TOOL_FILE)), ["acme/tool", "mortise/wasm-host"]);
}

#[test]
fn a_broken_optional_module_stops_nothing() {
    let site = Site::new();
    let tool = r#""acme/tool" = { path = "tool", optional = true }"#;
    let plan = site.sync(tool);
    assert!(plan.lock.modules.is_empty() && plan.left_out[0].message.contains("`acme/tool` is left out"));

    site.source("game/tool", "acme/tool", "1.0.0", "");
    assert_eq!(names(&site.sync(tool)), ["acme/tool"]);
    site.write("game/tool/module.toml", "name =");
    assert!(!site.sync(tool).changed);
    assert_refused(site.plan(r#""acme/tool" = { path = "tool" }"#), &["module.toml: line 1"]);
}

#[test]
fn mistakes_in_the_project_are_refused_with_their_place() {
    let site = Site::new();
    for (modules, parts) in [
        (r#""mortise/outlinr" = "0.1""#, &["`mortise/outlinr`", "did you mean `mortise/outliner`"][..]),
        (r#""acme/tool" = "1""#, &["not a bundled module", "path = "]),
        (r#""mortise/console" = "2""#, &["needs `mortise/console` ^2, but there is only 0.1.0"]),
        (r#""mortise/console" = 0.1"#, &["mortise.toml: line 5, column 21", "in quotes"]),
        (r#""mortise/console" = "latest""#, &["line 5", "version range"]),
        (r#""Console" = "0.1""#, &["line 5", "not a module name"]),
        (r#""acme/tool" = { path = "a", file = "b" }"#, &["line 5", "not both"]),
        (r#""acme/tool" = { pth = "a" }"#, &["line 5", "`pth`", "`path`"]),
        (r#""acme/tool" = { path = "nowhere" }"#, &["no module.toml in", "nowhere"]),
        (r#""mortise/console" = { placement = "process" }"#, &["`mortise/console`", "no loader"]),
        ("[slots]\n\"mortise:ui\" = \"acme/ui\"", &["`mortise:ui`", "`acme/ui`"]),
        ("[modlues]", &["line 5", "`modlues`"]),
    ] {
        assert_refused(site.plan(modules), parts);
    }
}

#[test]
fn a_project_for_another_mortise_is_refused_by_name() {
    let site = Site::new();
    let read = |text: &[u8]| {
        site.write("game/mortise.toml", text);
        Project::read(&site.path("game"))
    };
    assert_refused(
        read(b"[project]\nname = \"a\"\nmortise = \"7.2\"\n[novelty]"),
        &["needs Mortise ^7.2, and this is 0.1"],
    );
    assert_refused(read(b"format = 2\n[novelty]"), &["newer Mortise", "format 2"]);
    assert_refused(read(b"[project]\nname = \"caf\xe9\""), &["line 2", "UTF-8"]);
    assert_eq!(read(b"\xef\xbb\xbf[project]\r\nname = \"a\"\r\nmortise = \"0.1\"\r\n").unwrap().name, "a");
}

#[test]
fn an_altered_bundle_is_refused() {
    let site = Site::new();
    site.write("bundle/mortise/document/module.toml", site.read("bundle/mortise/document/module.toml") + "\n");
    assert_refused(site.plan(OUTLINER), &["`mortise/document`", "altered", "install Mortise again"]);
}
