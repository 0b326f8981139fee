//! The module that fills the backend's slot, and keeping what it holds the same as the scene.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use mortise_sdk::api::physics_backend::{PhysicsBackend, Refusal};
use mortise_sdk::api::physics_backend_contacts::PhysicsBackendContacts;
use mortise_sdk::api::physics_backend_joints::{JointEnds, PhysicsBackendJoints};
use mortise_sdk::api::physics_backend_queries::PhysicsBackendQueries;
use mortise_sdk::contributions;
use mortise_sdk::physics::backend::{Body, Capability, Declaration, Part, SLOT};
use mortise_sdk::{Error, ErrorKind, Result};

use crate::Imports;
use crate::records::{require_speed, require_usable};
use crate::scene::Scene;
use crate::settings::Settings;
use crate::shapes::Shape;
use crate::solids::Needs;

/// How many bodies go to the backend in one call, so that their rows stay in the cache.
const BATCH: usize = 512;

/// Which module fills the slot, and what it says that it can do. Reading this loads no code.
#[derive(Clone, PartialEq)]
pub struct Provider {
    pub module: String,
    pub capabilities: Needs,
}

impl Provider {
    pub fn find(imports: &Imports) -> Result<Self> {
        let module = imports.modules.providers(SLOT)?.pop().map(|provider| provider.module).ok_or_else(|| {
            Error::unavailable("the scene has bodies to simulate, but the project has no physics backend")
                .with_hint("add `mortise/physics-rapier` to `[modules]` in mortise.toml")
        })?;
        let declared = contributions::read::<Declaration>(imports.modules)?.into_iter().find(|it| it.module == module);
        let declared = declared.map(|it| it.value).unwrap_or_default();
        Ok(Self { capabilities: Capability::ALL.iter().copied().filter(|it| declared.has(*it)).collect(), module })
    }

    /// Why something that needs `capability` does nothing.
    pub fn lack(&self, capability: Capability) -> Error {
        Error::unsupported(format!("it needs `{}`, which `{}` lacks", capability.name(), self.module))
            .with_hint("choose another physics backend, or do without")
    }
}

/// A simulation that has begun.
pub struct Backend {
    pub provider: Provider,
    pub core: PhysicsBackend,
    pub contacts: Option<PhysicsBackendContacts>,
    pub joints: Option<PhysicsBackendJoints>,
    pub queries: Option<PhysicsBackendQueries>,
    /// By number: whether it has that body.
    built: Vec<bool>,
    pub body_count: u32,
    /// The bodies that were awake after the last step, or were added awake since. One may be listed twice.
    pub awake: Vec<u32>,
    pub built_joints: BTreeMap<u32, JointEnds>,
    /// Every body reports its contacts, for the overlay.
    pub reports_all: bool,
    /// Whether any body has been sent that reports them.
    pub has_reporters: bool,
    /// Shapes whose handles last beyond one batch of bodies, for queries.
    lent: Vec<Rc<Shape>>,
    /// The capabilities whose absence has been noted.
    missed: Needs,
    /// Each of those that has yet to be logged, with the entity that needed it.
    pub unlogged: Vec<(u64, Capability)>,
    /// The whole scene has yet to be sent.
    is_new: bool,
}

impl Backend {
    pub fn begin(imports: &Imports, settings: &Settings, reports_all: bool) -> Result<Self> {
        let (provider, core) = (Provider::find(imports)?, *imports.physics_backend);
        let (module, has) = (&provider.module, |capability| provider.capabilities.has(capability));
        let contacts = has(Capability::Contacts).then(|| imports.physics_backend_contacts.of(module)).transpose()?;
        let joints = has(Capability::Joints).then(|| imports.physics_backend_joints.of(module)).transpose()?;
        let queries = has(Capability::Queries).then(|| imports.physics_backend_queries.of(module)).transpose()?;
        core.begin(settings.gravity, &if has(Capability::Layers) { settings.matrix } else { [u32::MAX; 32] })?;
        Ok(Self {
            provider,
            core,
            contacts,
            joints,
            queries,
            built: Vec::new(),
            body_count: 0,
            awake: Vec::new(),
            built_joints: BTreeMap::new(),
            reports_all,
            has_reporters: false,
            lent: Vec::new(),
            missed: Needs::default(),
            unlogged: Vec::new(),
            is_new: true,
        })
    }

