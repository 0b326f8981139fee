//! Blocks in the hand, and where they would snap.

use mortise_block_language::{Block, Shape};
use mortise_sdk::Result;
use mortise_sdk::glam::{Vec2, vec2};

use crate::figure::{Figure, GHOST, Place, Socket};
use crate::layout::{ROW, Typesetter};
use crate::outline::ARM;
use crate::page::{Page, Placed, WIDTH};
use crate::surgery;

/// How near blocks must come to a place to snap there.
const REACH: f32 = 44.0;

pub struct Target {
    pub script: usize,
    pub socket: Socket,
    /// For a place in a stack: the script with the blocks in it as shadows, and its top left.
    pub preview: Option<(Vec2, Figure)>,
}

pub struct Drag {
    blocks: Vec<Block>,
    pub figure: Figure,
    /// The pointer, from their top left.
    pub grip: Vec2,
    pub target: Option<Target>,
}

impl Drag {
    pub fn new(setter: &Typesetter, blocks: Vec<Block>, grip: Vec2) -> Self {
        Self { figure: setter.stack(&blocks, WIDTH), blocks, grip, target: None }
    }

    /// Where they would be when on top of a script, from its top left.
    fn above(&self) -> Vec2 {
        if surgery::wraps(&self.blocks) { vec2(-ARM, -ROW) } else { vec2(0.0, -self.figure.size.y) }
    }

    /// Finds the target for their top left.
    pub fn aim(&mut self, setter: &Typesetter, page: &Page, at: Vec2) {
        let [Some(first), Some(last)] =
            [self.blocks.first(), self.blocks.last()].map(|it| it.map(|it| setter.shape_of(it)))
        else {
            return;
        };
        let can_be_followed = last != Shape::Cap || surgery::wraps(&self.blocks);
        let may_be_boolean =
            first == Shape::Predicate || matches!(self.blocks[0].name.as_str(), "get" | "input" | "result");
        let fits = |socket: &Socket| match socket.place {
            Place::Slot(..) => first.reports() && (may_be_boolean || !socket.takes_only_booleans),
            place => {
                !first.reports()
                    && (first != Shape::Hat || place == Place::Top)
                    && (can_be_followed || !socket.is_followed)
            }
        };
        let sockets =
            page.scripts.iter().enumerate().filter(|(_, script)| !script.laid.is_broken).flat_map(|(index, script)| {
                let is_open = script
                    .laid
                    .blocks
                    .first()
                    .is_some_and(|top| matches!(setter.shape_of(top), Shape::Statement | Shape::Cap));
                let top = is_open.then(|| Socket::in_stack(Place::Top, self.above(), true));
                script
                    .laid
                    .figure
                    .sockets
                    .iter()
                    .copied()
                    .chain(top)
                    .map(move |socket| ((script.at + socket.at).distance(at), index, socket))
            });
        let nearest = sockets
            .filter(|(distance, _, socket)| *distance < REACH && fits(socket))
            .min_by(|a, b| a.0.total_cmp(&b.0));
        if nearest.map(|(_, script, socket)| (script, socket.place))
            == self.target.as_ref().map(|it| (it.script, it.socket.place))
        {
            return;
        }
        self.target = nearest.map(|(_, script, socket)| {
            let preview = (!first.reports()).then(|| {
                let (mut blocks, mut shadows) = (page.scripts[script].laid.blocks.clone(), self.blocks.clone());
                surgery::each_mut(&mut shadows, &mut |block| block.index = GHOST);
                surgery::put(&setter.catalog, &mut blocks, socket.place, shadows);
                let lift = if socket.place == Place::Top { socket.at } else { Vec2::ZERO };
                (page.scripts[script].at + lift, setter.stack(&blocks, WIDTH))
            });
            Target { script, socket, preview }
        });
    }

    pub fn drop_on(self, setter: &Typesetter, page: &mut Page, at: Vec2) -> Result<()> {
        let (at, loose) = match self.target {
            None => (at, self.blocks),
            Some(Target { script, socket, preview }) => {
                let pushed_out = page.change(setter, script, |blocks| {
                    surgery::put(&setter.catalog, blocks, socket.place, self.blocks)
                })?;
                page.scripts[script].at = preview.map_or(page.scripts[script].at, |(at, _)| at);
                (at + REACH, Vec::from_iter(pushed_out))
            }
        };
        Placed::new(setter, at, &loose).map(|script| page.scripts.push(script))
    }
}
