//! Takes blocks out of a script and puts them in, by their indices.

use mortise_block_language::{Block, Catalog, Input, Slot};

use crate::figure::Place;

/// The last of the blocks that starts at or before an index is the one that holds it.
pub fn find(blocks: &mut [Block], index: u32) -> Option<&mut Block> {
    let mut block = blocks.iter_mut().rfind(|block| block.index <= index)?;
    while block.index != index {
        block = block.children_mut().take_while(|child| child.index <= index).last()?;
    }
    Some(block)
}

/// The stack that a block is in, and where. None for a reporter in a slot.
fn stack_of(blocks: &mut Vec<Block>, index: u32) -> Option<(&mut Vec<Block>, usize)> {
    let position = blocks.iter().rposition(|block| block.index <= index)?;
    if blocks[position].index == index {
        return Some((blocks, position));
    }
    blocks[position].bodies.iter_mut().rev().find_map(|body| stack_of(body, index))
}

pub fn each_mut(blocks: &mut [Block], visit: &mut impl FnMut(&mut Block)) {
    let mut pending = Vec::from_iter(blocks);
    while let Some(block) = pending.pop() {
        visit(block);
        pending.extend(block.children_mut());
    }
}

fn default_input(catalog: &Catalog, name: &str, index: usize) -> Input {
    catalog.get(name).and_then(|definition| definition.slots().nth(index)).map_or(Input::Empty, Slot::default)
}

/// Gives what was there.
pub fn set_input(catalog: &Catalog, block: &mut Block, index: usize, input: Input) -> Input {
    block.inputs.extend((block.inputs.len()..=index).map(|missing| default_input(catalog, &block.name, missing)));
    std::mem::replace(&mut block.inputs[index], input)
}

/// A block, alone or with those below it.
pub fn take(catalog: &Catalog, blocks: &mut Vec<Block>, index: u32, is_alone: bool) -> Vec<Block> {
    if let Some((stack, position)) = stack_of(blocks, index) {
        return if is_alone { vec![stack.remove(position)] } else { stack.split_off(position) };
    }
    let mut taken = Vec::new();
    each_mut(blocks, &mut |parent| {
        if let Some(slot) = parent.inputs.iter().position(|it| it.block().is_some_and(|it| it.index == index))
            && let Input::Block(reporter) = set_input(catalog, parent, slot, default_input(catalog, &parent.name, slot))
        {
            taken.push(reporter);
        }
    });
    taken
}

/// Whether these blocks close around what follows the place where they are put.
pub fn wraps(blocks: &[Block]) -> bool {
    blocks.first().and_then(|block| block.bodies.first()).is_some_and(Vec::is_empty)
}

/// Gives the reporter that it pushed out.
pub fn put(catalog: &Catalog, script: &mut Vec<Block>, place: Place, mut blocks: Vec<Block>) -> Option<Block> {
    let (stack, position) = match place {
        Place::Slot(index, slot) => {
            let former = set_input(catalog, find(script, index)?, slot, blocks.pop()?.into());
            return former.block().cloned();
        }
        Place::Top => (script, 0),
        Place::After(index) => stack_of(script, index).map(|(stack, position)| (stack, position + 1))?,
        Place::Body(index, body) => (find(script, index)?.bodies.get_mut(body)?, 0),
    };
    if wraps(&blocks) {
        blocks[0].bodies[0] = stack.split_off(position);
    }
    stack.splice(position..position, blocks);
    None
}
