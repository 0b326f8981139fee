//! The functions of `mortise:renderer`. Each checks its arguments before it changes anything.

use std::cell::RefCell;
use std::rc::Rc;

use mortise_sdk::api::math::{Bounds, Color};
use mortise_sdk::api::renderer::{
    AlphaMode, Camera, Environment, MapKind, MaterialLayer, OverlayDraw, Provider, Sky, SurfaceHit, ToneCurve, Wrap,
};
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::{Vec2, Vec3, Vec4};
use mortise_sdk::render::Light;
use mortise_sdk::{Error, Result, Sink, items};

use crate::camera::Eye;
use crate::draw::{lamps, uniform};
use crate::layouts::Sampling;
use crate::store::Resource;
use crate::store::batch::Batch;
use crate::store::material::{COLOR, LAYERS, Material, PARAMETERS, Values, WEIGHTS, place_of};
use crate::store::mesh::Mesh;
use crate::store::texture::Texture;
use crate::{Renderer, check};

impl Provider for Renderer {
    fn epoch(&mut self) -> Result<u32> {
        self.state()?;
        Ok(self.epoch)
    }

    fn lose_device(&mut self) -> Result<()> {
        self.state()?.gpu.lose();
        Ok(())
    }

    fn create_mesh(&mut self, vertices: &[u8], indices: &[u8]) -> Result<u64> {
        let state = self.state()?;
        let mesh = Mesh::new(&state.gpu, items(vertices)?, items(indices)?)?;
        state.insert(Resource::Mesh(Rc::new(mesh)))
    }

    fn add_mesh_level(&mut self, mesh: u64, indices: &[u8], distance: f32) -> Result<()> {
        let state = self.state()?;
        state.scene.reshape();
        state.scene.mesh(mesh)?.add_level(items(indices)?, distance)
    }

    fn set_mesh_owners(&mut self, mesh: u64, owners: &[u8]) -> Result<()> {
        self.state()?.scene.mesh(mesh)?.shape.set_owners(items(owners)?)
    }

    fn set_mesh_rig(&mut self, mesh: u64, influences: &[u8], targets: &[u8]) -> Result<()> {
        let state = self.state()?;
        state.scene.mesh(mesh)?.set_rig(&state.gpu, items(influences)?, items(targets)?)
    }

    fn create_pose(&mut self, mesh: u64) -> Result<u64> {
        let state = self.state()?;
        let pose = state.scene.mesh(mesh)?.posable(&state.gpu)?;
        state.insert(Resource::Mesh(Rc::new(pose)))
    }

    fn set_pose(&mut self, pose: u64, joints: &[u8], weights: &[u8]) -> Result<()> {
        let scene = &mut self.state()?.scene;
        scene.mesh(pose)?.set_pose(items(joints)?, items(weights)?).map(|()| scene.reshape())
    }

    fn create_texture(&mut self, width: u32, height: u32, pixels: &[u8], mipmaps: bool) -> Result<u64> {
        let state = self.state()?;
        let texture = Texture::colors(&state.gpu, &state.painter.pipelines.layouts, (width, height), pixels, mipmaps)?;
        state.insert(Resource::Texture(Rc::new(texture)))
    }

    fn create_data_texture(&mut self, width: u32, height: u32, pixels: &[u8]) -> Result<u64> {
        let state = self.state()?;
        let texture = Texture::data(&state.gpu, &state.painter.pipelines.layouts, (width, height), pixels)?;
        state.insert(Resource::Texture(Rc::new(texture)))
    }

    fn create_light_texture(&mut self, width: u32, height: u32, pixels: &[u8]) -> Result<u64> {
        let state = self.state()?;
        let texture = Texture::light(&state.gpu, &state.painter.pipelines.layouts, (width, height), items(pixels)?)?;
        state.insert(Resource::Texture(Rc::new(texture)))
    }

    fn write_texture(&mut self, texture: u64, x: u32, y: u32, width: u32, height: u32, pixels: &[u8]) -> Result<()> {
        let state = self.state()?;
        let texture = state.scene.texture(texture)?;
        texture.write(&state.gpu, [x, y, width, height], pixels)?;
        // New glyphs in the interface's font are no reason to draw the scene again.
        // Its handle and this call hold it, so a third holder is a material or an effect.
        if Rc::strong_count(&texture) > 2 {
            state.scene.reshape();
        }
        Ok(())
    }

