//! Presenting on a real window, which needs `Xvfb` and `xdotool`.

use std::process::Command;

use mortise_sdk::api::renderer::{OverlayDraw, Renderer};
use mortise_sdk::api::window::Window;
use mortise_sdk::glam::Vec3;
use mortise_sdk::render::OverlayVertex;
use mortise_sdk::{ErrorKind, Result};
use mortise_studio::{Studio, camera};
use mortise_testing::desktop::Desktop;
use mortise_testing::{Facility, Rig};

/// Set for the copy of this program that runs on the private desktop.
const INSIDE: &str = "MORTISE_TEST_ON_DESKTOP";
const EVERYWHERE: (u32, u32, u32, u32) = (0, 0, u32::MAX, u32::MAX);

#[test]
fn the_window_is_drawn_only_when_asked_and_survives_upsets() -> Result<()> {
    if std::env::var_os(INSIDE).is_some() {
        return on_desktop();
    }
    // A process takes its display from its environment, so the test runs again in one of its own.
    let (desktop, mut again) = (Desktop::new()?, Command::new(std::env::current_exe()?));
    let output = desktop.prepare(again.arg("window::").env(INSIDE, "1")).output()?;
    let said = String::from_utf8_lossy(&output.stdout);
    assert!(said.contains("ok. 1 passed"), "{said}{}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}

fn on_desktop() -> Result<()> {
    let modules = ["mortise/render-wgpu", "mortise/window", "mortise/frame"];
    let rig = Rig::builder().modules(&modules).facilities(&[Facility::Gpu, Facility::Display]).start()?;
    let (renderer, window) = (rig.import::<Renderer>()?, rig.import::<Window>()?);
    let mut studio = Studio { view: renderer.create_view()?, renderer, rig };
    let id = window.handles()?.window.to_string();
    let xdotool = |verb: &str, arguments: &[&str]| -> Result<()> {
        assert!(Command::new("xdotool").args([verb, "--sync", &id]).args(arguments).status()?.success());
        Ok(())
    };
    let corners = [[0.0, 0.0], [90.0, 0.0], [0.0, 90.0]].map(|position| OverlayVertex {
        position,
        uv: [0.5; 2],
        color: [255; 4],
    });
    let draw = |texture, index_count, clip| OverlayDraw { texture, first_index: 0, index_count, clip };
    let overlay = |draws: &[OverlayDraw], scale| renderer.draw_overlay(&corners, &[0_u32, 1, 2], draws, scale);
    let present = |studio: &Studio| -> Result<u64> {
        let [before] = studio.figures(["frames-presented"])?;
        renderer.draw_view(studio.view, camera(Vec3::Z, Vec3::ZERO), 64, 64)?;
        renderer.show_view(studio.view)?;
        // Clips that pass the window or are inside out, and textures that are gone, do no harm.
        let texture = renderer.create_texture(1, 1, &[255_u8; 4], false)?;
        overlay(&[draw(texture, 3, EVERYWHERE), draw(studio.view, 3, (50, 50, 10, 10)), draw(0, 3, EVERYWHERE)], 2.0)?;
        renderer.destroy(texture)?;
        studio.rig.frame()?;
        Ok(studio.figures(["frames-presented"])?[0] - before)
    };

    studio.rig.frame()?;
    assert_eq!(studio.figures(["frames-presented"])?, [0]);
    assert_eq!(present(&studio)?, 1);
    assert_eq!(overlay(&[draw(studio.view, 6, EVERYWHERE)], 1.0).map_err(|error| error.kind), Err(ErrorKind::Invalid));
    assert_eq!(overlay(&[], f32::NAN).map_err(|error| error.kind), Err(ErrorKind::Invalid));

    for (width, height) in [(300, 200), (1, 1), (900, 700)] {
        xdotool("windowsize", &[&width.to_string(), &height.to_string()])?;
        // The first frame comes before the window module has heard of the new size.
        present(&studio)?;
        assert!((0..600).any(|_| window.pump(0.1).is_ok_and(|state| (state.width, state.height) == (width, height))));
        assert_eq!(present(&studio)?, 1);
    }
    xdotool("windowunmap", &[])?;
    window.pump(0.0)?;
    present(&studio)?;
    xdotool("windowmap", &[])?;
    window.pump(0.0)?;
    assert_eq!(present(&studio)?, 1);

    studio.lose_device()?;
    assert_eq!(present(&studio)?, 1);
    Ok(())
}