    /// False if another module fills the slot now, or this one has restarted.
    pub fn is_current(&self, imports: &Imports) -> bool {
        Provider::find(imports).is_ok_and(|provider| provider == self.provider)
            && self.core.add_bodies(&[] as &[Body], &[] as &[Part]).is_ok()
    }

    pub fn has(&self, number: u32) -> bool {
        self.built.get(number as usize) == Some(&true)
    }

    /// Whether it has a capability. The first entity to need one that it lacks is noted.
    pub fn can(&mut self, capability: Capability, entity: u64) -> bool {
        self.note_lack(Needs::from_iter([capability]), entity);
        self.provider.capabilities.has(capability)
    }

    fn note_lack(&mut self, needs: Needs, entity: u64) {
        let new = needs.without(self.provider.capabilities).without(self.missed);
        if new != Needs::default() {
            self.missed = self.missed.with(new);
            self.unlogged.extend(new.iter().map(|capability| (entity, capability)));
        }
    }

    /// The handle of a shape for a query. It is freed some time after nothing else holds the shape.
    pub fn lend(&mut self, shape: &Rc<Shape>) -> Result<u64> {
        if shape.handle.get() == 0 {
            if self.lent.len() == self.lent.capacity() {
                let unused = self.lent.extract_if(.., |shape| Rc::strong_count(shape) == 1);
                unused.into_iter().try_for_each(|shape| self.core.destroy_shape(shape.handle.take()))?;
            }
            shape.handle.set(shape.geometry.create(self.core)?);
            self.lent.push(Rc::clone(shape));
        }
        Ok(shape.handle.get())
    }

    /// Sends all that it has wrong. With `joints_changed` or not, joints follow their bodies.
    pub fn catch_up(&mut self, scene: &mut Scene, joints_changed: bool) -> Result<()> {
        let (unsent, is_new) = (std::mem::take(&mut scene.unsent), std::mem::take(&mut self.is_new));
        if unsent.is_empty() && !is_new && !joints_changed {
            return Ok(());
        }
        self.built.resize(scene.nodes.len(), false);
        self.remove(scene, &unsent)?;
        let numbers: Vec<_> = if is_new { (0..scene.nodes.len() as u32).collect() } else { Vec::from_iter(unsent) };
        let mut made = Vec::new();
        let added = numbers.chunks(BATCH).try_for_each(|numbers| self.add(scene, numbers, &mut made));
        let handles: Vec<_> = made.iter().map(|shape| shape.handle.take()).collect();
        added?;
        handles.into_iter().try_for_each(|handle| self.core.destroy_shape(handle))?;
        self.add_joints(scene)
    }

    fn remove(&mut self, scene: &mut Scene, bodies: &BTreeSet<u32>) -> Result<()> {
        let is_outdated = |number: &u32, ends: &mut JointEnds| {
            ends.first.into_iter().chain([ends.second]).any(|body| bodies.contains(&body))
                || scene.joints.get(number).is_none_or(|joint| !joint.is_sent || joint.is_broken)
                || scene.body_of(*number) != ends.second
        };
        if let Some(joints) = self.joints {
            self.built_joints.extract_if(.., is_outdated).try_for_each(|(number, _)| joints.remove_joint(number))?;
        }
        for &number in bodies {
            if std::mem::take(&mut self.built[number as usize]) {
                self.body_count -= 1;
                self.core.remove_body(number)?;
            }
        }
        Ok(())
    }

