//! `mortise new --template`.

use anyhow::Result;

use crate::{Studio, has};

#[test]
fn each_built_in_template_plays_with_its_own_modules() -> Result<()> {
    let studio = Studio::new()?;
    for (name, expected) in [
        ("empty", [false, false]),
        ("game", [true, false]),
        ("blocks", [true, false]),
        ("greybox", [true, false]),
        ("level", [true, true]),
    ] {
        studio.mortise(&format!("new {name} --template {name}"))?;
        let output = studio.command(crate::MORTISE, &format!("run {name} --headless --ticks 5 --json")).output()?;
        assert_eq!(String::from_utf8_lossy(&output.stderr), "", "{name}");
        let played = serde_json::from_slice(&output.stdout)?;
        assert_eq!(["mortise/physics", "mortise/water"].map(|module| has(&played, module)), expected, "{name}");
    }
    studio.mortise("new plain")?;
    assert_eq!(studio.read("plain/mortise.lock")?, studio.read("level/mortise.lock")?);
    studio.refused("new other --template racing", &["racing", "level, game, blocks, greybox, viewer, empty"])?;
    assert!(!studio.path("other").exists());
    Ok(())
}

#[test]
fn a_registry_offers_a_template_which_brings_only_content() -> Result<()> {
    let studio = Studio::new()?;
    let schema = "[[contributes.schemas]]\nname = \"lap\"\ntitle = \"Lap\"";
    studio.write("racing/module.toml", format!("name = \"acme/racing\"\nversion = \"1.0.0\"\n{schema}"))?;
    let template = "title = \"Racing\"\nmodules = [\"mortise/game\", \"acme/racing@1\"]\n[settings.\"mortise/clock\"]\ntick-rate = 30";
    studio.write("racing/template/template.toml", template)?;
    studio.scene("racing/template/assets/main.scene.json", serde_json::json!({ "lap": {} }))?;
    studio.picture("racing/template/assets/flag.png")?;
    studio.write("racing/template/mortise.local.toml", "[modules]")?;
    studio.mortise("module publish racing --to registry")?;

    studio.refused("new mine --template acme/racing", &["--registry"])?;
    studio.refused("new mine --template acme/flying --registry registry", &["acme/flying"])?;
    studio.refused("new mine --template ./racing/template", &["acme/racing"])?;
    assert!(!studio.path("mine").exists());
    studio.mortise("new mine --template acme/racing --registry registry")?;
    assert_eq!(
        Vec::from_iter(studio.files("mine")?.into_iter().filter(|file| !file.starts_with(".git/"))),
        [".gitattributes", ".gitignore", "assets/flag.png", "assets/main.scene.json", "mortise.lock", "mortise.toml"]
    );
    assert!(studio.read("mine/mortise.toml")?.contains("tick-rate = 30"));
    assert!(has(&studio.mortise("run mine --headless --ticks 1 --trust-all")?, "acme/racing"));
    Ok(())
}
