//! Package folders, package files and the store.

use std::fs;
use std::io::{Cursor, Write};

use mortise_registry::archive::{ENTRY_LIMIT, MANIFEST_LIMIT, SIZE_LIMIT};
use mortise_registry::{Package, wrap_component};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::{Site, assert_refused, file_names, native};

const MANIFEST: &str = "name = \"acme/tool\"\nversion = \"1.0.0\"\n";

/// A zip with a good manifest and an entry of four bytes for each name.
fn zip_with(names: &[&str]) -> ZipWriter<Cursor<Vec<u8>>> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in [("module.toml", MANIFEST)].into_iter().chain(names.iter().map(|name| (*name, "text"))) {
        zip.start_file(name, SimpleFileOptions::default()).expect("an entry");
        zip.write_all(content.as_bytes()).expect("its content");
    }
    zip
}

fn finish(zip: ZipWriter<Cursor<Vec<u8>>>) -> Vec<u8> {
    zip.finish().expect("a zip").into_inner()
}

/// The same zip, but its listing gives `size` as the last entry's.
fn with_listed_size(mut zip: Vec<u8>, size: u32) -> Vec<u8> {
    let header = zip.windows(4).rposition(|bytes| bytes == b"PK\x01\x02").expect("a listing");
    zip[header + 24..header + 28].copy_from_slice(&size.to_le_bytes());
    zip
}

/// What is in the store, work in progress included.
fn stored(site: &Site) -> Vec<String> {
    let names = ["store", "store/.work"].into_iter().flat_map(|folder| file_names(&site.path(folder)));
    names.filter(|name| name != ".work" && !name.ends_with(".lock")).collect()
}

#[track_caller]
fn assert_not_installed(zip: Vec<u8>, cause: &str) {
    let site = Site::new();
    site.write("bad.zip", zip);
    assert_refused(site.store().install(&site.path("bad.zip")), &["bad.zip", cause]);
    assert_eq!(stored(&site), [""; 0]);
    assert!(!site.path("escaped").exists());
}

#[test]
fn a_package_file_is_the_same_bytes_wherever_it_is_made_and_unpacks_whole() {
    let (site, other) = (Site::new(), Site::new());
    site.write("tool/wit/deps/shapes.wit", "package acme:shapes;");
    other.write("tool/wit/deps/shapes.wit", "package acme:shapes;");
    other.write("tool/src/lib.rs", "not part of a package");
    let built = site.package_file("1.0.0", native("code"));
    other.package_file("0.9.0", native("an earlier build"));
    other.package_file("1.0.0", native("code"));
    assert_eq!(fs::read(site.path("game/tool.zip")).unwrap(), fs::read(other.path("game/tool.zip")).unwrap());

    let installed = site.store().install(&site.path("game/tool.zip")).unwrap();
    assert_eq!((&installed.folder, &installed.manifest), (&site.path("store").join(&built.hash), &built.manifest));
    assert_eq!(fs::read_to_string(installed.folder.join("wit/deps/shapes.wit")).unwrap(), "package acme:shapes;");
    let library = "5694d08a2e53ffcae0c3103e5ad6f6076abd960eb1f8a56577040bc1028f702b.so";
    assert_eq!(fs::read(installed.folder.join(library)).unwrap(), b"code");
}

#[test]
fn a_rebuild_keeps_the_previous_library_and_no_older_one() {
    let site = Site::new();
    let library = |code| site.package_file("1.0.0", native(code)).manifest.artifacts.pop_first().unwrap().1.file;
    let [first, second, third, _] = ["one", "two", "three", "three"].map(library);
    let present = file_names(&site.path("built"));
    assert_eq!([first, second, third].map(|file| present.contains(&file)), [false, true, true]);
}

#[test]
fn eight_installs_at_once_leave_one_package() {
    let site = Site::new();
    let hash = site.package_file("1.0.0", native("code")).hash;
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| site.store().install(&site.path("game/tool.zip")).unwrap().verify().unwrap());
        }
    });
    assert_eq!(stored(&site), [hash]);
}

#[test]
fn a_damaged_package_is_unpacked_again() {
    let site = Site::new();
    site.package_file("1.0.0", native("code"));
    let install = || site.store().install(&site.path("game/tool.zip")).unwrap();
    let package = install();
    fs::write(package.folder.join("module.toml"), MANIFEST).unwrap();
    assert!(site.store().get(&package.hash).unwrap().is_none());
    assert_eq!(Package::open(&install().folder).unwrap().hash, package.hash);
}

