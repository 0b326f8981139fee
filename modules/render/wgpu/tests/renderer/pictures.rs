//! What pictures show.

use mortise_drawing::Geometry;
use mortise_sdk::Result;
use mortise_sdk::api::math::Color;
use mortise_sdk::api::renderer::{AlphaMode, Environment};
use mortise_sdk::glam::{IVec3, Vec3, vec2, vec3};
use mortise_sdk::render::Light;
use mortise_studio::{SIZE, Studio, camera};

use crate::{GREEN, GREY, PLAIN_DAY, RED, add, block, floor};

/// The defaults of a software device with a window, and of everything else.
const QUALITIES: [&str; 2] = ["samples = 1\nsoft-shadows = false\nshadow-cascades = 3\nshadow-size = 1024", ""];

/// A unit square that faces +Z, with a texture's top left at its own.
fn square() -> Geometry {
    let mut square = Geometry::default();
    for uv in [vec2(0.0, 0.0), vec2(1.0, 0.0), vec2(0.0, 1.0), vec2(1.0, 1.0)] {
        square.vertex(vec3(uv.x - 0.5, 0.5 - uv.y, 0.0), Vec3::Z, uv);
    }
    square.join_grid(2, 2);
    square
}

#[test]
fn a_shadow_falls_away_from_the_sun_and_nowhere_else() -> Result<()> {
    for settings in QUALITIES {
        let studio = Studio::with_settings(&[], settings)?;
        add(studio.renderer, &Geometry::cube(), &[floor(), block(Vec3::Y * 3.0, Vec3::splat(2.0), GREY, 2)])?;
        studio.renderer.set_environment(PLAIN_DAY)?;
        for distance in [1.0, 4.0] {
            let photo = studio.photo("shadow", camera(vec3(0.0, 12.0, 9.0) * distance, Vec3::ZERO))?;
            let lit = photo.brightness_at(Vec3::X * 3.0);
            assert!(photo.brightness_at(Vec3::X * -3.0) < lit - 50, "{settings:?} at {distance}");
            for x in -40..40 {
                let open = photo.brightness_at(vec3(x as f32 / 10.0, 0.0, 3.0));
                assert!((open - lit).abs() < 5, "the open floor shades itself: {open} against {lit}");
            }
        }
        studio.renderer.set_environment(Environment { shadows: false, ..PLAIN_DAY })?;
        let photo = studio.photo("no-shadow", camera(vec3(0.0, 12.0, 9.0), Vec3::ZERO))?;
        assert!((photo.brightness_at(Vec3::X * -3.0) - photo.brightness_at(Vec3::X * 3.0)).abs() < 5);
    }
    Ok(())
}

#[test]
fn slanted_edges_are_smoothed() -> Result<()> {
    for settings in QUALITIES {
        let studio = Studio::with_settings(&[], settings)?;
        let night = Environment { sky_color: Color::rgb(0.0, 0.0, 0.0), sun_intensity: 0.0, ..PLAIN_DAY };
        studio.renderer.set_environment(night)?;
        let (_, material) = add(studio.renderer, &square(), &[block(Vec3::ZERO, Vec3::ONE, GREY, 1)])?;
        studio.renderer.set_material_emission(material, Color::WHITE, 2.0)?;
        let photo = studio.photo("edges", camera(vec3(1.0, 1.0, 1.5), Vec3::ZERO))?;
        let between = photo.pixels.iter().filter(|pixel| (40..215).contains(&pixel[0])).count();
        assert!(between > 60, "{settings:?}: only {between} pixels are partly covered");
    }
    Ok(())
}