    /// `made` gets the shapes that were given handles for this.
    fn add(&mut self, scene: &mut Scene, numbers: &[u32], made: &mut Vec<Rc<Shape>>) -> Result<()> {
        let (mut rows, mut parts) = (Vec::with_capacity(numbers.len()), Vec::with_capacity(numbers.len()));
        let (able, mut refusals) = (self.provider.capabilities, Vec::new());
        let withheld = [
            (Capability::LockedAxes, Body::LOCKS),
            (Capability::Continuous, Body::CONTINUOUS),
            (Capability::Sleep, Body::ASLEEP),
            (Capability::Contacts, Body::REPORTS),
        ];
        let withheld: u32 = withheld.iter().filter(|(needed, _)| !able.has(*needed)).map(|(_, flags)| flags).sum();
        let (everyone, unmade) = (
            if self.reports_all { Body::REPORTS } else { 0 },
            Needs::from_iter([Capability::Meshes, Capability::Heightfields]).without(able),
        );
        for &number in numbers {
            let (Some(solid), live) = (&scene.nodes[number as usize].solid, &scene.live[number as usize]) else {
                continue;
            };
            self.note_lack(solid.needs, live.entity);
            if solid.needs.without(unmade) != solid.needs {
                continue;
            }
            // The backend before this one may have blown it up.
            let rotation = live.place.rotation().normalize();
            let sum = live.place.position + live.velocity.linear + live.velocity.angular;
            let mut checked = Ok(());
            if !(sum.is_finite() && rotation.is_finite()) {
                checked = require_usable(&live.place).and_then(|()| require_speed(&live.velocity));
            }
            let first = parts.len();
            for piece in &solid.pieces {
                if checked.is_ok() && piece.shape.handle.get() == 0 {
                    checked = piece.shape.geometry.create(self.core).map(|handle| piece.shape.handle.set(handle));
                    made.extend(checked.is_ok().then(|| Rc::clone(&piece.shape)));
                }
                parts.push(Part { shape: piece.shape.handle.get(), ..piece.part });
            }
            if let Err(reason) = checked {
                parts.truncate(first);
                refusals.push(Refusal { body: number, reason: blamed_on_entity(reason)? });
                continue;
            }
            let is_dynamic = solid.row.kind == Body::DYNAMIC;
            let asleep = if is_dynamic && live.awake_at == 0 { Body::ASLEEP } else { 0 };
            let flags = (solid.row.flags | asleep | if is_dynamic { everyone } else { 0 }) & !withheld;
            let (position, velocity) = (live.place.position, live.velocity);
            rows.push(Body { position, rotation: rotation.to_array(), velocity, flags, ..solid.row });
            self.has_reporters |= flags & Body::REPORTS != 0;
            self.awake.extend((live.awake_at != 0).then_some(number));
            self.built[number as usize] = true;
        }
        if !rows.is_empty() {
            refusals.extend(self.core.add_bodies(&rows, &parts)?);
            self.body_count += rows.len() as u32;
        }
        for Refusal { body, reason } in refusals.into_iter().filter(|refusal| numbers.contains(&refusal.body)) {
            self.body_count -= u32::from(std::mem::take(&mut self.built[body as usize]));
            scene.refuse(body, body, reason.within(format_args!("`{}` refused it", self.provider.module)));
        }
        Ok(())
    }

    fn add_joints(&mut self, scene: &mut Scene) -> Result<()> {
        let wanted =
            scene.joints.iter().filter(|(number, joint)| !joint.is_broken && !self.built_joints.contains_key(number));
        for number in wanted.map(|(number, _)| *number).collect::<Vec<_>>() {
            let ends = match scene.joint_ends(number) {
                Ok(ends) => ends,
                Err(error) => {
                    scene.refuse_joint(number, error);
                    continue;
                }
            };
            let can = self.can(Capability::Joints, scene.live[number as usize].entity);
            let has_bodies = ends.first.into_iter().chain([ends.second]).all(|body| self.has(body));
            let (Some(backend), Some(joint), true) = (self.joints, scene.joints.get_mut(&number), can && has_bodies)
            else {
                continue;
            };
            if let Err(error) = joint.create(backend, number, ends) {
                let error =
                    blamed_on_entity(error)?.within(format_args!("`{}` refused its `joint`", self.provider.module));
                scene.refuse_joint(number, error);
                continue;
            }
            (joint.is_sent, joint.is_refused) = (true, false);
            self.built_joints.insert(number, ends);
            if let Some(motor) = joint.motor() {
                backend.set_motor(number, Some(motor))?;
            }
        }
        Ok(())
    }
}

impl Drop for Backend {
    fn drop(&mut self) {
        self.lent.iter().for_each(|shape| shape.handle.set(0));
    }
}

/// Gives back an error that is the fault of one entity, and fails with any other.
fn blamed_on_entity(error: Error) -> Result<Error> {
    if matches!(error.kind, ErrorKind::Invalid | ErrorKind::Unsupported) { Ok(error) } else { Err(error) }
}
