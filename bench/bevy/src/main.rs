//! `bevy-peer CUBES FRAMES PICTURE [--spin] [--gpu-culling]` draws the scene of `bench/src/render` off screen.
//!
//! It prints each frame's milliseconds until it was submitted and until the GPU was done, and writes the
//! last picture as raw RGBA.

use std::error::Error;
use std::time::Instant;

use bevy::app::SubApps;
use bevy::camera::{RenderTarget, visibility::NoCpuCulling};
use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::light::CascadeShadowConfigBuilder;
use bevy::prelude::*;
use bevy::render::render_resource::{PollType, TextureFormat};
use bevy::render::view::screenshot::{Screenshot, ScreenshotCaptured};
use bevy::render::{RenderPlugin, pipelined_rendering::PipelinedRenderingPlugin, renderer::RenderDevice};
use bevy::window::ExitCondition;

const SPACING: f32 = 2.0;
/// A screenshot arrives this many frames after it was asked for, at most.
const SCREENSHOT_DELAY: usize = 4;

fn main() -> Result<(), Box<dyn Error>> {
    let words: Vec<_> = std::env::args().skip(1).collect();
    let [cubes, frames, picture, flags @ ..] = &words[..] else { return Err("give CUBES FRAMES PICTURE".into()) };
    let has = |flag: &str| flags.iter().any(|given| given == flag);

    // Without pipelining a frame's cost is one sum, as Mortise's is.
    let plugins = DefaultPlugins.build().disable::<PipelinedRenderingPlugin>();
    let no_window = WindowPlugin { primary_window: None, exit_condition: ExitCondition::DontExit, ..default() };
    let mut app = App::new();
    app.add_plugins(plugins.set(no_window).set(RenderPlugin { synchronous_pipeline_compilation: true, ..default() }));
    let is_spinning = has("--spin");
    app.add_systems(Update, turn.run_if(move || is_spinning));
    app.finish();
    app.cleanup();
    let target = populate(app.world_mut(), cubes.parse()?, has("--gpu-culling"));

    let apps = app.sub_apps_mut();
    for _ in 0..frames.parse()? {
        let (submitted, done) = frame(apps)?;
        println!("{submitted} {done}");
    }
    let picture = picture.clone();
    apps.main.world_mut().spawn(Screenshot::image(target)).observe(move |shot: On<ScreenshotCaptured>| {
        std::fs::write(&picture, shot.image.data.as_deref().unwrap_or_default()).expect("the picture is written");
    });
    (0..SCREENSHOT_DELAY).try_for_each(|_| frame(apps).map(drop))
}

fn turn(mut transforms: Query<&mut Transform, With<Mesh3d>>) {
    let step = Quat::from_rotation_y(1.0 / 60.0);
    transforms.par_iter_mut().for_each(|mut transform| transform.rotate(step));
}

fn frame(apps: &mut SubApps) -> Result<(f64, f64), Box<dyn Error>> {
    let began = Instant::now();
    let milliseconds = || 1e3 * began.elapsed().as_secs_f64();
    apps.update();
    let submitted = milliseconds();
    apps.main.world().resource::<RenderDevice>().wgpu_device().poll(PollType::wait_indefinitely())?;
    Ok((submitted, milliseconds()))
}

fn populate(world: &mut World, cubes: u32, gpu_culling: bool) -> Handle<Image> {
    let per_row = f64::from(cubes).sqrt().ceil() as u32;
    let width = SPACING * per_row as f32;
    let look = (
        Mesh3d(world.add_asset(Cuboid::from_length(1.0))),
        MeshMaterial3d::<StandardMaterial>(world.add_asset(Color::srgb(0.8, 0.6, 0.4))),
    );
    let place = |index: u32| {
        let cell = Vec2::new((index % per_row) as f32, (index / per_row) as f32) * SPACING - width / 2.0;
        (look.clone(), Transform::from_xyz(cell.x, 0.0, cell.y))
    };
    if gpu_culling {
        world.spawn_batch((0..cubes).map(|index| (place(index), NoCpuCulling)));
    } else {
        world.spawn_batch((0..cubes).map(place));
    }

    let cascades = CascadeShadowConfigBuilder { maximum_distance: 2.0 * width, ..default() };
    let sun = Transform::from_xyz(0.5, 1.0, 0.3).looking_at(Vec3::ZERO, Vec3::Y);
    world.spawn((
        sun,
        cascades.build(),
        DirectionalLight { illuminance: 4000.0, shadow_maps_enabled: true, ..default() },
    ));

    let target = world.add_asset(Image::new_target_texture(1920, 1080, TextureFormat::Rgba8UnormSrgb, None));
    let eye = Transform::from_xyz(0.0, width, width).looking_at(Vec3::ZERO, Vec3::Y);
    let lens = Projection::from(PerspectiveProjection { far: 4.0 * width, ..default() });
    let mut camera = world.spawn((Camera3d::default(), eye, lens, Tonemapping::None));
    camera.insert(RenderTarget::from(target.clone()));
    if gpu_culling {
        camera.insert(NoCpuCulling);
    }
    target
}