#[test]
fn a_point_light_brightens_only_what_is_in_range() -> Result<()> {
    let studio = Studio::new(&[])?;
    add(studio.renderer, &Geometry::cube(), &[floor()])?;
    studio.renderer.set_environment(Environment { sun_intensity: 0.0, ambient_intensity: 0.05, ..PLAIN_DAY })?;
    let above = camera(Vec3::Y * 15.0, Vec3::ZERO);
    let dark = studio.photo("unlit", above)?;
    // More lights than a view takes: the one that matters is the nearest, and the last.
    let lamp = Light { position: Vec3::Y, range: 4.0, color: Vec3::X, intensity: 1.0, ..Light::default() };
    let mut lights = vec![Light { position: Vec3::Y * -30.0, ..lamp }; 3000];
    lights.push(lamp);
    studio.renderer.set_lights(&lights)?;
    let lit = studio.photo("point-light", above)?;
    assert_eq!(lit.hue_at(Vec3::ZERO), "red");
    assert!(lit.color_at(Vec3::ZERO).x > lit.color_at(Vec3::X * 2.0).x + 30);
    assert_eq!(lit.color_at(Vec3::X * 4.5), dark.color_at(Vec3::X * 4.5));
    Ok(())
}

#[test]
fn each_of_many_lights_reaches_its_own_patch() -> Result<()> {
    let studio = Studio::new(&[])?;
    add(studio.renderer, &Geometry::cube(), &[floor()])?;
    studio.renderer.set_environment(Environment { sun_intensity: 0.0, ambient_intensity: 0.0, ..PLAIN_DAY })?;
    let spot = |index: usize| vec3((index % 15) as f32 - 7.0, 0.0, (index / 15) as f32 - 7.0) * 2.0;
    let light = |index| Light {
        position: spot(index) + Vec3::Y * 0.3,
        range: 1.0,
        color: Vec3::AXES[index % 7 % 3],
        intensity: 2.0,
        ..Light::default()
    };
    studio.renderer.set_lights(&Vec::from_iter((0..225).map(light)))?;
    let photo = studio.photo("many-lights", camera(vec3(0.0, 36.0, 16.0), Vec3::ZERO))?;
    for index in 0..225 {
        assert_eq!(photo.hue_at(spot(index)), ["red", "green", "blue"][index % 7 % 3], "light {index}");
    }
    Ok(())
}

#[test]
fn a_spot_keeps_to_its_cone_and_lamps_cast_shadows_every_way() -> Result<()> {
    let studio = Studio::new(&[])?;
    let sides = [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z];
    let posts = sides.map(|side| block(side * 1.5 + Vec3::Y * 0.5, vec3(0.6, 1.0, 0.6), GREY, 2));
    add(studio.renderer, &Geometry::cube(), &[&posts[..], &[floor()]].concat())?;
    studio.renderer.set_environment(Environment { sun_intensity: 0.0, ambient_intensity: 0.02, ..PLAIN_DAY })?;
    let (above, lamp) = (
        camera(Vec3::Y * 12.0, Vec3::ZERO),
        Light { position: Vec3::Y * 1.2, range: 12.0, color: Vec3::X, intensity: 2.0, ..Light::default() },
    );
    for (shadows, behind) in [(0, "red"), (1, "none")] {
        studio.renderer.set_lights(&[Light { shadows, ..lamp }])?;
        let photo = studio.photo("lamp-shadows", above)?;
        assert_eq!(
            (sides.map(|side| photo.hue_at(side * 3.0)), photo.hue_at(vec3(2.0, 0.0, 2.0))),
            ([behind; 4], "red")
        );
    }
    studio.renderer.set_lights(&[Light {
        position: Vec3::Y * 4.0,
        direction: Vec3::NEG_Y,
        cone: 0.7,
        softness: 0.1,
        shadows: 1,
        ..lamp
    }])?;
    let photo = studio.photo("spot", above)?;
    assert_eq!(
        [vec3(1.8, 0.0, 1.8), vec3(2.8, 0.0, 2.8), Vec3::X * 2.25].map(|place| photo.hue_at(place)),
        ["red", "none", "none"]
    );
    Ok(())
}