#[test]
fn the_hash_covers_the_wit_and_nothing_unlisted_is_let_in() {
    let site = Site::new();
    let with_wit = |text: &str| {
        site.write("tool/wit/shapes.wit", text);
        site.package_file("1.0.0", native("code"))
    };
    let hashes = ["package a:b;\n", "\u{feff}package a:b;\r\n", "package a:c;\n"].map(|text| with_wit(text).hash);
    assert!(hashes[0] == hashes[1] && hashes[0] != hashes[2], "{hashes:?}");
    site.write("built/wit/shapes.wit", "package a:d;");
    assert!(Package::open(&site.path("built")).unwrap().verify().unwrap_err().message.contains("wit/shapes.wit"));

    assert_not_installed(finish(zip_with(&["wit/extra.wit"])), "`wit/extra.wit` is not listed");
    let mut escaping = zip_with(&[]);
    write!(escaping, "[files]\n\"../../escaped\" = \"0\"\n").unwrap();
    assert_not_installed(finish(escaping), "not a plain path");
}

#[test]
fn names_that_escape_or_are_not_portable_are_refused() {
    for name in
        ["../../escaped", "/escaped", "wit/../../../escaped", r"..\..\escaped", "C:/escaped", "a//b", "NUL.txt", "a."]
    {
        assert_not_installed(finish(zip_with(&[name])), "not a plain path");
    }
}

#[test]
fn links_and_duplicates_are_refused() {
    let mut linked = zip_with(&[]);
    linked.add_symlink("wit", "../..", SimpleFileOptions::default()).unwrap();
    assert_not_installed(finish(linked), "is a link");
    assert_not_installed(finish(zip_with(&["Module.toml"])), "only by case");

    // The writer refuses duplicates, so one name is changed afterwards.
    let mut twice = finish(zip_with(&["modulX.toml"]));
    while let Some(at) = twice.windows(6).position(|bytes| bytes == b"modulX") {
        twice[at + 5] = b'e';
    }
    assert_not_installed(twice, "the same name");
}

#[test]
fn oversize_is_refused() {
    let names: Vec<_> = (0..ENTRY_LIMIT).map(|index| index.to_string()).collect();
    assert_not_installed(finish(zip_with(&names.iter().map(String::as_str).collect::<Vec<_>>())), "4097 entries");
    assert_not_installed(with_listed_size(finish(zip_with(&["big"])), SIZE_LIMIT as u32), "the limit is");
    assert_not_installed(with_listed_size(finish(zip_with(&["understated"])), 1), "`understated`");

    let mut padded = zip_with(&[]);
    padded.write_all(&vec![b'\n'; MANIFEST_LIMIT as usize]).unwrap();
    assert_not_installed(finish(padded), "over the limit");
}

#[test]
fn a_truncated_package_or_a_wrong_artifact_is_refused() {
    let whole = finish(zip_with(&["a"]));
    assert_not_installed(whole[..whole.len() / 2].to_vec(), "not a whole zip");
    assert_not_installed(finish(ZipWriter::new(Cursor::new(Vec::new()))), "no module.toml");

    let mut zip = zip_with(&[]);
    write!(zip, "[artifacts.component]\nfile = \"a.wasm\"\nsize = 4\nsha256 = \"{}\"\n", "0".repeat(64)).unwrap();
    zip.start_file("a.wasm", SimpleFileOptions::default()).unwrap();
    zip.write_all(b"text").unwrap();
    assert_not_installed(finish(zip), "a.wasm was altered");
}

#[test]
fn a_source_folder_stands_for_the_package_built_in_it() {
    let site = Site::new();
    let source = site.source("tool", "acme/tool", "1.0.0", "");
    assert_eq!(Package::open_path(&source).unwrap().folder, source);
    let built = Package::build(&source, &[native("code")], &source.join(".mortise/package")).unwrap();
    assert_eq!(Package::open_path(&source).unwrap().hash, built.hash);
    assert_eq!(Package::open_path(&built.folder).unwrap().hash, built.hash);
}

#[test]
fn a_core_module_is_wrapped_into_a_component() {
    let component = wrap_component(b"\0asm\x01\0\0\0").unwrap();
    assert_eq!((component.target.as_str(), &component.bytes[..8]), ("component", &b"\0asm\x0d\0\x01\0"[..]));
    assert_refused(wrap_component(b"\x7fELF"), &["cannot be made into a component"]);
}
