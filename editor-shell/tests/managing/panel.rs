//! The Modules panel in a real window. With `MORTISE_SCREENSHOTS` set to a folder, pictures are saved there.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use mortise_registry::{Code, Package, wrap_component};
use mortise_testing::desktop::{Desktop, Editor};
use wit_component::StringEncoding;

use crate::{LOCK, Studio, TOML, native, needs};

/// A studio whose project has the whole editor, but for the viewport, which is slow without a graphics card.
fn studio() -> Studio {
    let studio = Studio::new();
    studio.delete("game");
    studio.write("game/.gitignore", "");
    studio.run("new .");
    studio.run("remove mortise/viewport mortise/block-canvas");
    studio.delete("game/.mortise");
    studio
}

fn open(studio: &Studio, line: &str) -> Result<Editor> {
    Ok(Desktop::new()?.launch(&mut studio.command(line))?)
}

fn publish_gallery(studio: &Studio, version: &str) -> Result<()> {
    let built = Package::open_path(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../sdk/fixtures/gallery"))?;
    let bytes = fs::read(built.folder.join(&built.manifest.artifacts[&native().target].file))?;
    let code = Code { bytes, extension: std::env::consts::DLL_EXTENSION.to_owned(), ..native() };
    let manifest = format!(
        "description = \"Shows every kind of widget\"\nlicense = \"MIT\"\n{}\n\
         [imports]\n\"mortise:ui\" = \"1.0\"\n[exports]\n\"mortise:command\" = \"1.0\"\n\"mortise:panel\" = \"1.0\"\n\
         [[contributes.panels]]\nname = \"rows\"\ntitle = \"Rows\"\ndock = \"right\"",
        needs("acme/icons", "1")
    );
    studio.publish_with(&format!("acme/gallery {version}"), &manifest, &[code], "registry", 1);
    Ok(())
}

/// Clicks a widget of the panel once it can be clicked.
fn click(editor: &mut Editor, path: &str) -> Result<()> {
    let path = format!("modules > {path}");
    editor.wait_for(&path, |editor| Ok(editor.find(&path)?.is_some_and(|widget| widget.enabled)))?;
    editor.settle()?;
    Ok(editor.click(&path)?)
}

/// A tab's text ends in a count.
fn show_tab(editor: &mut Editor, title: &str) -> Result<()> {
    editor.wait_for_words("modules", title)?;
    let tab = editor.widgets()?.into_iter().find(|widget| widget.is_in("modules") && widget.text.starts_with(title));
    Ok(editor.click_at(tab.context("no such tab")?.center())?)
}

fn apply(editor: &mut Editor, studio: &Studio, locked: &str) -> Result<()> {
    click(editor, "Apply")?;
    editor.wait_for_words("modules", "Done: ")?;
    assert_eq!(studio.locked(), locked);
    Ok(())
}

#[test]
fn a_panel_is_installed_trusted_configured_updated_rolled_back_and_removed() -> Result<()> {
    let studio = studio();
    studio.publish("acme/icons 1.0.0", "description = \"Pictures for buttons and rows\"");
    studio.publish("acme/weather 2.3.1", "description = \"Rain, snow and a sky that follows the clock\"");
    publish_gallery(&studio, "1.0.0")?;
    let editor = &mut open(&studio, ".")?;
    editor.wait_for_words("modules", "mortise/assets")?;
    show_tab(editor, "Available")?;
    editor.fill("modules > registry", "../registry")?;
    editor.widget("modules > acme/weather > Install")?;
    editor.save_screenshot("modules-available")?;
    editor.fill("modules > search", "acme")?;

    let before = studio.files();
    click(editor, "acme/gallery > Install")?;
    editor.wait_for_words("modules", "It may do anything that you can")?;
    editor.save_screenshot("modules-preview")?;
    assert_eq!(studio.files(), before);
    apply(editor, &studio, "acme/gallery 1.0.0, acme/icons 1.0.0")?;
    editor.widget("dialog > Not Now")?;
    assert!(!editor.widgets()?.iter().any(|widget| widget.is_in("rows")), "it ran before it was trusted");
    editor.save_screenshot("modules-trust")?;
    editor.click("dialog > Trust Its Publisher")?;
    editor.wait_for("the new panel", |editor| Ok(editor.widgets()?.iter().any(|widget| widget.is_in("rows"))))?;

    publish_gallery(&studio, "2.0.0")?;
    show_tab(editor, "Installed")?;
    editor.fill("modules > search", " ")?;
    click(editor, "Refresh")?;
    editor.widget("modules > acme/gallery > Update")?;
    editor.save_screenshot("modules-installed")?;
    click(editor, "acme/gallery > Update")?;
    apply(editor, &studio, "acme/gallery 2.0.0, acme/icons 1.0.0")?;
    click(editor, "Roll back")?;
    apply(editor, &studio, "acme/gallery 1.0.0, acme/icons 1.0.0")?;

    click(editor, "acme/gallery > name")?;
    editor.fill("modules > New setting > name", "greeting")?;
    editor.fill("modules > New setting > value", "--hello; $HOME")?;
    click(editor, "Add")?;
    editor.wait_for_text("modules > greeting > value", "--hello; $HOME")?;
    assert!(studio.read(LOCK).contains("greeting = \"--hello; $HOME\""));
    editor.save_screenshot("modules-page")?;
    click(editor, "Remove")?;
    apply(editor, &studio, "")?;
    editor.wait_for("the panel to go", |editor| Ok(!editor.widgets()?.iter().any(|widget| widget.is_in("rows"))))?;
    Ok(())
}

#[test]
fn a_slot_is_switched_and_a_conflict_is_explained() -> Result<()> {
    let studio = studio();
    let rapier = Package::open(&mortise_testing::bundle().join("mortise/physics-rapier"))?;
    let bytes = fs::read(rapier.folder.join(&rapier.manifest.artifacts[&native().target].file))?;
    studio.source("game/bouncy", "acme/bouncy 1.0.0", "[exports]\n\"mortise:physics-backend\" = \"1.0\"");
    Package::build(
        &studio.path("game/bouncy"),
        &[Code { bytes, ..native() }],
        &studio.path("game/bouncy/.mortise/package"),
    )?;
    studio.publish("acme/cars 1.0.0", "[slots]\n\"mortise:physics-backend\" = \"acme/bouncy\"");
    studio.run("modules registry studio ../registry");
    studio.run("add ./bouncy");
    let editor = &mut open(&studio, ". --trust-all")?;
    show_tab(editor, "Available")?;
    click(editor, "acme/cars > Install")?;
    editor.wait_for_words("modules", "the project picks `mortise/physics-rapier`")?;
    editor.save_screenshot("modules-conflict")?;
    click(editor, "Dismiss")?;

    show_tab(editor, "Slots")?;
    click(editor, "provider")?;
    editor.save_screenshot("modules-slots")?;
    editor.click("acme/bouncy")?;
    apply(editor, &studio, "acme/bouncy 1.0.0")?;
    assert!(studio.read(TOML).contains("\"mortise:physics-backend\" = \"acme/bouncy\""));
    Ok(())
}

fn sly_component() -> Result<Code> {
    let mut resolve = wit_parser::Resolve::new();
    resolve.push_str("types.wit", include_str!("../../../abi/wit/kernel/types.wit"))?;
    resolve.push_str("job.wit", include_str!("../../../abi/wit/kernel/job.wit"))?;
    resolve.push_str("panel.wit", include_str!("../../../abi/wit/editor/panel.wit"))?;
    let world = "package test:sly; world sly { import mortise:job/job@1.0.0; export mortise:panel/panel@1.0.0; }";
    let package = resolve.push_str("sly.wit", world)?;
    let mut core = wat::parse_str(include_str!("sly.wat"))?;
    let world = resolve.select_world(&[package], None)?;
    wit_component::embed_component_metadata(&mut core, &resolve, world, StringEncoding::UTF8, false)?;
    Ok(wrap_component(&core)?)
}

#[test]
fn a_sandboxed_module_cannot_use_the_panel() -> Result<()> {
    let studio = studio();
    let manifest = "[slots]\n\"mortise:job\" = \"mortise/modules\"\n[imports]\n\"mortise:job\" = \"1.0\"\n\
        [exports]\n\"mortise:panel\" = \"1.0\"\n[[contributes.panels]]\nname = \"sly\"\ntitle = \"Sly\"\ndock = \"left\"\norder = -9";
    studio.source("game/sly", "test/sly 1.0.0", manifest);
    Package::build(&studio.path("game/sly"), &[sly_component()?], &studio.path("game/sly/.mortise/package"))?;
    studio.run("add ./sly");
    let files = studio.files();
    open(&studio, ". --trust-all")?.wait_for_words("sly", "`test/sly` is sandboxed, so it may not manage modules")?;
    assert_eq!(studio.files(), files);
    Ok(())
}