#[test]
fn fog_fades_far_things_into_the_horizon() -> Result<()> {
    let studio = Studio::new(&[])?;
    let places = [vec3(-2.0, 0.0, -8.0), vec3(0.0, 0.0, -40.0), vec3(20.0, 0.0, -80.0)];
    add(studio.renderer, &Geometry::cube(), &places.map(|place| block(place, Vec3::splat(-place.z / 8.0), RED, 1)))?;
    let fog_color = Color::rgb(0.2, 0.4, 0.8);
    studio.renderer.set_environment(Environment { fog_color, fog_start: 10.0, fog_end: 60.0, ..PLAIN_DAY })?;
    let photo = studio.photo("fog", camera(Vec3::ZERO, Vec3::NEG_Z))?;
    let [near, middle, far] = places.map(|place| photo.color_at(place));
    assert!(near.z < 40 && near.z + 40 < middle.z && middle.z + 40 < far.z, "{near} {middle} {far}");
    for color in [far, photo.color_at(vec3(0.4, 0.0, -1.0))] {
        assert!((color - IVec3::new(51, 102, 204)).abs().max_element() <= 4, "{color}");
    }
    Ok(())
}

#[test]
fn a_texture_is_upright_and_its_mask_cuts_holes() -> Result<()> {
    let studio = Studio::new(&[])?;
    let renderer = studio.renderer;
    renderer.set_environment(Environment { sun_direction: Vec3::Z, ..PLAIN_DAY })?;
    let (_, material) = add(renderer, &square(), &[block(Vec3::ZERO, Vec3::splat(2.0), GREY, 7)])?;
    let pixels: [[u8; 4]; 4] = [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [255, 0, 0, 0]];
    let texture = renderer.create_texture(2, 2, &pixels, false)?;
    renderer.set_material_texture(material, texture)?;
    renderer.set_material_alpha(material, AlphaMode::Mask, 0.5)?;
    let front = camera(Vec3::Z * 3.0, Vec3::ZERO);
    let corners = [vec3(-0.7, 0.7, 0.0), vec3(0.7, 0.7, 0.0), vec3(-0.7, -0.7, 0.0), vec3(0.7, -0.7, 0.0)];
    let photo = studio.photo("texture", front)?;
    assert_eq!(corners.map(|corner| photo.hue_at(corner)), ["red", "green", "blue", "none"]);
    assert_eq!([studio.owner_at(&photo, corners[0])?, studio.owner_at(&photo, corners[3])?], [7, 0]);

    renderer.write_texture(texture, 1, 1, 1, 1, &[0_u8, 255, 0, 255])?;
    assert_eq!(studio.photo("texture-written", front)?.hue_at(corners[3]), "green");

    let behind = camera(Vec3::Z * -3.0, Vec3::ZERO);
    assert_eq!(studio.photo("one-sided", behind)?.hue_at(corners[0]), "none");
    renderer.set_material_two_sided(material, true)?;
    assert_eq!(studio.photo("two-sided", behind)?.hue_at(corners[0]), "red");
    Ok(())
}

#[test]
fn fine_detail_averages_in_linear_light_from_afar() -> Result<()> {
    let studio = Studio::new(&[])?;
    let renderer = studio.renderer;
    renderer.set_environment(Environment { sun_direction: Vec3::Z, ..PLAIN_DAY })?;
    let (_, material) = add(renderer, &square(), &[block(Vec3::NEG_X, Vec3::ONE, GREY, 1)])?;
    let checks: Vec<_> =
        (0..256 * 256).map(|at| if (at + at / 256) % 2 == 0 { [255_u8; 4] } else { [0, 0, 0, 255] }).collect();
    renderer.set_material_texture(material, renderer.create_texture(256, 256, &checks, true)?)?;
    add(renderer, &square(), &[block(Vec3::X, Vec3::ONE, GREY / 2.0, 2)])?;
    let photo = studio.photo("mipmaps", camera(Vec3::Z * 4.0, Vec3::ZERO))?;
    assert!((photo.brightness_at(Vec3::NEG_X) - photo.brightness_at(Vec3::X)).abs() <= 2);
    Ok(())
}