    fn create_material(&mut self, color: Color, roughness: f32, metallic: f32) -> Result<u64> {
        check::color("the material's colour", color)?;
        check::finite("the material", &[roughness, metallic])?;
        let (roughness, metallic) = (roughness.clamp(0.0, 1.0), metallic.clamp(0.0, 1.0));
        let material = Material::new(Values { color: color.to_linear(), roughness, metallic, ..Values::default() });
        self.state()?.insert(Resource::Material(Rc::new(RefCell::new(material))))
    }

    fn set_material_texture(&mut self, material: u64, texture: u64) -> Result<()> {
        let scene = &mut self.state()?.scene;
        let texture = scene.texture(texture)?;
        scene.change_material(material, |material| material.textures[COLOR] = Some(texture))
    }

    fn set_material_map(&mut self, material: u64, kind: MapKind, texture: u64, strength: f32) -> Result<()> {
        check::finite("the map's strength", &[strength])?;
        let scene = &mut self.state()?.scene;
        let texture = scene.texture(texture)?;
        scene.change_material(material, |material| {
            material.textures[place_of(kind)] = Some(texture);
            match kind {
                MapKind::Normal => material.values.normal_strength = strength,
                MapKind::Occlusion => material.values.occlusion_strength = strength.clamp(0.0, 1.0),
                MapKind::MetallicRoughness | MapKind::Emission => {}
            }
        })
    }

    fn set_material_sampling(&mut self, material: u64, across: Wrap, down: Wrap, pixelated: bool) -> Result<()> {
        self.state()?
            .scene
            .change_material(material, |material| material.sampling = Some(Sampling::new(across, down, pixelated)))
    }

    fn set_material_sheet(&mut self, material: u64, columns: u32, rows: u32) -> Result<()> {
        if columns == 0 || rows == 0 {
            return Err(Error::invalid(format!("a sheet cannot have {columns} x {rows} cells"))
                .with_hint("give at least 1 x 1"));
        }
        self.state()?.scene.change_material(material, |material| material.values.sheet = [columns, rows])
    }

    fn set_material_unlit(&mut self, material: u64, unlit: bool) -> Result<()> {
        self.state()?.scene.change_material(material, |material| material.unlit = unlit)
    }

    fn set_material_alpha(&mut self, material: u64, mode: AlphaMode, cutoff: f32) -> Result<()> {
        check::finite("the alpha cutoff", &[cutoff])?;
        self.state()?
            .scene
            .change_material(material, |material| (material.alpha, material.values.cutoff) = (mode, cutoff))
    }

    fn set_material_emission(&mut self, material: u64, color: Color, intensity: f32) -> Result<()> {
        let emission = color.to_linear().truncate() * intensity;
        check::finite("the material's emission", &emission.to_array())?;
        self.state()?.scene.change_material(material, |material| material.values.emission = emission.max(Vec3::ZERO))
    }

    fn set_material_two_sided(&mut self, material: u64, two_sided: bool) -> Result<()> {
        self.state()?.scene.change_material(material, |material| material.two_sided = two_sided)
    }

    fn set_material_tiling(&mut self, material: u64, size: f32) -> Result<()> {
        if size != 0.0 && !(size > 0.0 && size.is_normal()) {
            return Err(Error::invalid(format!("a texture cannot repeat every {size} metres"))
                .with_hint("give a length, or 0 for the mesh's texture coordinates"));
        }
        let repeats = if size == 0.0 { 0.0 } else { 1.0 / size };
        self.state()?.scene.change_material(material, |material| material.values.repeats = repeats)
    }

    fn set_material_layers(&mut self, material: u64, weights: u64, layers: Vec<MaterialLayer>) -> Result<()> {
        if layers.len() > LAYERS || layers.iter().any(|layer| !(layer.size > 0.0 && layer.size.is_normal())) {
            return Err(Error::invalid(format!("a material takes up to {LAYERS} layers, each with a size above 0")));
        }
        let scene = &mut self.state()?.scene;
        let (mut values, mut textures) = ([Vec4::ZERO; LAYERS], [const { None }; LAYERS]);
        for (index, MaterialLayer { texture, color, size }) in layers.into_iter().enumerate() {
            check::color("a layer's colour", color)?;
            values[index] = color.to_linear().with_w(1.0 / size);
            textures[index] = (texture != 0).then(|| scene.texture(texture)).transpose()?;
        }
        let weights = scene.texture(weights)?;
        scene.change_material(material, |material| {
            (material.textures[WEIGHTS], material.values.layers) = (Some(weights), values);
            material.textures[WEIGHTS + 1..].swap_with_slice(&mut textures);
        })
    }

