//! What calls cost, and what they refuse.

use mortise_drawing::Geometry;
use mortise_sdk::api::math::{Bounds, Color};
use mortise_sdk::api::renderer::{Camera, Environment};
use mortise_sdk::glam::{Quat, Vec3, vec3};
use mortise_sdk::{ErrorKind, Result};
use mortise_studio::{Studio, camera};

use crate::{GREEN, PLAIN_DAY, RED, add, block};

#[test]
fn only_what_changed_is_uploaded_and_drawn() -> Result<()> {
    let studio = Studio::new(&["mortise/frame"])?;
    let renderer = studio.renderer;
    renderer.set_environment(PLAIN_DAY)?;
    let row: Vec<_> = (0..1000).map(|index| block(Vec3::X * 2.0 * index as f32, Vec3::ONE, RED, index + 1)).collect();
    let (batch, _) = add(renderer, &Geometry::cube(), &row)?;
    let work = || studio.figures(["instances-uploaded", "views-drawn"]);
    studio.rig.frame()?;
    assert_eq!(work()?, [1000, 0], "no view was asked for");

    let front = camera(Vec3::Z * 8.0, Vec3::ZERO);
    renderer.draw_view(studio.view, front, 64, 64)?;
    studio.rig.frame()?;
    assert_eq!(work()?, [1000, 1]);
    renderer.draw_view(studio.view, front, 64, 64)?;
    studio.rig.frame()?;
    assert_eq!(work()?, [1000, 1], "the picture would be the same");

    renderer.write_instances(batch, 900, &[block(Vec3::Y * 2.0, Vec3::ONE, GREEN, 901)])?;
    let photo = studio.photo("one-moved", front)?;
    assert_eq!((photo.hue_at(Vec3::Y * 2.0), work()?), ("green", [1001, 2]));
    assert_eq!(renderer.bounds_of(&[1_u64, 901])?, Some(Bounds { min: Vec3::splat(-0.5), max: vec3(0.5, 2.5, 0.5) }));

    renderer.truncate_batch(batch, 1)?;
    let photo = studio.photo("truncated", front)?;
    assert_eq!([Vec3::ZERO, Vec3::X * 2.0, Vec3::Y * 2.0].map(|place| photo.hue_at(place)), ["red", "none", "none"]);
    renderer.destroy(batch)?;
    assert_eq!((studio.photo("empty", front)?.hue_at(Vec3::ZERO), renderer.bounds_of(&[0_u64; 0])?), ("none", None));
    Ok(())
}

#[test]
fn bad_arguments_are_refused_and_change_nothing() -> Result<()> {
    use ErrorKind::{Invalid, Limit, NotFound, Unavailable};

    let studio = Studio::new(&[])?;
    let (renderer, view, cube) = (studio.renderer, studio.view, Geometry::cube());
    let good = block(Vec3::ZERO, Vec3::ONE, RED, 1);
    let (batch, material) = add(renderer, &cube, &[good])?;
    let texture = renderer.create_texture(2, 2, &[0_u8; 16], false)?;
    let stale = cube.upload(renderer)?.handle();
    let front = camera(Vec3::Z * 3.0, Vec3::ZERO);
    let before = studio.photo("before-refusals", front)?;
    let mut broken = cube.vertices.clone();
    broken[3].position[1] = f32::NAN;

    let refusals = [
        (renderer.create_mesh(&cube.vertices, &[0_u32, 1, 24]).map(drop), Invalid, "index 2 is 24"),
        (renderer.create_mesh(&cube.vertices, &[0_u32, 1]).map(drop), Invalid, "whole triangles"),
        (renderer.create_mesh(&cube.vertices, &[0_u32; 0]).map(drop), Invalid, "one triangle"),
        (renderer.create_mesh(&broken, &cube.indices).map(drop), Invalid, "NaN"),
        (renderer.create_texture(2, 2, &[0_u8; 15], true).map(drop), Invalid, "16 bytes"),
        (renderer.create_texture(0, 2, &[0_u8; 0], true).map(drop), Invalid, "0 x 2"),
        (renderer.create_texture(1 << 20, 1, &[0_u8; 4], true).map(drop), Limit, "1048576 x 1"),
        (renderer.write_texture(texture, u32::MAX, 0, 1, 1, &[0_u8; 4]), Invalid, "pass the edge"),
        (renderer.create_material(Color::WHITE, f32::NAN, 0.0).map(drop), Invalid, "NaN"),
        (renderer.set_material_texture(material, batch), Invalid, "is a batch, not a texture"),
        (renderer.set_material_tiling(material, -1.0), Invalid, "-1 metres"),
        (renderer.create_batch(stale, material).map(drop), NotFound, "not a live"),
        (renderer.destroy(0), NotFound, "not a live"),
        (renderer.write_instances(batch, 2, &[good]), Invalid, "gap"),
        (
            renderer.write_instances(
                batch,
                0,
                &[block(Vec3::X, Vec3::ONE, GREEN, 1), block(Vec3::NAN, Vec3::ONE, RED, 1)],
            ),
            Invalid,
            "instance 1",
        ),
        (renderer.set_environment(Environment { fog_end: f32::INFINITY, ..PLAIN_DAY }), Invalid, "inf"),
        (renderer.set_lights(&[0.0_f32; 7]), Invalid, "Light"),
        (renderer.draw_view(view, front, 0, 10), Invalid, "0 x 10"),
        (renderer.draw_view(view, Camera { field_of_view: 60.0, ..front }, 8, 8), Invalid, "field of view"),
        (renderer.draw_view(view, Camera { near: 0.0, ..front }, 8, 8), Invalid, "near"),
        (renderer.draw_view(view, Camera { rotation: Quat::NAN, ..front }, 8, 8), Invalid, "rotation"),
        (renderer.pick(view, 1000, 0).map(drop), Invalid, "outside"),
        (renderer.read_view(renderer.create_view()?, &mut Vec::<u8>::new()), Invalid, "never been drawn"),
        (renderer.show_view(view), Unavailable, "no window"),
    ];
    for (outcome, kind, words) in refusals {
        let error = outcome.expect_err(words);
        assert!(error.kind == kind && error.message.contains(words), "wanted {words:?}, got {error:?}");
    }
    assert!(studio.photo("after-refusals", front)?.pixels == before.pixels);
    Ok(())
}

#[test]
fn a_lost_device_makes_a_new_epoch_in_which_old_handles_are_stale() -> Result<()> {
    let mut studio = Studio::new(&["mortise/frame"])?;
    let (epoch, old_view) = (studio.renderer.epoch()?, studio.view);
    studio.lose_device()?;
    assert_ne!(studio.renderer.epoch()?, epoch);
    assert_eq!(studio.renderer.destroy(old_view).unwrap_err().kind, ErrorKind::NotFound);
    assert_eq!(studio.mentions("device was lost")?, 1);
    Ok(())
}

#[test]
fn a_bad_setting_is_named() {
    for (settings, words) in [("samples = 3", "`samples` must be 1 or 4"), ("shadow-sise = 512", "shadow-sise")] {
        let error = Studio::with_settings(&[], settings).err().expect("the setting is refused");
        assert!(error.to_string().contains(words), "{error}");
    }
}
