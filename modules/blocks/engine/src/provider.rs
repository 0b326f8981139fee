//! Blocks and hats that other modules carry out.

use std::collections::BTreeSet;
use std::rc::Rc;

use mortise_block_language::{Access, Shape, SlotKind};
use mortise_sdk::api::block_provider::{Event, Outcome, Value as Given};
use mortise_sdk::{Context, Error, Result};

use crate::code::{Hat, Request};
use crate::value::Kind;
use crate::{Machine, Signal, Value, limits};

/// The module of the core language, whose hats the VM starts by itself.
pub const CORE: &str = "mortise/blocks";

fn is_heard(hat: &&Hat) -> bool {
    hat.condition.is_none() && hat.definition.module != CORE
}

impl Machine {
    fn give_value(&self, value: Value, kind: SlotKind) -> Given {
        match (kind, value.kind()) {
            (SlotKind::Number, _) => Given::Number(self.texts.number(value)),
            (SlotKind::Boolean, _) => Given::Boolean(self.texts.boolean(value)),
            (SlotKind::Entity, _) => Given::Entity(self.actors.resolve(&self.texts.string(value), self.me)),
            (SlotKind::Any, Kind::Number(number)) => Given::Number(number),
            (SlotKind::Any, Kind::Boolean(boolean)) => Given::Boolean(boolean),
            _ => Given::Text(self.texts.string(value)),
        }
    }

    pub(crate) fn take_value(&mut self, given: &Given) -> Value {
        match given {
            Given::Number(number) => Value::of_number(*number),
            Given::Boolean(boolean) => Value::of_boolean(*boolean),
            Given::Text(text) => self.text(text),
            Given::Entity(entity) => self.text(&self.actors.title(*entity)),
        }
    }

    pub(crate) fn request(&mut self, index: u32, frame: usize) -> Value {
        let program = Rc::clone(&self.actors.all[self.me].program);
        let request = &program.requests[index as usize];
        if self.registers.signal == Signal::Stop {
            return Value::EMPTY;
        }
        self.ask(request, frame + request.first as usize).unwrap_or_else(|error| {
            self.failure.get_or_insert((error, Some(request.spot)));
            self.registers.signal = Signal::Stop;
            Value::EMPTY
        })
    }

    fn ask(&mut self, Request { definition, provider, .. }: &Request, first: usize) -> Result<Value> {
        let inputs =
            definition.slots().zip(&self.stack[first..]).map(|(slot, value)| self.give_value(*value, slot.kind));
        let inputs = Vec::from_iter(inputs);
        let progress =
            definition.waits.then(|| self.stack[first + inputs.len()].0).filter(|progress| !progress.is_nan());
        let length = |given: &Given| if let Given::Text(text) = given { text.len() } else { 0 };
        self.charge(limits::REQUEST_TURNS * limits::ITEMS_A_TURN + inputs.iter().map(length).sum::<usize>());
        if definition.world >= Access::Read {
            self.flush()?;
        }
        let outcome = provider.run(&definition.name, self.actors.all[self.me].entity, &inputs, progress);
        if definition.world == Access::Write {
            self.refresh()?;
        }
        match outcome? {
            Outcome::Pending(_) if !definition.waits => {
                return Err(Error::invalid(format!("`{}` answered `pending`", definition.name))
                    .with_hint("declare it with `waits = true`"));
            }
            Outcome::Pending(progress) if self.registers.signal == Signal::None => {
                (self.stack[first + inputs.len()], self.registers.signal) = (Value::of_number(progress), Signal::Park);
            }
            Outcome::Done(Some(given)) if definition.shape != Shape::Statement => return Ok(self.take_value(&given)),
            Outcome::Done(Some(Given::Boolean(true))) => self.redraw(),
            _ => {}
        }
        Ok(Value::EMPTY)
    }

    /// Tells the modules whose hats a new actor has.
    pub(crate) fn listen(&self, actor: usize) -> Result<()> {
        let actor = &self.actors.all[actor];
        actor.program.hats.iter().filter(is_heard).try_for_each(|Hat { definition, .. }| {
            self.services
                .providers
                .of(&definition.module)?
                .listen(&definition.name, actor.entity)
                .within(&definition.name)
        })
    }

    pub(crate) fn take_events(&mut self) -> Result<()> {
        let hats = self.programs.values().flat_map(|program| &program.hats).filter(is_heard);
        for module in BTreeSet::from_iter(hats.map(|hat| hat.definition.module.clone())) {
            for Event { hat, entity, value } in self.services.providers.of(&module)?.events().within(&module)? {
                let only = self.actors.by_entity.get(&entity).copied().filter(|_| entity != 0);
                let is_own = self.catalog.get(&hat).is_some_and(|definition| definition.module == module);
                if is_own && (entity == 0 || only.is_some()) {
                    self.fire_given(&hat, only, &value);
                }
            }
        }
        Ok(())
    }
}