#[test]
fn glass_is_blended_from_back_to_front() -> Result<()> {
    let studio = Studio::new(&[])?;
    studio.renderer.set_environment(Environment { ambient_intensity: 1.0, ..PLAIN_DAY })?;
    let pane = |z: f32, tint: mortise_sdk::glam::Vec4| block(Vec3::Z * z, vec3(2.0, 2.0, 0.1), tint.with_w(0.7), 1);
    let (_, material) = add(studio.renderer, &Geometry::cube(), &[pane(1.0, RED), pane(-1.0, GREEN)])?;
    studio.renderer.set_material_alpha(material, AlphaMode::Blend, 0.0)?;
    let front = studio.photo("glass-front", camera(Vec3::Z * 6.0, Vec3::ZERO))?;
    let back = studio.photo("glass-back", camera(Vec3::Z * -6.0, Vec3::ZERO))?;
    assert_eq!([front.hue_at(Vec3::ZERO), back.hue_at(Vec3::ZERO)], ["red", "green"]);
    let through = front.color_at(Vec3::ZERO);
    assert!(through.y > through.z + 30, "the far pane shows through the near one: {through}");
    Ok(())
}

#[test]
fn a_mirrored_instance_looks_like_its_twin() -> Result<()> {
    let studio = Studio::new(&[])?;
    studio.renderer.set_environment(Environment { sun_direction: vec3(0.0, 1.0, 0.3), ..PLAIN_DAY })?;
    let twins = [block(Vec3::NEG_X, Vec3::ONE, GREY, 1), block(Vec3::X, vec3(1.0, -1.0, 1.0), GREY, 2)];
    add(studio.renderer, &Geometry::cube(), &twins)?;
    let photo = studio.photo("mirrored", camera(vec3(0.0, 3.0, 4.0), Vec3::ZERO))?;
    for face in [vec3(0.0, 0.5, 0.0), vec3(0.0, 0.0, 0.5)] {
        assert!((photo.brightness_at(face - Vec3::X) - photo.brightness_at(face + Vec3::X)).abs() <= 1);
        assert_eq!(studio.owner_at(&photo, face + Vec3::X)?, 2);
    }
    assert!(photo.brightness_at(vec3(1.0, 0.5, 0.0)) > photo.brightness_at(vec3(1.0, 0.0, 0.5)) + 30);
    Ok(())
}

#[test]
fn picking_agrees_with_the_picture_and_an_outline_hugs_its_owner() -> Result<()> {
    let studio = Studio::new(&[])?;
    let (renderer, owner) = (studio.renderer, 0xABCD_0000_0012);
    renderer.set_environment(PLAIN_DAY)?;
    add(
        renderer,
        &Geometry::cube(),
        &[block(Vec3::Z * -5.0, vec3(6.0, 6.0, 1.0), RED, 1), block(Vec3::ZERO, Vec3::ONE, GREEN, owner)],
    )?;
    let front = camera(vec3(0.2, 0.3, 5.0), Vec3::ZERO);
    let plain = studio.photo("plain", front)?;
    let y = SIZE / 2;
    let owners = (0..SIZE).map(|x| renderer.pick(studio.view, x, y)).collect::<Result<Vec<_>>>()?;
    for (x, picked) in (0..).zip(&owners) {
        match plain.pixels[(y * SIZE + x) as usize] {
            [0..20, 60..=255, 0..20, _] => assert_eq!(*picked, owner),
            [60..=255, 0..20, 0..20, _] => assert_eq!(*picked, 1),
            _ => {}
        }
    }
    assert!(owners[0] == 0 && owners[y as usize] == owner && owners.contains(&1));

    renderer.set_outline(studio.view, &[owner])?;
    let outlined = studio.photo("outlined", front)?;
    let edge = owners.iter().position(|picked| *picked == owner).unwrap() + (y * SIZE) as usize;
    assert!(matches!(outlined.pixels[edge - 1], [250..=255, 140..175, 0..50, 255]), "{:?}", outlined.pixels[edge - 1]);
    assert_eq!(
        [outlined.pixels[edge - 5], outlined.pixels[edge + 5]],
        [plain.pixels[edge - 5], plain.pixels[edge + 5]]
    );
    renderer.set_outline(studio.view, &[0_u64; 0])?;
    assert!(studio.photo("plain", front)?.pixels == plain.pixels);
    Ok(())
}