    fn create_surface(&mut self, file: &str, text: &str) -> Result<u64> {
        let state = self.state()?;
        let surface = state.painter.pipelines.surface(&state.gpu, file, text)?;
        state.insert(Resource::Surface(Rc::new(surface)))
    }

    fn set_material_surface(&mut self, material: u64, surface: u64, parameters: &[u8]) -> Result<()> {
        let (given, scene) = (items::<f32>(parameters)?, &mut self.state()?.scene);
        if given.len() > PARAMETERS {
            return Err(Error::limit(format!("a surface takes {PARAMETERS} parameters, not {}", given.len())));
        }
        check::finite("a parameter", given)?;
        let (surface, parameters) =
            (scene.surface(surface)?, std::array::from_fn(|index| given.get(index).copied().unwrap_or(0.0)));
        scene.change_material(material, |material| {
            (material.surface, material.values.parameters) = (Some(surface), parameters)
        })
    }

    fn create_batch(&mut self, mesh: u64, material: u64) -> Result<u64> {
        let state = self.state()?;
        state.insert(Resource::Batch(Batch::new(state.scene.mesh(mesh)?, state.scene.material(material)?).into()))
    }

    fn write_instances(&mut self, batch: u64, first: u32, instances: &[u8]) -> Result<()> {
        let state = self.state()?;
        state.scene.write_instances(&state.gpu, batch, first as usize, items(instances)?)
    }

    fn truncate_batch(&mut self, batch: u64, count: u32) -> Result<()> {
        self.state()?.scene.truncate_batch(batch, count as usize)
    }

    fn place_owners(&mut self, owners: &[u8], transforms: &[u8]) -> Result<()> {
        let (owners, transforms, state) = (items::<u64>(owners)?, items::<Transform>(transforms)?, self.state()?);
        if owners.len() != transforms.len() {
            return Err(Error::invalid(format!(
                "{} transforms were given for {} owners",
                transforms.len(),
                owners.len()
            )));
        }
        state.scene.place(&state.gpu, owners, transforms)
    }

    fn hide_owners(&mut self, owners: &[u8], hidden: bool) -> Result<()> {
        let (owners, state) = (items::<u64>(owners)?, self.state()?);
        state.scene.places.check_room(&state.gpu, owners.iter().copied())?;
        state.scene.places.hide(owners, hidden);
        state.scene.reshape();
        Ok(())
    }

    fn remove_owners(&mut self, owners: &[u8]) -> Result<()> {
        let scene = &mut self.state()?.scene;
        scene.places.remove(items(owners)?);
        scene.reshape();
        Ok(())
    }

    fn clear_owners(&mut self) -> Result<()> {
        let scene = &mut self.state()?.scene;
        scene.places.clear();
        scene.reshape();
        Ok(())
    }

    fn destroy(&mut self, handle: u64) -> Result<()> {
        // Callers tidy up after a restart and as the program ends, which is no reason to open a device.
        match &mut self.state {
            Some(Ok(state)) => state.scene.destroy(handle),
            _ => Err(Error::not_found(format!("{handle:#x} is not a live resource of the renderer"))),
        }
    }

    fn set_environment(&mut self, environment: Environment) -> Result<()> {
        uniform::check_environment(&environment)?;
        self.state().map(|state| state.scene.change_look(|look| look.environment = environment))
    }

    fn set_sky(&mut self, sky: Sky) -> Result<()> {
        let scene = &mut self.state()?.scene;
        let sky = match sky {
            Sky::Gradient => uniform::Sky::Gradient,
            Sky::Plain => uniform::Sky::Plain,
            Sky::Map(map) => {
                check::finite("the sky", &[map.intensity, map.turn])?;
                let texture = scene.texture(map.texture)?;
                uniform::Sky::Map(uniform::SkyMap {
                    texture,
                    intensity: map.intensity,
                    turn: map.turn,
                    with_sun: map.with_sun,
                })
            }
        };
        scene.change_look(|look| look.sky = sky);
        Ok(())
    }

    fn set_height_fog(&mut self, density: f32, height: f32, falloff: f32) -> Result<()> {
        check::finite("the fog", &[density, height, falloff])?;
        let fog = [density.max(0.0), height, falloff.max(1e-3)];
        self.state().map(|state| state.scene.change_look(|look| look.height_fog = fog))
    }

    fn set_exposure(&mut self, stops: f32, curve: ToneCurve) -> Result<()> {
        check::finite("the exposure", &[stops])?;
        self.state().map(|state| state.scene.change_look(|look| look.exposure = (stops.clamp(-32.0, 32.0), curve)))
    }

