//! The coordinator of bodies. It turns `body`, `collider` and `joint` records into calls on whichever
//! backend the project uses, and moves poses between that and the world once a tick.
//!
//! It simulates nothing itself. It holds all that a backend was told, so any backend can take over
//! between two ticks, and it makes the events, so they are alike on every backend.

mod api;
mod backend;
mod blocks;
mod checking;
mod copies;
mod events;
mod joints;
mod overlay;
mod queries;
mod reader;
mod records;
mod saving;
mod scene;
mod settings;
mod shapes;
mod solids;
mod surfaces;
mod tick;

use std::rc::Rc;

use mortise_sdk::api::clock::Time;
use mortise_sdk::api::hook;
use mortise_sdk::api::physics::{PhysicsStatistics, Probe};
use mortise_sdk::contributions::Schema;
use mortise_sdk::physics::BatchHit;
use mortise_sdk::physics::backend::{Hit, Motion, Touch};
use mortise_sdk::{Error, Result, log};

use crate::backend::Backend;
use crate::events::Events;
use crate::reader::Reader;
use crate::scene::{Records, Scene};
use crate::settings::Settings;
use crate::shapes::Shape;

mortise_sdk::module!(Physics);

/// The hook that follows the document. The other one steps.
const SYNC_HOOK: &str = "bodies";

struct Physics {
    imports: Imports,
    settings: Settings,
    /// Read when a module first gives an entity records.
    schemas: Vec<Schema>,
    /// The session that all below belongs to.
    session: u32,
    is_playing: bool,
    reader: Reader,
    scene: Scene,
    events: Events,
    /// None before it is first needed, and after it was lost.
    backend: Option<Box<Backend>>,
    /// The `modules.revision()` at which the backend was last seen to be the slot's.
    revision: u32,
    /// Whether anything has needed a backend.
    is_wanted: bool,
    joints_changed: bool,
    shows_contacts: bool,
    /// The shapes of the latest queries.
    probes: Vec<(Probe, Rc<Shape>)>,
    /// The last step's.
    step_seconds: f64,
    motions: Vec<Motion>,
    touches: Vec<Touch>,
    /// The last query's buffers, kept for their capacity.
    hits: Vec<Hit>,
    answers: Vec<BatchHit>,
    /// The world's, for the column of copies.
    copies_cursor: u64,
    blocks: blocks::State,
}

impl Physics {
    fn new(imports: Imports) -> Result<Self> {
        let settings = Settings::read(imports.host)?;
        Ok(Self {
            schemas: Vec::new(),
            session: 0,
            is_playing: false,
            reader: Reader::new(&imports),
            scene: Scene::new(&imports),
            events: Events::new(imports.host.epoch()?, settings.event_limit),
            backend: None,
            revision: 0,
            is_wanted: false,
            joints_changed: false,
            shows_contacts: false,
            probes: Vec::new(),
            step_seconds: 0.0,
            motions: Vec::new(),
            touches: Vec::new(),
            hits: Vec::new(),
            answers: Vec::new(),
            copies_cursor: 0,
            blocks: blocks::State::default(),
            imports,
            settings,
        })
    }

    /// Starts over if Play or Stop has emptied the world. Another module may call before a hook has seen that.
    fn follow_session(&mut self) -> Result<()> {
        let Time { session, playing, .. } = self.imports.clock.now()?;
        self.is_playing = playing;
        if std::mem::replace(&mut self.session, session) == session {
            return Ok(());
        }
        (self.reader, self.scene) = (Reader::new(&self.imports), Scene::new(&self.imports));
        self.events.clear();
        self.blocks = blocks::State::default();
        (self.is_wanted, self.shows_contacts, self.step_seconds, self.motions, self.touches) = Default::default();
        self.backend.take().map_or(Ok(()), |backend| backend.core.end())
    }

    fn require_playing(&mut self) -> Result<()> {
        self.follow_session()?;
        if self.is_playing {
            Ok(())
        } else {
            Err(Error::unavailable("nothing is simulated while editing").with_hint("press Play"))
        }
    }

    fn read_document(&mut self) -> Result<()> {
        self.joints_changed |= self.reader.read(&mut self.scene)?;
        self.scene.mark()
    }

    /// The hooks run only in Play, so the editor's overlays and checks catch up when they are asked for.
    fn follow_while_editing(&mut self) -> Result<()> {
        self.follow_session()?;
        if !self.is_playing {
            self.read_document()?;
            self.scene.follow_world()?;
            self.scene.changes.clear();
            self.scene.faults.clear();
        }
        self.scene.prepare(&self.settings);
        Ok(())
    }

    /// Sets the records that a module gave an entity, or with none goes back to the document's.
    fn give(&mut self, entity: u64, records: Option<Records>) {
        let is_given = records.is_some();
        self.scene.describe(entity, records.unwrap_or_default(), None);
        if let Some(&number) = self.scene.numbers.get(&entity) {
            self.scene.nodes[number as usize].is_given = is_given;
        }
        self.reader.regiven.push(entity);
    }

    /// An entity as a message names it, such as `` `Crate` (a1) ``.
    fn name(&self, entity: u64) -> String {
        let Ok(Some(id)) = self.imports.world.id_of(entity) else {
            return if entity == 0 { "a query".to_owned() } else { format!("the entity {entity:#x}") };
        };
        match self.imports.document.entity(&id) {
            Ok(Some(entity)) => format!("`{}` ({id})", entity.name),
            _ => format!("`{id}`"),
        }
    }

    /// Logs what the backend was newly found to lack.
    fn log_lacks(&self, backend: &mut Backend) {
        for (entity, capability) in std::mem::take(&mut backend.unlogged) {
            log::warn!("{}", backend.provider.lack(capability).within(self.name(entity)));
        }
    }

    fn counts(&self) -> PhysicsStatistics {
        PhysicsStatistics {
            bodies: self.backend.as_ref().map_or(0, |backend| backend.body_count),
            moving: self.motions.len() as u32,
            joints: self.backend.as_ref().map_or(0, |backend| backend.built_joints.len() as u32),
            contacts: self.events.contacts.len() as u32,
            events_dropped: self.events.dropped,
            step_seconds: self.step_seconds,
        }
    }

    fn publish_counts(&self) -> Result<()> {
        let PhysicsStatistics { bodies, moving, joints, contacts, events_dropped, .. } = self.counts();
        let counts = [("bodies", bodies), ("bodies awake", moving), ("joints", joints), ("contacts", contacts)];
        counts.into_iter().try_for_each(|(name, count)| self.imports.host.set_counter(name, count.into()))?;
        self.imports.host.set_counter("events dropped", events_dropped as f64)
    }
}

impl hook::Provider for Physics {
    fn run(&mut self, hook: &str, time: Time) -> Result<()> {
        self.follow_session()?;
        let outcome =
            if hook == SYNC_HOOK { self.read_document() } else { self.tick(time).and_then(|()| self.publish_counts()) };
        for (entity, error) in std::mem::take(&mut self.scene.faults) {
            log::error!("{} is not simulated: {error}", self.name(entity));
        }
        outcome
    }
}
