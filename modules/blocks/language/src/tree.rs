//! A script is a list of blocks, each with inputs and bodies.

/// One block.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Block {
    /// As its definition has it.
    pub name: String,
    /// Those that are left off the end have their defaults.
    pub inputs: Vec<Input>,
    /// The stacks that it holds.
    pub bodies: Vec<Vec<Block>>,
    /// Its place in its script when that was parsed, in the order of [`each_block`].
    pub index: u32,
}

/// What is in a slot.
#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    /// Nothing, which reads as an empty text.
    Empty,
    /// It is finite.
    Number(f64),
    /// Also a name, or the choice of a menu.
    Text(String),
    /// A reporter.
    Block(Block),
}

impl Block {
    /// With no bodies.
    pub fn new(name: &str, inputs: impl IntoIterator<Item = Input>) -> Self {
        Self { name: name.to_owned(), inputs: inputs.into_iter().collect(), ..Self::default() }
    }

    /// An input that is a text, such as a variable's name; otherwise empty.
    pub fn text(&self, index: usize) -> &str {
        if let Some(Input::Text(text)) = self.inputs.get(index) { text } else { "" }
    }

    /// The reporters in its slots, then the blocks of its bodies.
    pub fn children(&self) -> impl Iterator<Item = &Self> {
        self.inputs.iter().filter_map(Input::block).chain(self.bodies.iter().flatten())
    }

    /// The same, to change.
    pub fn children_mut(&mut self) -> impl Iterator<Item = &mut Self> {
        let reporters = self.inputs.iter_mut().filter_map(|it| if let Input::Block(it) = it { Some(it) } else { None });
        reporters.chain(self.bodies.iter_mut().flatten())
    }

    /// 1 for a block that holds no other.
    pub fn height(&self) -> usize {
        1 + self.children().map(Self::height).max().unwrap_or(0)
    }
}

impl Input {
    /// The reporter that it is.
    pub fn block(&self) -> Option<&Block> {
        if let Self::Block(block) = self { Some(block) } else { None }
    }

    /// What typing this gives: a number if it would print the same again, and otherwise a text.
    pub fn typed(text: &str) -> Self {
        let number = text.parse().ok().filter(|number: &f64| number.is_finite() && !text.contains('e'));
        number.filter(|number| crate::numbers::to_text(*number) == text).map_or_else(|| text.into(), Self::Number)
    }

    /// As it is typed; empty for a reporter.
    pub fn shown(&self) -> String {
        match self {
            Self::Number(number) => crate::numbers::to_text(*number),
            Self::Text(text) => text.clone(),
            Self::Empty | Self::Block(_) => String::new(),
        }
    }
}

impl From<&str> for Input {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<Block> for Input {
    fn from(block: Block) -> Self {
        Self::Block(block)
    }
}

/// Visits each block before its inputs and its bodies.
pub fn each_block<'a>(blocks: impl IntoIterator<Item = &'a Block>, visit: &mut impl FnMut(&'a Block)) {
    let mut pending = Vec::from_iter(blocks);
    pending.reverse();
    while let Some(block) = pending.pop() {
        visit(block);
        let first = pending.len();
        pending.extend(block.children());
        pending[first..].reverse();
    }
}
