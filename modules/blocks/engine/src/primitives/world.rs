//! Clones, and other entities by name.

use std::rc::Rc;

use mortise_sdk::api::entities::Copied;
use mortise_sdk::{Error, Result};

use super::primitives;
use crate::actors::Actor;
use crate::code::Collection;
use crate::columns::SCRIPTED;
use crate::{Machine, Value, limits};

/// Making or destroying an entity takes about as long as work on this many items.
const ENTITY_ITEMS: usize = 1 << 12;

impl Machine {
    fn entity(&self, name: Value) -> u64 {
        self.actors.resolve(&self.texts.string(name), self.me)
    }

    fn make_clone(&mut self, name: Value) -> Result<()> {
        let (source, most) = (self.entity(name), limits::CLONES[usize::from(self.is_scratch())]);
        let is_known = self.actors.names.contains_key(&source);
        self.actors.all[self.me].made = 0;
        // Clones that make another and delete themselves would otherwise never let the frame end.
        let is_full = self.actors.clones.len() >= most || self.actors.new_clones >= limits::CLONES[0];
        if self.is_scratch() && (is_full || !is_known) {
            if is_full {
                self.notice("there are 300 clones, and no more are made");
            }
            return Ok(());
        } else if !is_known {
            return Err(Error::not_found(format!("no entity is called `{}`", self.texts.string(name)))
                .with_hint("choose one from the menu"));
        } else if is_full {
            return Err(
                Error::limit(format!("there may be {most} clones")).with_hint("delete those that are no longer needed")
            );
        }
        self.flush()?;
        let copies = self.services.entities.copy(source)?;
        self.charge(ENTITY_ITEMS * copies.len());
        self.actors.all[self.me].made = copies.first().map_or(0, |first| first.copy);
        for &Copied { source, copy } in &copies {
            self.actors.new_clones += 1;
            self.actors.clones.insert(copy);
            self.actors.names.extend(self.actors.names.get(&source).cloned().map(|name| (copy, name)));
            let Some(&original) = self.actors.by_entity.get(&source) else { continue };
            if !self.has_room(self.actors.all[original].memory.item_count()) {
                break;
            }
            let Actor { program, memory, origin, holding, .. } = &self.actors.all[original];
            let (program, memory, origin, holding) =
                (Rc::clone(program), memory.clone(), Rc::clone(origin), holding.clone());
            self.charge(memory.item_count());
            let actor = self.actors.add(Actor {
                entity: copy,
                program,
                memory,
                origin,
                holding,
                is_alive: true,
                is_clone: true,
                ..Actor::default()
            });
            let behind =
                self.is_scratch().then(|| self.actors.order.iter().position(|other| *other == original)).flatten();
            self.actors.order.insert(behind.map_or(self.actors.order.len(), |place| place + 1), actor);
            self.services.world.insert(SCRIPTED, &[copy], &[0_u8; 0])?;
            self.read_columns(actor);
            self.listen(actor)?;
            self.fire("when-clone", Some(actor), "", Value::EMPTY);
        }
        Ok(())
    }

    pub(crate) fn destroy(&mut self, entity: u64) {
        match self.services.entities.destroy(entity) {
            Ok(gone) => {
                self.charge(ENTITY_ITEMS * gone.len());
                gone.into_iter().for_each(|entity| self.forget_entity(entity));
            }
            Err(error) => _ = self.fail(error),
        }
    }

    /// An actor, and an index among its variables.
    fn find_variable(&self, entity: &str, variable: &str) -> Option<(usize, usize)> {
        let actor =
            *self.actors.by_entity.get(&Some(self.actors.resolve(entity, self.me)).filter(|entity| *entity != 0)?)?;
        Some((actor, self.actors.all[actor].memory.names[0].get_index_of(variable)?))
    }
}

primitives! {
    pub fn clone(machine, _, name, _) {
        machine.make_clone(name).map_or_else(|error| machine.fail(error), |()| Value::EMPTY)
    }

    pub fn delete(machine, _, name, _) {
        let entity = machine.entity(name);
        if machine.actors.names.contains_key(&entity) {
            machine.destroy(entity);
            machine.redraw();
        }
        Value::EMPTY
    }

    pub fn is_clone(machine, _, _, _) {
        Value::of_boolean(machine.actors.all[machine.me].is_clone)
    }

    pub fn last_clone(machine, _, _, _) {
        machine.text(&machine.actors.title(machine.actors.all[machine.me].made))
    }

    pub fn myself(machine, _, _, _) {
        machine.text(&machine.actors.title(machine.actors.all[machine.me].entity))
    }

    pub fn name_of(machine, _, name, _) {
        machine.actors.names.get(&machine.entity(name)).cloned().map_or(Value::EMPTY, |name| machine.text(&name))
    }

    pub fn count(machine, _, name, _) {
        let name = machine.texts.string(name);
        machine.charge(4 * machine.actors.names.len());
        Value::of_count(machine.actors.names.values().filter(|own| ***own == name).count())
    }

    pub fn variable_of(machine, _, variable, entity) {
        let found = machine.find_variable(&machine.texts.string(entity), &machine.texts.string(variable));
        found.map_or(Value::ZERO, |(actor, index)| machine.actors.all[actor].memory.variables[index])
    }

    /// The same for one of the program's foreigners.
    pub fn foreign_variable(machine, index, _, _) {
        let (foreign, generation) = (&machine.actors.all[machine.me].program.foreigners[index as usize], machine.actors.generation);
        if foreign.found.get().is_none_or(|(then, ..)| then != generation) {
            let found = machine.find_variable(&foreign.entity, &foreign.variable);
            foreign.found.set(found.map(|(actor, index)| (generation, actor as u32, index as u32)));
        }
        let value = |(_, actor, index): (u32, u32, u32)| machine.actors.all[actor as usize].memory.variables.get(index as usize).copied();
        foreign.found.get().and_then(value).unwrap_or(Value::ZERO)
    }

    /// Moves the actor ahead by this many places in the order in which scripts start. The scene's own stay last.
    pub fn go_earlier(machine, _, places, _) {
        let (me, places) = (machine.me, machine.texts.number(places));
        let (all, order) = (&machine.actors.all, &mut machine.actors.order);
        let is_counted = |actor: &usize| all[*actor].is_alive && all[*actor].entity != 0;
        if let Some(own) = order.iter().position(|actor| *actor == me).filter(|_| is_counted(&me)) {
            let wanted = (order[..own].iter().filter(|it| is_counted(it)).count() as f64 - places) as usize;
            order.remove(own);
            let others = order.iter().enumerate().filter(|(_, it)| is_counted(it));
            let place = others.take(wanted).last().map_or(0, |(place, _)| place + 1);
            order.insert(place, me);
            machine.actors.has_new_order = true;
            machine.charge(machine.actors.order.len());
        }
        Value::EMPTY
    }

    /// The operand is as for a collection. The inputs are the kind of name, and whether the game shows it.
    pub fn set_shown(machine, which, kind, is_shown) {
        let (memory, kind) = (machine.memory_of(Collection(which)), kind.0 as usize);
        let entry = (kind, memory.names[kind][Collection(which).index()].clone());
        memory.shown.retain(|other| *other != entry);
        memory.shown.extend((is_shown.0 == 1.0).then_some(entry));
        Value::EMPTY
    }
}
