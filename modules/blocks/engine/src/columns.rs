//! The actors' copies of their columns, kept in step with the world in bulk.

use mortise_sdk::api::modules::Modules;
use mortise_sdk::bytemuck::cast_slice_mut;
use mortise_sdk::contributions::{self, Column, ColumnType};
use mortise_sdk::{Error, Result};

use crate::Machine;
use crate::code::{Bits, Field, Program};

/// The marker column of actors, which `mortise/blocks` declares.
pub const SCRIPTED: &str = "scripted";

#[derive(Default)]
pub struct Columns {
    /// Read when a script first names one.
    declared: Vec<Column>,
    /// Those that programs use, each with its length in words.
    used: Vec<(String, usize)>,
    cursor: u64,
    /// The actors whose `unsent` is not 0.
    pub unsent: Vec<usize>,
    entities: Vec<u64>,
    words: Vec<u32>,
}

impl Columns {
    /// The number at a path such as `transform.position.x`, which is added to what a program's actors keep.
    pub fn field(&mut self, modules: Modules, path: &str, program: &mut Program) -> Result<Field> {
        if self.declared.is_empty() {
            self.declared = contributions::read::<Column>(modules)?.into_iter().map(|it| it.value).collect();
        }
        let unknown = || {
            Error::not_found(format!("no column has a number at `{path}`"))
                .with_hint("write one as `transform.position.x`")
        };
        let mut parts = path.splitn(3, '.');
        let (name, field, part) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default(), parts.next());
        let column = self.declared.iter().find(|column| column.name == name).ok_or_else(unknown)?;
        let index = column.fields.iter().position(|it| it.name == field).ok_or_else(unknown)?;
        let kind = column.fields[index].kind;
        let axis = part.map(|part| ["x", "y", "z", "w"].iter().take(kind.size() / 4).position(|axis| *axis == part));
        let (bits, axis) = match (kind, axis) {
            (ColumnType::F32, None) => (Bits::F32, 0),
            (ColumnType::U32, None) => (Bits::U32, 0),
            (ColumnType::I32, None) => (Bits::I32, 0),
            (ColumnType::Vec3 | ColumnType::Vec4 | ColumnType::Quat, Some(Some(axis))) => (Bits::F32, axis),
            _ => return Err(unknown()),
        };
        let known = self.used.iter().position(|(used, _)| used == name).unwrap_or(self.used.len());
        if known == u64::BITS as usize {
            return Err(Error::limit("blocks may use the fields of 64 columns").with_hint("use fewer"));
        } else if known == self.used.len() {
            self.used.push((name.to_owned(), column.size() / 4));
        }
        let start =
            program.columns.iter().find(|(own, _)| usize::from(*own) == known).map(|(_, start)| *start).unwrap_or_else(
                || {
                    program.columns.push((known as u8, program.words));
                    program.words += column.size() as u32 / 4;
                    program.words - column.size() as u32 / 4
                },
            );
        let ahead: usize = column.fields[..index].iter().map(|field| field.kind.size() / 4).sum();
        Ok(Field { word: start + (ahead + axis) as u32, bits, column: known as u8 })
    }
}

impl Program {
    fn start_of(&self, column: usize) -> Option<usize> {
        self.columns.iter().find(|(own, _)| usize::from(*own) == column).map(|(_, start)| *start as usize)
    }
}

impl Machine {
    /// Fills a new actor's copy. A column that its entity lacks reads as zeros.
    pub(crate) fn read_columns(&mut self, actor: usize) {
        let actor = &mut self.actors.all[actor];
        (actor.words, actor.unsent) = (vec![0; actor.program.words as usize], 0);
        for &(column, start) in actor.program.columns.iter().filter(|_| actor.entity != 0) {
            let (name, length) = &self.columns.used[usize::from(column)];
            let words: &mut [u8] = cast_slice_mut(&mut actor.words[start as usize..][..*length]);
            _ = self.services.world.read(name, &[actor.entity], words);
        }
    }

    /// Notes what the running actor has written.
    #[inline]
    pub(crate) fn note_written(&mut self) {
        let (written, actor) = (std::mem::take(&mut self.registers.written), &mut self.actors.all[self.me]);
        if written != 0 && actor.unsent == 0 {
            self.columns.unsent.push(self.me);
        }
        actor.unsent |= written;
    }

    /// Gives the world what scripts have written. The copies must have been current before that.
    pub(crate) fn flush(&mut self) -> Result<()> {
        if self.registers.written != 0 {
            self.note_written();
        }
        let (world, Columns { used, cursor, unsent, entities, words, .. }) = (self.services.world, &mut self.columns);
        if unsent.is_empty() {
            return Ok(());
        }
        for (column, (name, length)) in used.iter().enumerate() {
            entities.clear();
            words.clear();
            for index in unsent.iter() {
                let actor = &mut self.actors.all[*index];
                let is_written = actor.unsent >> column & 1 == 1 && actor.is_alive && actor.entity != 0;
                actor.unsent &= !(1 << column);
                if let Some(start) = actor.program.start_of(column).filter(|_| is_written) {
                    entities.push(actor.entity);
                    words.extend_from_slice(&actor.words[start..][..*length]);
                }
            }
            if !entities.is_empty()
                && world.write(name, entities, words).is_err()
                && world.insert(name, entities, words).is_err()
            {
                // One of them was destroyed by a module that did not declare so.
                entities
                    .iter()
                    .zip(words.chunks(*length))
                    .for_each(|(entity, words)| _ = world.insert(name, &[*entity], words));
            }
        }
        unsent.clear();
        *cursor = world.present_cursor()?;
        Ok(())
    }

    /// Takes up what others have written, and the end of entities that they have destroyed.
    pub(crate) fn refresh(&mut self) -> Result<()> {
        let (world, Columns { used, cursor, entities, words, .. }) = (self.services.world, &mut self.columns);
        let mut lost = Vec::<u64>::new();
        for (column, (name, length)) in used.iter().enumerate() {
            world.changes_among(name, SCRIPTED, *cursor, entities, words, &mut lost)?;
            let zeros = vec![0; if lost.is_empty() { 0 } else { *length }];
            for (entity, value) in
                lost.iter().map(|it| (it, &zeros[..])).chain(entities.iter().zip(words.chunks(*length)))
            {
                let Some(actor) = self.actors.by_entity.get(entity).map(|index| &mut self.actors.all[*index]) else {
                    continue;
                };
                if let Some(start) = actor.program.start_of(column) {
                    actor.words[start..][..*length].copy_from_slice(value);
                }
            }
        }
        *cursor = world.removals(mortise_sdk::columns::Transform::NAME, *cursor, &mut lost)?.cursor;
        lost.into_iter().for_each(|entity| self.forget_entity(entity));
        Ok(())
    }
}
