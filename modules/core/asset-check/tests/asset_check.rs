//! Check Assets, with the real importers on a worker.

use std::time::Duration;

use mortise_manifest::Facility;
use mortise_sdk::Result;
use mortise_sdk::api::commands::Commands;
use mortise_sdk::api::jobs::Jobs;
use mortise_testing::Rig;

fn rig() -> Result<Rig> {
    let modules = ["mortise/asset-check", "mortise/frame", "mortise/gltf", "mortise/images"];
    Rig::builder().modules(&modules).facilities(&[Facility::Editor]).start()
}

/// Runs the command to its end, and gives what it logged.
fn check(rig: &Rig) -> Result<Vec<String>> {
    let (commands, seen) = (rig.import::<Commands>()?, rig.messages()?.len());
    let ticket = commands.post("assets.check", "{}")?;
    rig.frame()?;
    commands.outcome(ticket)?;
    for _ in 0..60_000 {
        if rig.import::<Jobs>()?.active()?.is_empty() {
            return Ok(rig.messages()?.into_iter().skip(seen).map(|message| message.text).collect());
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    panic!("the check never ended");
}

#[test]
fn each_broken_file_is_logged_and_others_are_passed_over() -> Result<()> {
    let rig = rig()?;
    assert_eq!(check(&rig)?, ["checked 0 assets: none failed"]);
    rig.write("assets/notes.txt", "no importer reads this")?;
    rig.write("assets/a/torn.PNG", "not a picture")?;
    rig.write("assets/b/deep/ship.gltf", "{")?;
    image::RgbaImage::new(2, 2).save(rig.project().join("assets/good.png")).unwrap();
    let log = check(&rig)?;
    assert!(log.len() == 3 && log[0].contains("assets/a/torn.PNG") && log[1].contains("ship.gltf"), "{log:?}");
    assert_eq!(log[2], "checked 3 assets: 2 failed");
    Ok(())
}

#[cfg(unix)]
#[test]
fn a_loop_of_links_ends_the_check() -> Result<()> {
    let rig = rig()?;
    rig.write("assets/notes.txt", "")?;
    std::os::unix::fs::symlink(".", rig.project().join("assets/again"))?;
    let log = check(&rig)?;
    assert!(matches!(&log[..], [only] if only.contains("remove any link")), "{log:?}");
    Ok(())
}
