//! Publishing holds a module's interfaces to their version numbers.

use mortise_registry::sources::Release;
use mortise_runtime::Result;

use crate::{Site, assert_refused, code, tool};

const WIT: &str = "package acme:saw@1.0.0;
interface saw {
    use mortise:types/types@1.0.0.{error};
    record cut { depth: f32, angle: f32 }
    enum blade { fine, coarse }
    start: func(cuts: list<cut>) -> result<u32, error>;
    stop: func();
}";

/// Publishes a version whose WIT is `WIT` with these replacements.
fn publish(site: &Site, version: &str, export: &str, edits: &[(&str, &str)]) -> Result<Release> {
    let text = edits.iter().fold(WIT.to_owned(), |text, (old, new)| {
        assert!(text.contains(old), "no `{old}`");
        text.replace(old, new)
    });
    site.write("build/source/wit/saw.wit", text);
    site.publish(&site.build(
        "build",
        version,
        &format!("[exports]\n\"acme:saw\" = \"{export}\""),
        &[code("component", "")],
    ))
}

const MINOR: (&str, &str) = ("saw@1.0.0", "saw@1.1.0");
const MAJOR: (&str, &str) = ("saw@1.0.0", "saw@2.0.0");
const ADDED: (&str, &str) = ("stop: func();", "stop: func(); oil: func();");
const CHANGED: (&str, &str) = ("stop: func()", "stop: func(now: bool)");

#[test]
fn a_breaking_change_is_refused_by_name() {
    let site = Site::new();
    publish(&site, "1.0.0", "1.0", &[]).unwrap();
    for (edit, cause) in [
        (CHANGED, "the function `stop` of `saw` changed from `func()` to `func(now: bool)`"),
        (("result<u32", "result<u64"), "the function `start` of `saw` changed"),
        (("stop: func();", ""), "the function `stop` of `saw` was removed"),
        (("depth: f32, angle: f32", "angle: f32, depth: f32"), "the type `cut` of `saw` changed"),
        (("coarse", "coarse, diamond"), "the type `blade` of `saw` changed"),
        (("{error}", "{error-kind as error}"), "the type `error` of `saw` changed"),
        (("types@1.0.0", "types@2.0.0"), "the type `error` of `saw` changed"),
    ] {
        for version in ["1.1.0", "2.0.0"] {
            assert_refused(publish(&site, version, "1.1", &[MINOR, edit]), &[cause, "package acme:saw@2.0.0"]);
        }
    }
    assert_refused(publish(&site, "1.1.0", "1.0", &[ADDED]), &["`oil` of `saw` is new", "package acme:saw@1.1.0"]);
    assert_refused(
        publish(&site, "1.1.0", "2.0", &[MAJOR, CHANGED]),
        &["`acme:saw` 1.0 is no longer exported", "as 2.0.0"],
    );
    assert_refused(publish(&site, "1.1.0", "1.0", &[("func()", "fun()")]), &["wit/saw.wit"]);
    assert_eq!(site.files("registry/packages").len(), 1);
}

#[test]
fn growth_a_new_major_and_a_backport_are_allowed() {
    let site = Site::new();
    publish(&site, "1.0.0", "1.0", &[]).unwrap();
    let rewording =
        [("stop:", "/// Halts.\n stop:"), ("{error}", "{error, error-kind}"), ("types@1.0.0", "types@1.1.0")];
    publish(&site, "1.0.1", "1.0", &rewording).unwrap();
    publish(&site, "1.2.0", "1.1", &[MINOR, ADDED]).unwrap();
    publish(&site, "2.0.0", "2.0", &[MAJOR, CHANGED]).unwrap();
    publish(&site, "1.0.2", "1.0", &[]).unwrap();
    let clashing = ("stop: func();", "stop: func(); oil: func(drops: u8);");
    assert_refused(publish(&site, "1.1.0", "1.1", &[MINOR, clashing]), &["the function `oil` of `saw` changed"]);

    site.open("registry").set_yanked(&tool(), &"1.2.0".parse().unwrap(), true).unwrap();
    publish(&site, "1.2.1", "1.1", &[MINOR, clashing]).unwrap();
}
