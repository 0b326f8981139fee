//! What scripts are compiled to.

use std::cell::Cell;
use std::rc::Rc;

use mortise_block_language::Definition;
use mortise_sdk::api::block_provider::BlockProvider;

pub use crate::arithmetic::modulo;
use crate::{Machine, Value};

/// A frame starts with two words. The first has its function's index in its high half, and in its low half the
/// operation that it stopped at; it gets the value that the function returns. The second is how far back the
/// caller's frame is, or 0. Its inputs follow.
pub const HEADER: u32 = 2;

/// A function of the machine's that code calls: with an operand that the compiler chose, and up to three values.
pub type Primitive = extern "C" fn(&mut Machine, u32, Value, Value, Value) -> Value;

/// Where a value is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// In the frame.
    Slot(u32),
    /// Among the scene's variables.
    Shared(u32),
    /// Among the actor's.
    Own(u32),
}

/// A list or a dictionary: twice its index, and 1 more if it is the actor's.
#[derive(Clone, Copy, Debug)]
pub struct Collection(pub u32);

impl Collection {
    /// Whether it is the actor's.
    #[inline]
    pub fn is_own(self) -> bool {
        self.0 & 1 == 1
    }

    /// Among the actor's or the scene's.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize / 2
    }
}

/// How 32 bits of a column are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "they are Rust's types")]
pub enum Bits {
    F32,
    U32,
    I32,
}

/// One number in the actor's copy of its columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    /// Its index there.
    pub word: u32,
    /// Its type.
    pub bits: Bits,
    /// Its column's bit in `Registers::written`.
    pub column: u8,
}

/// Both operands are cast to numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "they are the blocks of these names")]
pub enum Arithmetic {
    Plus,
    Minus,
    Times,
    Divide,
    Mod,
}

/// The operand is cast to a number.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "they are the choices of the `math` block")]
pub enum Math {
    Abs,
    Floor,
    Ceiling,
    Sqrt,
    Round,
    Other(extern "C" fn(f64) -> f64),
}

/// What a primitive may give.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gives {
    /// Any value.
    Any,
    /// A number that is not NaN.
    Number,
    /// A boolean.
    Boolean,
}

/// A call of a primitive.
#[derive(Clone, Debug)]
pub struct Use {
    /// What is called.
    pub primitive: Primitive,
    /// Its first argument.
    pub operand: u32,
    /// At most three. It gets zeros for the rest.
    pub inputs: Vec<Expr>,
    /// What it gives.
    pub gives: Gives,
    /// It may change the actor's fields.
    pub changes_fields: bool,
}

/// A value that is worked out without stopping. Operands are worked out in order, and all of them but for `Choose`.
/// None changes a variable, though `Use` may change collections and fields.
#[derive(Clone, Debug)]
pub enum Expr {
    /// Itself.
    Constant(Value),
    /// What a place holds.
    Get(Place),
    /// A NaN reads as 0.
    Field(Field),
    /// It may be NaN.
    Arithmetic(Arithmetic, Box<[Expr; 2]>),
    /// It may be NaN.
    Math(Math, Box<Expr>),
    /// Whether the first compares to the second in this way.
    Compare(std::cmp::Ordering, Box<[Expr; 2]>),
    /// Whether it has the bits of either constant.
    Among(Box<Expr>, [Value; 2]),
    /// Whether both hold.
    And(Box<[Expr; 2]>),
    /// Whether either holds.
    Or(Box<[Expr; 2]>),
    /// Whether it does not hold.
    Not(Box<Expr>),
    /// The second if the first holds, and otherwise the third.
    Choose(Box<[Expr; 3]>),
    /// Puts the first in a slot, and gives the second.
    Let(u32, Box<[Expr; 2]>),
    /// An item of a list, as `primitives::item` gives it.
    Item(Collection, Box<Expr>),
    /// The length of a list.
    Size(Collection),
    /// What a primitive gives.
    Use(Box<Use>),
    /// Where the frame starts in the stack.
    Frame,
}

/// One step of a function. A number is the index of another.
#[derive(Clone, Debug)]
pub enum Op {
    /// The first of each function, at which a new frame has stopped.
    Start,
    /// Stores a value.
    Set(Place, Expr),
    /// Stores a number as Rust's `as` would, and notes that its column was written.
    SetField(Field, Expr),
    /// As `primitives::replace` does, with an index and an item.
    Replace(Collection, Box<[Expr; 2]>),
    /// Works it out for what it does.
    Do(Expr),
    /// Goes on elsewhere. One that leads back leads to where a `Turn` or a `Check` goes on.
    Jump(u32),
    /// Jumps ahead unless it holds.
    Unless(Expr, u32),
    /// Uses up one turn, and jumps. It stops with `Yield` if no more than the floor is left; or in a function that
    /// does not yield, with `Breath` if none is.
    Turn(u32),
    /// Stops if a primitive has left a signal. It later goes on from this operation, and otherwise from the next.
    Check(u32),
    /// Uses up one turn, and runs a function in the frame that starts at this slot. If no turn is left, that frame
    /// is made and stops at once with `Breath`.
    Call {
        /// Its index in the program.
        function: u32,
        /// The slot.
        at: u32,
    },
    /// Ends the function.
    Return(Expr),
}

impl Op {
    /// Where a frame that stopped at this operation, whose index is `own`, goes on. None if none stops here.
    #[inline]
    pub fn resumes_at(&self, own: u32) -> Option<u32> {
        match self {
            Self::Start | Self::Call { .. } => Some(own + 1),
            Self::Turn(to) | Self::Check(to) => Some(*to),
            _ => None,
        }
    }
}

/// A script, a custom block or a hat's condition.
#[derive(Debug, Default)]
pub struct Function {
    /// The last is a `Return`.
    pub ops: Vec<Op>,
    /// The slots of its frame, with the header and the inputs of those that it calls.
    pub size: u32,
    /// Its loops do not yield.
    pub is_fast: bool,
    /// The index of its script.
    pub(crate) script: u32,
    /// For each operation: the index of its block, and how many bodies that lies in.
    pub(crate) places: Vec<(u32, u32)>,
}

/// A block that its module carries out.
pub(crate) struct Request {
    pub definition: Rc<Definition>,
    pub provider: BlockProvider,
    /// The slot of its first input. For a block that waits, its progress follows the last.
    pub first: u32,
    /// Its script and its index there.
    pub spot: (u32, u32),
}

/// A script that something starts.
pub(crate) struct Hat {
    pub definition: Rc<Definition>,
    /// What its input wants of an event, in lower case.
    pub filter: Option<String>,
    pub function: u32,
    /// The function that says whether it should start.
    pub condition: Option<u32>,
    /// Its script's.
    pub text: String,
}

/// A variable of another entity, both named in the script.
pub(crate) struct Foreign {
    pub entity: String,
    pub variable: String,
    /// The machine's generation, an actor, and an index among that one's variables.
    pub found: Cell<Option<(u32, u32, u32)>>,
}

/// All that one `blocks` record is compiled to. Entities with equal records share it.
#[derive(Default)]
pub struct Program {
    /// No other of the same machine has it.
    pub id: usize,
    /// Calls go by index.
    pub functions: Vec<Function>,
    pub(crate) hats: Vec<Hat>,
    pub(crate) requests: Vec<Request>,
    pub(crate) foreigners: Vec<Foreign>,
    /// Each column that it uses, with the word where an actor's copy of that starts.
    pub(crate) columns: Vec<(u8, u32)>,
    pub(crate) words: u32,
    /// Its texts, which must outlast collections.
    pub(crate) constants: Vec<Value>,
}
