//! The functions of `mortise:renderer`. Each checks its arguments before it changes anything.

use std::cell::RefCell;
use std::rc::Rc;

use mortise_sdk::api::math::{Bounds, Color};
use mortise_sdk::api::renderer::{AlphaMode, Camera, Environment, MaterialLayer, OverlayDraw, Provider, SurfaceHit};
use mortise_sdk::glam::{Vec2, Vec3, Vec4};
use mortise_sdk::render::PointLight;
use mortise_sdk::{Error, Result, Sink, items};

use crate::batch::Batch;
use crate::camera::Eye;
use crate::material::{LAYERS, Material, Values};
use crate::mesh::Mesh;
use crate::scene::Resource;
use crate::texture::Texture;
use crate::{Renderer, check, lighting};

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
        state.scene.revision += 1;
        state.scene.mesh(mesh)?.add_level(&state.gpu, items(indices)?, distance)
    }

    fn create_texture(&mut self, width: u32, height: u32, pixels: &[u8], mipmaps: bool) -> Result<u64> {
        let state = self.state()?;
        let texture = Texture::new(&state.gpu, &state.painter.pipelines.layouts, width, height, pixels, mipmaps)?;
        state.insert(Resource::Texture(Rc::new(texture)))
    }

    fn write_texture(&mut self, texture: u64, x: u32, y: u32, width: u32, height: u32, pixels: &[u8]) -> Result<()> {
        let state = self.state()?;
        let texture = state.scene.texture(texture)?;
        texture.write(&state.gpu, [x, y, width, height], pixels)?;
        // New glyphs in the interface's font are no reason to draw the scene again.
        let uses = |batch: &Batch| batch.material.borrow().textures().any(|used| Rc::ptr_eq(used, &texture));
        if state.scene.batches().any(|(_, batch)| uses(batch)) {
            state.scene.revision += 1;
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
        scene.change_material(material, |material| material.texture = Some(texture))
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

    fn set_material_ripples(&mut self, material: u64, height: f32, speed: f32) -> Result<()> {
        check::finite("the material's ripples", &[height, speed])?;
        self.state()?.scene.change_material(material, |material| {
            (material.rippled, material.values.ripple_height, material.values.ripple_speed) =
                (true, height.abs(), speed);
        })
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
        let layers = Some((scene.texture(weights)?, textures));
        scene.change_material(material, |material| (material.layers, material.values.layers) = (layers, values))
    }

    fn create_batch(&mut self, mesh: u64, material: u64) -> Result<u64> {
        let state = self.state()?;
        state.insert(Resource::Batch(Batch::new(state.scene.mesh(mesh)?, state.scene.material(material)?).into()))
    }

    fn write_instances(&mut self, batch: u64, first: u32, instances: &[u8]) -> Result<()> {
        let state = self.state()?;
        let owners_changed = state.scene.batch_mut(batch)?.write(&state.gpu, first as usize, items(instances)?)?;
        state.scene.owners_revision += u64::from(owners_changed);
        Ok(())
    }

    fn truncate_batch(&mut self, batch: u64, count: u32) -> Result<()> {
        let scene = &mut self.state()?.scene;
        scene.batch_mut(batch)?.truncate(count as usize);
        scene.owners_revision += 1;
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
        lighting::check_environment(&environment)?;
        let scene = &mut self.state()?.scene;
        scene.revision += u64::from(scene.environment != environment);
        scene.environment = environment;
        Ok(())
    }

    fn set_point_lights(&mut self, lights: &[u8]) -> Result<()> {
        let lights = items::<PointLight>(lights)?;
        lighting::check_lights(lights)?;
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
        let (ignored, mut nearest) = (items(ignored)?, None);
        for batch in self.state()?.scene.batches_mut() {
            nearest = batch.cast(origin, direction, nearest.map_or(f32::MAX, |(reach, _)| reach), ignored).or(nearest);
        }
        Ok(nearest.map(|(_, hit)| hit))
    }

    fn owners_within(&mut self, view: u64, rectangle: (u32, u32, u32, u32), owners: &mut Sink<'_>) -> Result<()> {
        let scene = &self.state()?.scene;
        let (eye, (left, top, right, bottom)) = (scene.view(view)?.borrow().eye()?, rectangle);
        let (min, max) = (Vec2::new(left as f32, top as f32), Vec2::new(right as f32, bottom as f32));
        let (matrix, mut found) = (eye.clip_from_world(), Vec::new());
        for (_, batch) in scene.batches() {
            let is_inside = |instance: &&_| {
                let pixel =
                    batch.bounds_of(instance).and_then(|bounds| eye.pixel(matrix * bounds.center().extend(1.0)));
                pixel.is_some_and(|pixel| pixel.cmpge(min).all() && pixel.cmple(max).all())
            };
            found.extend(
                batch.instances().iter().filter(is_inside).map(|instance| instance.owner).filter(|owner| *owner != 0),
            );
        }
        found.sort_unstable();
        found.dedup();
        owners.extend(&found)
    }

    fn create_view(&mut self) -> Result<u64> {
        self.state()?.insert(Resource::View(Rc::default()))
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
        state.gpu.read(&view.borrow().picture()?.texture, |row| pixels.extend(row))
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

    fn statistics(&mut self) -> Result<String> {
        Ok(self.state()?.statistics().to_string())
    }
}
