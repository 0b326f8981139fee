//! Building for other systems. Their archives are made up: they have this bundle's manifests with
//! placeholder bytes for code, so these tests show the layout, and not that a game runs there.

use std::fs;

use anyhow::Result;
use mortise_manifest::BundleIndex;
use mortise_registry::archive::{self, Entry};
use mortise_registry::{Bundle, Code, Package};

use crate::Studio;

const WINDOWS: &str = "x86_64-pc-windows-msvc";
const MAC: &str = "aarch64-apple-darwin";

/// Writes `TARGET.zip`.
fn make_up_archive(studio: &Studio, target: &str, player: &str, extension: &str) -> Result<()> {
    let top = format!("{target}/mortise-0.1.0-{target}");
    let (bundle, mut packages) = (studio.path(&format!("{top}/lib/mortise")), Vec::new());
    for Package { mut manifest, .. } in Bundle::open(&mortise_testing::bundle())?.packages()? {
        manifest.artifacts.clear();
        studio.write("source/module.toml", toml::to_string(&manifest)?)?;
        let code =
            Code { target: target.to_owned(), extension: extension.to_owned(), bytes: manifest.name.as_bytes().into() };
        let folder = BundleIndex::package_folder(&bundle, &manifest.name);
        packages.push(Package::build(&studio.path("source"), &[code], &folder)?);
    }
    Bundle::write(&bundle, &packages)?;
    studio.write(&format!("{top}/bin/{player}"), target)?;
    studio.write(&format!("{top}/LICENSE-THIRD-PARTY"), "Terms of some crate")?;
    Ok(archive::write(Entry::all_below(&studio.path(target))?, &studio.path(&format!("{target}.zip")))?)
}

#[test]
fn windows_gets_an_exe_and_its_own_libraries() -> Result<()> {
    let studio = Studio::with_modules(&[])?;
    make_up_archive(&studio, WINDOWS, "mortise-player.exe", "dll")?;
    studio.mortise(&format!("build game --out out --target {WINDOWS} --from {WINDOWS}.zip"))?;
    assert_eq!(studio.read("out/Rock - Roll.exe")?, WINDOWS);
    assert!(studio.files("out/lib")?.iter().all(|name| name.ends_with(".dll") || name.ends_with(".toml")));
    let licences = studio.read("out/THIRD-PARTY-LICENSES.txt")?;
    assert!(
        ["Terms of some crate", "Permission is hereby granted", "mortise/world 0.1.0"]
            .iter()
            .all(|part| licences.contains(part))
    );

    studio.refused("build game --out out --target riscv64gc-unknown-linux-gnu", &["--from"])?;
    studio.refused(&format!("build game --out out --target {MAC} --from {WINDOWS}.zip"), &["not Mortise for", MAC])?;
    studio.refused(&format!("build game --out out --target {MAC} --from game/mortise.toml"), &["zip"])?;
    let native = format!("[artifacts.{}]\nfile = \"a.so\"\nsize = 0\nsha256 = \"0\"", mortise_manifest::NATIVE_TARGET);
    studio.write(
        "game/own/module.toml",
        format!("name = \"acme/own\"\nversion = \"1.0.0\"\nexports = {{ \"mortise:hook\" = \"1.0\" }}\n{native}"),
    )?;
    studio.write("game/own/a.so", "")?;
    studio.configure("\"acme/own\" = { path = \"own\" }")?;
    let line = format!("build game --out out --trust-all --target {WINDOWS} --from {WINDOWS}");
    studio.refused(&line, &["acme/own", "no code built for", "module build --target"])
}

#[test]
fn macos_gets_an_application_with_an_icon() -> Result<()> {
    let studio = Studio::with_modules(&[])?;
    studio.configure("[settings.\"mortise/game\"]\nicon = \"icon.png\"")?;
    studio.picture("game/icon.png")?;
    make_up_archive(&studio, MAC, "mortise-player", "dylib")?;
    for _ in 0..2 {
        studio.mortise(&format!("build game --out out --target {MAC} --from {MAC}.zip"))?;
    }
    let contents = "out/Rock - Roll.app/Contents";
    assert_eq!(studio.files(contents)?.len(), studio.files("out")?.len());
    assert_eq!(studio.read(&format!("{contents}/MacOS/Rock - Roll"))?, MAC);
    let list = studio.read(&format!("{contents}/Info.plist"))?;
    assert!(
        list.contains("<string>Rock &amp; Roll</string>")
            && list.contains("CFBundleExecutable</key><string>Rock - Roll<")
    );
    let icon = fs::read(studio.path(&format!("{contents}/Resources/Game.icns")))?;
    assert_eq!((&icon[..4], &icon[4..8]), (&b"icns"[..], &(icon.len() as u32).to_be_bytes()[..]));
    assert_eq!(image::load_from_memory(&icon[16..])?.width(), 512);
    Ok(())
}
