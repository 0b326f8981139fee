//! `mortise:entities`: copying and destroying whole families in a game.

use mortise_sdk::Result;
use mortise_sdk::api::entities::{Copied, Provider};
use mortise_sdk::columns::{Origin, Transform};
use mortise_sdk::contributions::{self, Column};

use crate::Entities;

impl Provider for Entities {
    fn copy(&mut self, entity: u64) -> Result<Vec<Copied>> {
        let (world, revision, mut place) =
            (self.imports.world, self.imports.modules.revision()?, [Transform::IDENTITY]);
        if self.copied.as_ref().is_none_or(|(read_at, _)| *read_at != revision) {
            let mut columns =
                Vec::from_iter(contributions::read::<Column>(self.imports.modules)?.into_iter().map(|it| it.value));
            columns.retain(|column| column.copied || column.from_record || column.name == Transform::NAME);
            columns.sort_by(|one, other| one.name.cmp(&other.name));
            columns.dedup_by(|one, other| one.name == other.name);
            self.copied = Some((revision, columns));
        }
        world.read(Transform::NAME, &[entity], &mut place)?;
        self.tree.follow_world().and_then(|()| self.tree.settle())?;
        let mut copies = Vec::<Copied>::new();
        for source in self.tree.family(entity) {
            let read = |column: &Column| {
                let mut value = vec![0_u8; column.size()];
                world.read(&column.name, &[source], &mut value).is_ok().then(|| (column.name.clone(), value))
            };
            let (names, values): (Vec<_>, Vec<_>) =
                self.copied.iter().flat_map(|(_, columns)| columns).filter_map(read).unzip();
            let mut made = Vec::<u64>::new();
            world.spawn(1, &names, &Vec::from_iter(values.iter().map(Vec::as_slice)), &mut made)?;
            copies.extend(made.iter().map(|copy| Copied { source, copy: *copy }));
            let original = world.get::<Origin>(Origin::NAME, source).map_or(source, |origin| origin.original);
            world.insert(Origin::NAME, &made, &[Origin { original, top: copies[0].copy }])?;
        }
        self.tree.add_copies(&copies, place[0]).map(|()| copies)
    }

    fn destroy(&mut self, entity: u64) -> Result<Vec<u64>> {
        let family = self.tree.family(entity);
        self.tree.destroy(&family).map(|()| family)
    }
}
