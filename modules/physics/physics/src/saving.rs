//! What a reload keeps. Records are read again from the document, and poses and velocities from the world.

use std::rc::Rc;

use mortise_sdk::api::reload;
use mortise_sdk::physics::Event;
use mortise_sdk::{Error, Result, Sink};
use serde::{Deserialize, Serialize};

use crate::Physics;
use crate::joints::Joint;
use crate::scene::Records;
use crate::surfaces::{Ground, Heightfield, Triangles};

#[derive(Serialize, Deserialize)]
struct Saved {
    session: u32,
    /// In the order of their numbers.
    nodes: Vec<SavedNode>,
    /// The latest event of each contact, and of each body in a trigger, as bytes.
    pairs: [Vec<u8>; 2],
}

#[derive(Serialize, Deserialize)]
struct SavedNode {
    entity: u64,
    given: Option<Records>,
    heights: Option<Heightfield>,
    mesh: Option<Triangles>,
    joint: Option<Joint>,
}

impl reload::Provider for Physics {
    fn save(&mut self, state: &mut Sink<'_>) -> Result<()> {
        let nodes = (0..).zip(self.scene.nodes.iter().zip(&self.scene.live)).filter(|(_, (_, live))| live.entity != 0);
        let nodes = nodes.map(|(number, (node, live))| {
            let (heights, mesh) = match &node.ground {
                Some(Ground::Heights(field)) => (Some(Heightfield::clone(field)), None),
                Some(Ground::Mesh(mesh)) => (None, Some(Triangles::clone(mesh))),
                None => (None, None),
            };
            let (given, joint) = (node.is_given.then(|| node.records.clone()), self.scene.joints.get(&number).cloned());
            SavedNode { entity: live.entity, given, heights, mesh, joint }
        });
        let pairs = [&self.events.contacts, &self.events.inside];
        let pairs = pairs.map(|pairs| pairs.values().flat_map(bytemuck::bytes_of).copied().collect());
        let saved = Saved { session: self.session, nodes: nodes.collect(), pairs };
        state.extend(&postcard::to_allocvec(&saved).map_err(Error::failed)?)
    }

    fn restore(&mut self, state: &[u8]) -> Result<()> {
        let Saved { session, nodes, pairs } = postcard::from_bytes(state).map_err(Error::invalid)?;
        self.session = session;
        for SavedNode { entity, given, heights, mesh, joint } in nodes {
            let number = self.scene.edit(entity);
            let ground = heights.map(Rc::new).map(Ground::Heights).or(mesh.map(Rc::new).map(Ground::Mesh));
            self.scene.nodes[number as usize].ground = ground;
            self.scene.joints.extend(joint.map(|joint| (number, joint)));
            if given.is_some() {
                self.give(entity, given);
            }
        }
        for (bytes, pairs) in pairs.iter().zip([&mut self.events.contacts, &mut self.events.inside]) {
            for event in bytemuck::pod_collect_to_vec::<u8, Event>(bytes) {
                if let [Some(first), Some(second)] = event.entities.map(|entity| self.scene.numbers.get(&entity)) {
                    pairs.insert(([*first, *second], event.entities), event);
                }
            }
        }
        self.follow_session()?;
        self.read_document()
    }
}
