//! Background jobs in the status bar.

use std::fs;

use anyhow::Result;
use mortise_testing::desktop::Desktop;

use crate::session::mortise_in;

#[test]
fn a_job_shows_its_progress_and_can_be_cancelled() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let mortise = || mortise_in(&folder);
    assert!(mortise().args(["new", "."]).output()?.status.success());
    // Checking all of these would take minutes: a file that fails is never cached, and this one fails only at its end.
    let first = folder.path().join("assets/0.png");
    image::GrayImage::new(2048, 2048).save(&first)?;
    let whole = fs::read(&first)?;
    fs::write(&first, &whole[..whole.len() * 9 / 10])?;
    (1..20_000).try_for_each(|index| fs::hard_link(&first, first.with_file_name(format!("{index}.png"))))?;

    let mut editor = Desktop::with_size(900, 500)?.launch(&mut mortise())?;
    editor.menu("File", "Check Assets")?;
    editor.wait_for_words("status-bar", "Checking assets: ")?;
    editor.save_screenshot("job-running")?;
    editor.click("status-bar > Cancel")?;
    editor.wait_for("the job to end", |editor| Ok(editor.find("status-bar > Cancel")?.is_none()))?;
    Ok(editor.wait_for("the job's last words", |editor| Ok(editor.output().contains("the check was cancelled")))?)
}
