//! bevy_ecs as tables of bytes. All of the module's `unsafe` code is here.

#![allow(unsafe_code, reason = "bevy_ecs has no safe access to components that are registered at run time")]

use std::alloc::Layout;
use std::ptr::NonNull;

use bevy_ecs::component::{ComponentCloneBehavior, ComponentDescriptor, ComponentId, StorageType};
use bevy_ecs::entity::Entity;
use bevy_ecs::ptr::OwningPtr;
use bevy_ecs::storage::{Table, TableId, TableRow};
use bevy_ecs::world::World;

/// A column's place in the order of registration.
pub type ColumnIndex = usize;

/// Where an entity's values are, until any entity gains or loses a column or is destroyed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Place {
    pub table: usize,
    pub row: usize,
}

/// Entities with plain-data columns. The entities that have the same columns share a table.
pub struct Tables {
    ecs: World,
    /// Each column's component, and the bytes in one of its values.
    columns: Vec<(ComponentId, usize)>,
    /// Tells our entities from those that bevy_ecs makes for itself.
    ours: ComponentId,
    /// A value of zeros, long and aligned enough for any column.
    zeros: Vec<Zeros>,
}

#[derive(Clone, Copy, Default)]
#[repr(C, align(16))]
struct Zeros([u8; 16]);

impl Tables {
    pub fn new() -> Self {
        let mut ecs = World::new();
        let ours = register(&mut ecs, "mortise", 0);
        Self { ecs, columns: Vec::new(), ours, zeros: vec![Zeros::default()] }
    }

    pub fn add_column(&mut self, name: &str, size: usize) -> ColumnIndex {
        self.zeros.resize(self.zeros.len().max(size.div_ceil(size_of::<Zeros>())), Zeros::default());
        self.columns.push((register(&mut self.ecs, name, size), size));
        self.columns.len() - 1
    }

    /// The bytes in one value.
    pub fn size(&self, column: ColumnIndex) -> usize {
        self.columns[column].1
    }

    /// Makes entities whose `columns`, which must differ, are zeros. They become the last rows of one table.
    pub fn spawn(&mut self, columns: &[ColumnIndex], entities: &mut [u64]) {
        let components: Vec<_> = columns.iter().map(|&column| self.columns[column].0).chain([self.ours]).collect();
        let zeros = NonNull::from(&mut self.zeros[..]).cast();
        for handle in entities {
            let mut entity = self.ecs.spawn_empty();
            // SAFETY: the components are of this world and have no destructor, so bevy_ecs only copies
            // from `zeros`, which is a valid value of each.
            unsafe { entity.insert_by_ids(&components, components.iter().map(|_| OwningPtr::new(zeros))) };
            *handle = entity.id().to_bits();
        }
    }

    /// Gives a live entity a column of zeros.
    pub fn insert(&mut self, column: ColumnIndex, entity: u64) {
        let zeros = NonNull::from(&mut self.zeros[..]).cast();
        let mut entity = self.ecs.entity_mut(Entity::from_bits(entity));
        // SAFETY: as in `spawn`.
        unsafe { entity.insert_by_id(self.columns[column].0, OwningPtr::new(zeros)) };
    }

    /// Takes a column from a live entity.
    pub fn remove(&mut self, column: ColumnIndex, entity: u64) {
        self.ecs.entity_mut(Entity::from_bits(entity)).remove_by_id(self.columns[column].0);
    }

    /// Destroys a live entity.
    pub fn despawn(&mut self, entity: u64) {
        self.ecs.despawn(Entity::from_bits(entity));
    }

    /// Drops bevy_ecs's own record of removals, which nothing reads and which would grow for ever.
    pub fn forget_removals(&mut self) {
        self.ecs.clear_trackers();
    }

    /// None unless the entity is alive.
    #[inline]
    pub fn place(&self, entity: u64) -> Option<Place> {
        self.any_place(entity).filter(|place| self.table(place.table).has_column(self.ours))
    }

    /// The same, but it also finds bevy_ecs's own entities, whose tables have none of the columns.
    #[inline]
    pub fn any_place(&self, entity: u64) -> Option<Place> {
        let location = self.ecs.entities().get_spawned(Entity::try_from_bits(entity)?).ok()?;
        Some(Place { table: location.table_id.as_usize(), row: location.table_row.index() })
    }

