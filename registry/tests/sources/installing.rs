//! The store under strain, and packages that are not what was pinned.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use mortise_registry::archive::{self, Entry};
use mortise_registry::publish::{KeyChange, publish};
use mortise_registry::sources::{Registry, Release};
use mortise_registry::{Package, Store};
use sha2::{Digest, Sha256};

use crate::server::{Answer, Server};
use crate::{Site, access, assert_refused, code, key, tool};

const SITE: &str = "MORTISE_TEST_SITE";
const ADDRESS: &str = "MORTISE_TEST_ADDRESS";

/// Not a test: the program that the tests below start, kill and starve.
#[test]
#[ignore = "other tests run it as a child process"]
fn installer() {
    let (Ok(site), Ok(address)) = (std::env::var(SITE), std::env::var(ADDRESS)) else { return };
    let (site, home) = (Path::new(&site), Path::new(&site).join("home"));
    let open = |address| Registry::open(address, site, &access(&home)).unwrap();
    let (registry, release) = (open(&address), open("registry").entry(&tool()).unwrap().unwrap().releases.remove(0));
    let store = Store::new(home.join("store"));
    let fetched = registry.fetch(&tool(), &release.version, &registry.pin(&release), &store, &mut |_| Ok(()));
    fetched.unwrap().verify().unwrap();
}

/// Makes `command`, which runs this program, run [`installer`].
fn installing<'a>(command: &'a mut Command, site: &Site, address: &str) -> &'a mut Command {
    command.args(["--exact", "installing::installer", "--ignored"]).env(SITE, site.0.path()).env(ADDRESS, address);
    command.stdout(Stdio::piped()).stderr(Stdio::null())
}

fn this_program() -> Command {
    Command::new(std::env::current_exe().expect("this program"))
}

#[test]
fn eight_programs_installing_at_once_all_verify() {
    let (site, release) = Site::with_tool();
    let server = Server::of_folder(&site.path("registry"));
    let children = [(); 8].map(|()| installing(&mut this_program(), &site, &server.url()).spawn().unwrap());
    for output in children.map(|child| child.wait_with_output().unwrap()) {
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    }
    site.assert_installed(&release);
}

#[test]
fn an_install_killed_at_any_point_is_finished_by_the_next() {
    let site = Site::new();
    for index in 0..24 {
        site.write(&format!("build/source/wit/{index}.wit"), format!("package acme:part{index}@1.0.0;"));
    }
    let release = site.publish(&site.build("build", "1.0.0", "", &[code("component", crate::noise(200_000))])).unwrap();
    let folder = site.path("registry");
    let stalling = Server::start(move |request, _| match Answer::file(&folder, request) {
        Answer::Body(body) => Answer::Stall(body),
        other => other,
    });
    // The count of files tells how far it has come: the download, each unpacked file, the signature.
    let points =
        [(stalling.url(), 1)].into_iter().chain([0, 1, 2, 3, 10, 20, 27, 28].map(|count| ("registry".into(), count)));
    for (address, count) in points {
        let mut child = installing(&mut this_program(), &site, &address).spawn().unwrap();
        while site.stored().len() < count && child.try_wait().unwrap().is_none() {
            std::thread::yield_now();
        }
        child.kill().and_then(|()| child.wait()).unwrap();
        let folder = site.store().folder().join(&release.hash);
        assert!(
            !folder.exists() || Package::open(&folder).unwrap().verify().is_ok(),
            "half a package after {count} files"
        );

        site.fetch(&site.open("registry"), &release).unwrap();
        assert!(site.store().get(&release.hash).unwrap().is_some_and(|package| package.verify().is_ok()));
        if address != "registry" {
            site.assert_installed(&release);
        }
        fs::remove_dir_all(site.store().folder()).unwrap();
    }
}

/// A limit on the size of files makes writes fail part-way, as a full disk does.
#[cfg(unix)]
#[test]
fn a_full_disk_is_reported_and_leaves_nothing() {
    for (bytes, cause) in [(crate::noise(200_000), "cannot write to the store"), (vec![0; 200_000], "cannot unpack")] {
        let site = Site::new();
        let release = site.publish(&site.build("build", "1.0.0", "", &[code("component", bytes)])).unwrap();
        let mut limited = Command::new("sh");
        limited.args(["-c", "trap '' XFSZ; ulimit -f 64; exec \"$@\"", "sh"]).arg(std::env::current_exe().unwrap());
        let said = String::from_utf8(installing(&mut limited, &site, "registry").output().unwrap().stdout).unwrap();
        assert!(said.contains(cause) && said.contains("the disk has room"), "{said}");
        assert_eq!(site.stored(), [""; 0]);
        site.fetch(&site.open("registry"), &release).unwrap();
        site.assert_installed(&release);
    }
}