    fn set_bloom(&mut self, strength: f32) -> Result<()> {
        check::finite("the bloom", &[strength])?;
        self.state().map(|state| state.scene.change_look(|look| look.bloom = strength.max(0.0)))
    }

    fn set_ambient_occlusion(&mut self, strength: f32, radius: f32) -> Result<()> {
        check::finite("the ambient occlusion", &[strength, radius])?;
        let occlusion = [strength.clamp(0.0, 1.0), radius.max(1e-3)];
        self.state().map(|state| state.scene.change_look(|look| look.occlusion = occlusion))
    }

    fn set_lights(&mut self, lights: &[u8]) -> Result<()> {
        let lights = items::<Light>(lights)?;
        lamps::check_lights(lights)?;
        let scene = &mut self.state()?.scene;
        scene.revision += u64::from(scene.lights != lights);
        lights.clone_into(&mut scene.lights);
        Ok(())
    }

    fn bounds_of(&mut self, owners: &[u8]) -> Result<Option<Bounds>> {
        Ok(self.state()?.scene.bounds(items(owners)?))
    }

    fn cast_ray(&mut self, origin: Vec3, direction: Vec3, ignored: &[u8]) -> Result<Option<SurfaceHit>> {
        check::finite("the ray", [origin, direction].map(<[f32; 3]>::from).as_flattened())?;
        Ok(self.state()?.scene.cast_ray(origin, direction, items(ignored)?))
    }

    fn owners_within(&mut self, view: u64, rectangle: (u32, u32, u32, u32), owners: &mut Sink<'_>) -> Result<()> {
        let scene = &self.state()?.scene;
        let (eye, (left, top, right, bottom)) = (scene.view(view)?.borrow().eye()?, rectangle);
        let (min, max) = (Vec2::new(left as f32, top as f32), Vec2::new(right as f32, bottom as f32));
        let (matrix, mut found) = (eye.clip_from_world(), Vec::new());
        for (_, batch) in scene.batches() {
            let is_inside = |(_, bounds): &(u64, Bounds)| {
                let pixel = eye.pixel(matrix * bounds.center().extend(1.0));
                pixel.is_some_and(|pixel| pixel.cmpge(min).all() && pixel.cmple(max).all())
            };
            found.extend(batch.owned(&scene.places, |owner| owner != 0).filter(is_inside).map(|(owner, _)| owner));
        }
        found.sort_unstable();
        found.dedup();
        owners.extend(&found)
    }

    fn create_view(&mut self) -> Result<u64> {
        self.state()?.insert(Resource::View(Rc::default()))
    }

    fn keep_apart(&mut self, batch: u64, view: u64) -> Result<()> {
        self.state()?.scene.keep_apart(batch, view)
    }

    fn draw_view(&mut self, view: u64, camera: Camera, width: u32, height: u32) -> Result<()> {
        let state = self.state()?;
        state.gpu.check_size("view", width, height)?;
        state.scene.view(view)?.borrow_mut().request(Eye::new(camera, width, height)?);
        Ok(())
    }

    fn set_outline(&mut self, view: u64, owners: &[u8]) -> Result<()> {
        self.state()?.scene.view(view)?.borrow_mut().set_outline(items(owners)?);
        Ok(())
    }

    fn pick(&mut self, view: u64, x: u32, y: u32) -> Result<u64> {
        let state = self.state()?;
        let eye = state.scene.view(view)?.borrow().eye()?;
        state.painter.pick(&state.gpu, &mut state.scene, &eye, x, y)
    }

    fn read_view(&mut self, view: u64, pixels: &mut Sink<'_>) -> Result<()> {
        let state = self.state()?;
        let view = state.scene.view(view)?;
        state.draw(&view)?;
        state.gpu.read(view.borrow().drawn()?.picture.texture(), |row| pixels.extend(row))
    }

    fn show_view(&mut self, view: u64) -> Result<()> {
        let state = self.state()?;
        state.require_window()?;
        state.overlay.show(state.scene.view(view)?);
        Ok(())
    }

    fn draw_overlay(
        &mut self,
        vertices: &[u8],
        indices: &[u8],
        draws: Vec<OverlayDraw>,
        pixels_per_point: f32,
    ) -> Result<()> {
        let state = self.state()?;
        state.require_window()?;
        state.overlay.add(&state.scene, items(vertices)?, items(indices)?, &draws, pixels_per_point)
    }

    fn finish(&mut self) -> Result<()> {
        self.state()?.gpu.wait()
    }

    fn statistics(&mut self) -> Result<String> {
        Ok(self.state()?.statistics().to_string())
    }
}