    /// The tables that hold any entity.
    pub fn occupied(&self) -> impl Iterator<Item = usize> {
        let tables = self.ecs.storages().tables.iter().enumerate();
        tables.filter(|(_, table)| !table.is_empty() && table.has_column(self.ours)).map(|(index, _)| index)
    }

    #[inline]
    pub fn has(&self, table: usize, column: ColumnIndex) -> bool {
        self.table(table).has_column(self.columns[column].0)
    }

    /// The entity of each row.
    pub fn entities(&self, table: usize) -> &[u64] {
        const { assert!(size_of::<Entity>() == size_of::<u64>() && align_of::<Entity>() >= align_of::<u64>()) };
        let entities = self.table(table).entities();
        // SAFETY: an `Entity` is two `u32` values with no padding, which bevy_ecs lays out as its `to_bits`.
        unsafe { std::slice::from_raw_parts(entities.as_ptr().cast(), entities.len()) }
    }

    /// A column's values in row order; empty if the table lacks it.
    pub fn values(&self, table: usize, column: ColumnIndex) -> &[u8] {
        // SAFETY: see `extent`. Nothing can write the values while `self` is borrowed.
        unsafe { self.extent(table, column).as_ref() }
    }

    /// The same, to change.
    pub fn values_mut(&mut self, table: usize, column: ColumnIndex) -> &mut [u8] {
        // SAFETY: see `extent`. `self` is borrowed exclusively.
        unsafe { self.extent(table, column).as_mut() }
    }

    /// Several columns of a table at once. No column in `writes` may be listed again.
    pub fn lend(&mut self, table: usize, reads: &[ColumnIndex], writes: &[ColumnIndex]) -> Lent<'_> {
        let listings = |column| reads.iter().chain(writes).filter(|other| *other == column).count();
        assert!(writes.iter().all(|column| listings(column) == 1), "a written column is lent twice");
        // SAFETY: see `extent`. `self` is borrowed exclusively, columns do not overlap, and each one
        // that is written is lent once.
        unsafe {
            Lent {
                entities: self.entities(table),
                reads: reads.iter().map(|&column| self.extent(table, column).as_ref()).collect(),
                writes: writes.iter().map(|&column| self.extent(table, column).as_mut()).collect(),
            }
        }
    }

    /// A column's bytes. They are initialised, since values have no padding, and lie in an allocation
    /// that the table reaches only by raw pointer, so a shared borrow of it does not freeze them.
    fn extent(&self, table: usize, column: ColumnIndex) -> NonNull<[u8]> {
        let (table, (component, size)) = (self.table(table), self.columns[column]);
        match table.get_column(component).filter(|_| !table.is_empty()) {
            Some(values) => {
                // SAFETY: the table has a first row.
                let first = unsafe { values.get_data_unchecked(TableRow::new(Default::default())) };
                NonNull::slice_from_raw_parts(first.into(), table.entities().len() * size)
            }
            None => NonNull::slice_from_raw_parts(NonNull::dangling(), 0),
        }
    }

    #[inline]
    fn table(&self, table: usize) -> &Table {
        &self.ecs.storages().tables[TableId::from_usize(table)]
    }
}

/// The answer of [`Tables::lend`].
pub struct Lent<'a> {
    pub entities: &'a [u64],
    pub reads: Vec<&'a [u8]>,
    pub writes: Vec<&'a mut [u8]>,
}

fn register(ecs: &mut World, name: &str, size: usize) -> ComponentId {
    // The most that the size allows, so that a module may view the values as any type of that size.
    let alignment = 1 << size.trailing_zeros().min(align_of::<Zeros>().trailing_zeros());
    let layout = Layout::from_size_align(size, alignment).expect("a column's value is far smaller than memory");
    // SAFETY: the values are plain bytes, which need no destructor and may go to any thread.
    let descriptor = unsafe {
        let (mutable, summary_tick, clone) = (true, false, ComponentCloneBehavior::Ignore);
        let name = name.to_owned();
        ComponentDescriptor::new_with_layout(name, StorageType::Table, layout, None, mutable, summary_tick, clone, None)
    };
    ecs.register_component_with_descriptor(descriptor)
}