#[test]
fn any_emptied_or_deleted_store_file_is_repaired() {
    let (site, release) = Site::with_tool();
    let fetch = || site.fetch(&site.open("registry"), &release).unwrap();
    let package = fetch();
    assert_eq!(site.stored().len(), 4);
    for file in site.stored().iter().map(|name| site.store().folder().join(name)) {
        for damage in [|file| fs::write(file, ""), fs::remove_file] {
            damage(file.clone()).unwrap();
            fetch();
            site.assert_installed(&release);
        }
    }

    assert!(!site.store().evict_if_damaged(&release.hash).unwrap());
    fs::write(package.folder.join(&package.manifest.artifacts["component"].file), vec![0; 200_000]).unwrap();
    assert!(site.store().evict_if_damaged(&release.hash).unwrap(), "damage that keeps the size");
    fetch();
    site.assert_installed(&release);
}

#[test]
fn a_wrong_hash_key_or_signature_is_refused_and_nothing_is_written() {
    let (site, release) = Site::with_tool();
    let registry = site.open("registry");
    let path_of = |digest: &str| format!("registry/packages/acme/tool/{digest}.zip");
    let refused = |release: Release, cause: &str| {
        let everything = || site.files("").into_iter().filter(|name| !name.ends_with(".lock")).collect::<Vec<_>>();
        let before = everything();
        assert_refused(site.fetch(&registry, &release), &["`acme/tool`", cause]);
        assert_eq!(everything(), before);
    };
    refused(Release { hash: "0".repeat(64), ..release.clone() }, "manifest's hash");
    refused(Release { key: key(2).public(), ..release.clone() }, "is signed by the key");
    refused(Release { version: "2.0.0".parse().unwrap(), ..release.clone() }, "is really `acme/tool` 1.0.0");
    refused(Release { digest: "../../../x".to_owned(), ..release.clone() }, "not a SHA-256");

    // A registry that serves other contents, and is consistent about their digest.
    let repacked = |name: &str, content: Option<&str>| {
        let mut zip = zip::ZipArchive::new(fs::File::open(site.path(&path_of(&release.digest))).unwrap()).unwrap();
        let folder = tempfile::tempdir().unwrap();
        zip.extract(folder.path()).unwrap();
        let file = folder.path().join(name);
        content.map_or_else(|| fs::remove_file(&file), |content| fs::write(&file, content)).unwrap();
        archive::write(Entry::all_below(folder.path()).unwrap(), &site.path("repacked.zip")).unwrap();
        let bytes = fs::read(site.path("repacked.zip")).unwrap();
        let digest = hex::encode(Sha256::digest(&bytes));
        site.write(&path_of(&digest), bytes);
        Release { digest, ..release.clone() }
    };
    refused(repacked("module.sig", None), "not signed");
    refused(
        repacked("module.sig", Some(&format!("ed25519 {} {}", release.key, "0".repeat(128)))),
        "signature does not",
    );
    refused(repacked("module.toml", Some("name = \"acme/tool\"\nversion = \"1.0.0\"")), "signature does not");
    refused(repacked("wit/tool.wit", Some("package acme:tool@2.0.0;")), "wit/tool.wit was altered");
    refused(repacked("extra.so", Some("code")), "not listed");
    site.write(&path_of(&release.digest), "something else");
    refused(release.clone(), "SHA-256 is");
}

#[test]
fn a_package_in_the_store_counts_as_signed_only_by_those_who_signed_it() {
    let (site, release) = Site::with_tool();
    let package = Package::open(&site.path("build/package")).unwrap();
    package.write_file(&site.path("plain.zip")).unwrap();
    let installed = site.store().install(&site.path("plain.zip")).unwrap();
    assert!(!site.store().is_signed_by(&installed, &release.key));

    let mirror = site.open("mirror");
    let copy = publish(&package, &mirror, &key(2), &site.store(), KeyChange::Refuse).unwrap();
    site.fetch(&mirror, &copy).unwrap();
    assert_eq!([&copy, &release].map(|it| site.store().is_signed_by(&installed, &it.key)), [true, false]);
    assert_refused(site.fetch(&mirror, &Release { key: release.key, ..copy }), &["is signed by the key"]);
}
