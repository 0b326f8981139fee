//! Publishing to a folder.

use mortise_registry::Package;
use mortise_registry::publish::KeyChange;
use mortise_registry::sources::Release;
use mortise_runtime::Result;

use crate::{Site, assert_refused, code, key, tool};

fn versions(site: &Site) -> Vec<String> {
    let entry = site.open("registry").entry(&tool()).expect("a registry").expect("an entry");
    entry.releases.iter().map(|release| release.version.to_string()).collect()
}

#[test]
fn the_same_source_and_key_give_the_same_bytes() {
    assert_eq!(Site::with_tool().1, Site::with_tool().1);
}

#[test]
fn a_version_never_changes() {
    let (site, release) = Site::with_tool();
    assert_refused(site.publish(&Package::open(&site.path("build/package")).unwrap()), &["these very contents"]);
    site.open("registry").set_yanked(&tool(), &release.version, true).unwrap();
    for version in ["1.0.0", "1.0.0+again"] {
        assert_refused(site.publish(&site.build("other", version, "", &[])), &["published already", "raise `version`"]);
    }
    assert_eq!((versions(&site), site.files("registry/packages").len()), (vec!["1.0.0".to_owned()], 1));
}

#[test]
fn a_yanked_version_is_not_offered_but_its_pin_still_fetches() {
    let (site, first) = Site::with_tool();
    let second = site.publish(&site.build("build", "1.1.0", "", &[])).unwrap();
    site.publish(&site.build("build", "2.0.0-beta", "", &[])).unwrap();
    let registry = site.open("registry");
    let offered = || registry.search("tool acme").unwrap()[0].version.clone();
    assert_eq!(
        [true, true].map(|yanked| registry.set_yanked(&tool(), &second.version, yanked).unwrap()),
        [true, false]
    );
    assert_eq!(offered(), first.version);
    assert!(registry.entry(&tool()).unwrap().unwrap().releases[1].yanked);
    site.fetch(&registry, &second).unwrap();
    registry.set_yanked(&tool(), &second.version, false).unwrap();
    assert_eq!(offered(), second.version);
    assert_eq!(registry.search("tool hammer").unwrap(), []);
    assert_refused(registry.set_yanked(&tool(), &"3.0.0".parse().unwrap(), true), &["it has 1.0.0, 1.1.0"]);
}

#[test]
fn another_key_takes_the_publishers_word_and_then_the_users() {
    let (site, first) = Site::with_tool();
    let package = site.build("build", "1.1.0", "", &[]);
    assert_refused(site.publish_as(&package, &key(2), KeyChange::Refuse), &[&first.key, "--new-key"]);
    let second = site.publish_as(&package, &key(2), KeyChange::Allow).unwrap();
    first.check_key(&tool(), &first.key).unwrap();
    assert_refused(second.check_key(&tool(), &first.key), &[&first.key, &format!("--accept-key {}", second.key)]);
}

#[test]
fn publishers_at_once_lose_no_version_and_share_none() {
    let race = |version: fn(usize) -> String| {
        let site = Site::new();
        let build = |index| site.build(&format!("{index}"), &version(index), "", &[code("component", [index as u8])]);
        let (packages, start) = ((0..8).map(build).collect::<Vec<_>>(), std::sync::Barrier::new(8));
        let outcomes: Vec<Result<Release>> = std::thread::scope(|scope| {
            let publish = |package| {
                start.wait();
                site.publish(package)
            };
            let publishers: Vec<_> = packages.iter().map(|package| scope.spawn(move || publish(package))).collect();
            publishers.into_iter().map(|publisher| publisher.join().unwrap()).collect()
        });
        let published: Vec<_> = outcomes.into_iter().flatten().collect();
        assert_eq!(site.open("registry").entry(&tool()).unwrap().unwrap().releases, published);
        published.iter().for_each(|release| drop(site.fetch(&site.open("registry"), release).unwrap()));
        published.len()
    };
    assert_eq!(race(|index| format!("1.{index}.0")), 8);
    assert_eq!(race(|_| "1.0.0".to_owned()), 1);
}

#[test]
fn builds_from_separate_machines_become_one_version() {
    let site = Site::new();
    let part = |folder: &str, rest: &str, target: &str| {
        site.write(&format!("{folder}/source/wit/tool.wit"), "package acme:tool@1.0.0;");
        site.build(folder, "1.0.0", rest, &[code(target, folder)])
    };
    let rest = "# A comment.\n[exports]\n\"acme:tool\" = \"1.0\"";
    let mut parts = vec![
        part("linux", rest, "x86_64-unknown-linux-gnu"),
        part("windows", &rest.replace('\n', "\r\n"), "x86_64-pc-windows-msvc"),
        part("any", rest, "component"),
    ];
    let merged = Package::merge(&parts, &site.path("merged")).unwrap();
    parts.reverse();
    assert_eq!(Package::merge(&parts, &site.path("reversed")).unwrap().hash, merged.hash);
    let release = site.publish(&merged).unwrap();
    assert_eq!(Vec::from_iter(&release.targets), ["component", "x86_64-pc-windows-msvc", "x86_64-unknown-linux-gnu"]);
    let installed = site.fetch(&site.open("registry"), &release).unwrap();
    let library = installed.folder.join(&installed.manifest.artifacts["x86_64-pc-windows-msvc"].file);
    assert_eq!(std::fs::read(library).unwrap(), b"windows");

    let merge_with = |other| Package::merge(&[parts[0].clone(), other], &site.path("refused"));
    assert_refused(merge_with(part("stale", "", "aarch64-apple-darwin")), &["differ in module.toml"]);
    assert_refused(merge_with(part("twice", rest, "component")), &["different builds for `component`"]);
    assert_refused(merge_with(site.build("bare", "1.0.0", rest, &[code("other", "x")])), &["differ in their WIT"]);
    assert_refused(site.publish(&site.build("unbuilt", "2.0.0", rest, &[])), &["no built code"]);
}

#[test]
fn an_index_is_not_believed() {
    let (site, release) = Site::with_tool();
    let package = site.fetch(&site.open("registry"), &release).unwrap();
    release.check_describes(&package).and(release.check_supported(&tool())).unwrap();
    let other = Release { targets: Default::default(), ..release.clone() };
    assert_refused(other.check_describes(&package), &["not as the registry describes it"]);
    assert_refused(Release { abi: 2, ..release.clone() }.check_supported(&tool()), &["ABI 2"]);
    assert_refused(Release { format: 9, ..release.clone() }.check_supported(&tool()), &["format 9"]);

    let entry = || site.open("registry").entry(&tool());
    let text = std::fs::read_to_string(site.path("registry/index/acme/tool.json")).unwrap();
    site.write("registry/index/acme/tool.json", text.replace(&release.digest, "../elsewhere"));
    assert_refused(entry(), &["is damaged"]);
    site.write("registry/index/acme/tool.json", "");
    assert_refused(entry(), &["index/acme/tool.json"]);
    assert_refused(site.publish(&site.build("build", "1.1.0", "", &[])), &["index/acme/tool.json"]);
    site.write("registry/registry.json", "{\"format\": 2}");
    assert_refused(entry(), &["newer Mortise"]);
}
