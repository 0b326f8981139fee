//! What would go wrong if the scene were played, and what it needs that the backend lacks.

use mortise_sdk::api::checker::{self, Problem};
use mortise_sdk::physics::backend::{Body, Capability};
use mortise_sdk::{Error, Result, contributions};
use serde::Deserialize;

use crate::Physics;
use crate::backend::Provider;
use crate::reader::Reader;
use crate::scene::Scene;
use crate::solids::Needs;

/// An entry of `[[contributes.physics-needs]]`: another module's component that works through physics.
#[derive(Deserialize)]
struct Need {
    component: String,
    capability: String,
}

impl contributions::Kind for Need {
    const KEY: &str = "physics-needs";
}

impl Physics {
    fn lacks_of_others(&self, provider: &Provider) -> Result<Vec<(Option<u64>, Error)>> {
        let (mut lacks, mut entities) = (Vec::new(), Vec::<u64>::new());
        for Need { component, capability } in
            contributions::read::<Need>(self.imports.modules)?.into_iter().map(|it| it.value)
        {
            let capability =
                Capability::ALL.iter().find(|it| it.name() == capability && !provider.capabilities.has(**it));
            if let Some((capability, first)) = capability.zip(self.imports.document.records(&component)?.first()) {
                self.imports.world.find(&[&first.id], &mut entities)?;
                lacks.push((
                    entities.first().copied(),
                    provider.lack(*capability).within(format_args!("its `{component}`")),
                ));
            }
        }
        Ok(lacks)
    }
}

impl checker::Provider for Physics {
    fn problems(&mut self) -> Result<Vec<Problem>> {
        self.follow_while_editing()?;
        // A scene of its own, since a fault is otherwise told only once.
        let mut scene = Scene::new(&self.imports);
        for (node, live) in self.scene.nodes.iter().zip(&self.scene.live).filter(|(node, _)| node.ground.is_some()) {
            let number = scene.edit(live.entity);
            scene.nodes[number as usize].ground.clone_from(&node.ground);
        }
        Reader::new(&self.imports).read(&mut scene)?;
        scene.mark()?;
        scene.prepare(&self.settings);
        for number in scene.joints.keys().copied().collect::<Vec<_>>() {
            scene.joint_ends(number).map(drop).unwrap_or_else(|error| scene.refuse_joint(number, error));
        }

        let mut faults: Vec<(Option<u64>, Error)> =
            scene.faults.drain(..).map(|(entity, error)| (Some(entity), error)).collect();
        let moves =
            scene.nodes.iter().filter_map(|node| node.solid.as_ref()).any(|solid| solid.row.kind == Body::DYNAMIC);
        match Provider::find(&self.imports) {
            Ok(provider) => {
                faults.extend(lacks(&scene, &provider));
                faults.extend(self.lacks_of_others(&provider)?);
            }
            Err(error) if moves => faults.push((None, error)),
            Err(_) => {}
        }
        let problem = |(entity, reason): (Option<u64>, Error)| {
            Ok(Problem {
                remedy: None,
                entity: entity.map(|entity| self.imports.world.id_of(entity)).transpose()?.flatten(),
                reason,
            })
        };
        faults.into_iter().map(problem).collect()
    }
}

/// Each capability that is needed and absent, with the first entity that needs it.
fn lacks(scene: &Scene, provider: &Provider) -> Vec<(Option<u64>, Error)> {
    let needs = |number: u32| {
        let others = [
            (scene.triggers.contains_key(&number), Capability::Queries),
            (scene.joints.contains_key(&number), Capability::Joints),
        ];
        let others: Needs = others.into_iter().filter_map(|(is_needed, need)| is_needed.then_some(need)).collect();
        scene.nodes[number as usize].solid.as_ref().map_or(others, |solid| solid.needs.with(others))
    };
    let lack = |capability: Capability| {
        let mut needing = (0..scene.nodes.len() as u32).filter(|number| needs(*number).has(capability));
        let (first, mut error) = (needing.next()?, provider.lack(capability));
        match needing.count() {
            0 => {}
            1 => error.message += "; so does 1 other entity",
            others => error.message += &format!("; so do {others} other entities"),
        }
        Some((Some(scene.live[first as usize].entity), error))
    };
    Capability::ALL.iter().copied().filter(|it| !provider.capabilities.has(*it)).filter_map(lack).collect()
}
