//! The coordinator of bodies. It turns `body` and `collider` records into calls on whichever backend
//! the project uses, and moves poses between that and the world once a tick.
//!
//! It simulates nothing itself. Everything is checked here, so a backend never sees a bad number.

mod bodies;
mod body;
mod motion;
mod records;
mod shapes;

use mortise_sdk::api::clock::Time;
use mortise_sdk::api::physics::{self, PhysicsStatistics};
use mortise_sdk::api::{hook, reload};
use mortise_sdk::glam::{DVec3, Vec3};
use mortise_sdk::{Error, Follower, Result, Sink, items, log};
use serde::Deserialize;

use crate::bodies::Bodies;
use crate::records::{COMPONENTS, Description, LARGEST};
use crate::shapes::Heightfield;

mortise_sdk::module!(Physics);

/// The hook that follows the document. The other one steps.
const SYNC_HOOK: &str = "bodies";

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    /// Metres a second squared.
    gravity: DVec3,
}

impl Default for Settings {
    fn default() -> Self {
        Self { gravity: DVec3::new(0.0, -9.81, 0.0) }
    }
}

struct Physics {
    imports: Imports,
    gravity: Vec3,
    bodies: Bodies,
    /// The session that `bodies` belongs to.
    session: u32,
    follower: Follower,
    /// The `modules.revision()` at the last tick, and the backend's id then.
    modules_seen: Option<(u32, Option<u32>)>,
}

impl Physics {
    fn new(imports: Imports) -> Result<Self> {
        let Settings { gravity } = mortise_sdk::settings(imports.host)?;
        let gravity = gravity.as_vec3();
        if !gravity.abs().cmple(Vec3::splat(LARGEST)).all() {
            return Err(Error::invalid(format!("its setting `gravity` is {gravity}"))
                .with_hint("give three ordinary numbers under `[settings.\"mortise/physics\"]` in mortise.toml"));
        }
        Ok(Self {
            bodies: Bodies::new(&imports, gravity),
            imports,
            gravity,
            session: 0,
            follower: Follower::default(),
            modules_seen: None,
        })
    }

    /// The bodies of the present session. Another module may call before this one's hook has seen it begin.
    fn bodies(&mut self) -> Result<&mut Bodies> {
        let session = self.imports.clock.now()?.session;
        if std::mem::replace(&mut self.session, session) != session {
            std::mem::replace(&mut self.bodies, Bodies::new(&self.imports, self.gravity)).end()?;
        }
        Ok(&mut self.bodies)
    }

    /// Starts the simulation again from where it stood, if the backend was reloaded or swapped.
    fn follow_backend(&mut self) -> Result<()> {
        let revision = self.imports.modules.revision()?;
        if self.modules_seen.is_some_and(|(seen, _)| seen == revision) {
            return Ok(());
        }
        let backend = self.imports.modules.providers("mortise:physics-backend")?.first().map(|provider| provider.id);
        if let Some((_, before)) = self.modules_seen.replace((revision, backend))
            && (before != backend || !self.bodies.is_simulated())
        {
            self.bodies.lose_simulation();
        }
        Ok(())
    }

    fn sync(&mut self, time: Time) -> Result<()> {
        let Imports { document, world, .. } = self.imports;
        self.bodies()?;
        if !time.playing {
            return Ok(());
        }
        let mut dirty = self.follower.poll(document, &time, &COMPONENTS)?;
        if dirty.reset {
            self.bodies.forget_descriptions();
            dirty.ids.extend(records::broken(document, &dirty.ids)?);
        }
        let mut entities = Vec::<u64>::new();
        if !dirty.ids.is_empty() {
            world.find(&dirty.ids, &mut entities)?;
        }
        for (id, entity) in dirty.ids.iter().zip(entities).filter(|(_, entity)| *entity != 0) {
            let description = Description::read(document, id).unwrap_or_else(|error| {
                report(&self.imports, entity, &error);
                None
            });
            self.bodies.describe(entity, description);
        }
        self.bodies.mark()
    }
}

fn report(imports: &Imports, entity: u64, error: &Error) {
    log::error!("{} is not simulated: {error}", name(imports, entity));
}

/// An entity as a message names it, such as `` `Crate` (a1) ``.
fn name(imports: &Imports, entity: u64) -> String {
    let Ok(Some(id)) = imports.world.id_of(entity) else { return format!("the entity {entity:#x}") };
    match imports.document.entity(&id) {
        Ok(Some(entity)) => format!("`{}` ({id})", entity.name),
        _ => format!("`{id}`"),
    }
}

impl hook::Provider for Physics {
    fn run(&mut self, hook: &str, time: Time) -> Result<()> {
        if hook == SYNC_HOOK {
            return self.sync(time);
        }
        self.follow_backend()?;
        let stepped = self.bodies()?.step(time.delta);
        for (entity, error) in self.bodies.take_faults() {
            report(&self.imports, entity, &error);
        }
        self.imports.host.set_counter("bodies awake", self.bodies.awake() as f64)?;
        stepped
    }
}

impl physics::Provider for Physics {
    fn set_heightfield(&mut self, entity: u64, columns: u32, rows: u32, cell_size: f32, heights: &[u8]) -> Result<()> {
        items(heights)
            .and_then(|heights| Heightfield::new(columns, rows, cell_size, heights))
            .and_then(|ground| self.bodies()?.set_ground(entity, ground))
            .map_err(|error| error.within(format_args!("the heightfield of {}", name(&self.imports, entity))))
    }

    fn remove_heightfield(&mut self, entity: u64) -> Result<()> {
        self.bodies()?.remove_ground(entity);
        Ok(())
    }

    fn statistics(&mut self) -> Result<PhysicsStatistics> {
        Ok(self.bodies()?.statistics())
    }
}

impl reload::Provider for Physics {
    fn save(&mut self, state: &mut Sink<'_>) -> Result<()> {
        state.extend(&postcard::to_allocvec(&(self.session, self.bodies.save()?)).map_err(Error::failed)?)
    }

    fn restore(&mut self, state: &[u8]) -> Result<()> {
        let bodies;
        (self.session, bodies) = postcard::from_bytes(state).map_err(Error::invalid)?;
        self.bodies.restore(bodies);
        Ok(())
    }
}
