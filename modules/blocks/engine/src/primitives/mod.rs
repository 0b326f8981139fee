//! The functions that code calls. Each has the signature of [`Primitive`], so machine code can call it too.
//! None may panic, since nothing could unwind through that code.

mod collections;
mod control;
mod text;
mod world;

use mortise_block_language::SlotKind;

pub use self::collections::{item, replace};
pub(crate) use self::control::{RECURSION_LEVELS, await_firing, deadline, idle, sleep, yield_if_recursive};
pub(crate) use self::world::{foreign_variable, set_shown};
use crate::code::{Gives, Primitive};
use crate::{Machine, Value};

/// Defines primitives from a pattern for each argument that they use.
macro_rules! primitives {
    ($($(#[$about:meta])* $access:vis fn $name:ident($machine:pat, $operand:pat, $first:pat, $second:pat) $body:block)*) => {$(
        $(#[$about])*
        $access extern "C" fn $name($machine: &mut Machine, $operand: u32, $first: Value, $second: Value, _: Value) -> Value $body
    )*};
}
use primitives;

/// A block of the core language that is one call of a primitive. A list or a dictionary among its inputs is the operand.
pub(crate) struct Simple {
    pub primitive: Primitive,
    pub gives: Gives,
    /// It may leave a signal.
    pub signals: bool,
}

pub(crate) fn simple(block: &str) -> Option<Simple> {
    use Gives::{Any, Boolean, Number};
    use {collections as c, control as k, text as t, world as w};
    let (primitive, gives, signals): (Primitive, _, _) = match block {
        "join" => (t::join, Any, true),
        "letter" => (t::letter, Any, true),
        "length" => (t::length, Number, false),
        "contains" => (t::contains, Boolean, false),
        "index-of" => (t::index_of, Number, false),
        "last-index-of" => (t::last_index_of, Number, false),
        "upper-case" => (t::upper_case, Any, true),
        "lower-case" => (t::lower_case, Any, true),
        "random" => (t::random, Any, false),
        "seed" => (t::seed, Any, false),
        "angle" => (t::angle, Number, false),
        "add" => (c::add, Any, true),
        "insert" => (c::insert, Any, true),
        "delete-item" => (c::delete, Any, false),
        "clear" => (c::clear, Any, false),
        "reverse" => (c::reverse, Any, false),
        "position" => (c::position, Number, false),
        "count-of" => (c::count, Number, false),
        "list-text" => (c::list_text, Any, true),
        "list-json" => (c::list_json, Any, true),
        "load-list" => (c::load_list, Any, true),
        "put" => (c::put, Any, true),
        "remove-key" => (c::remove_key, Any, false),
        "lookup" => (c::lookup, Any, false),
        "has-key" => (c::has_key, Boolean, false),
        "key" => (c::key, Any, true),
        "key-count" => (c::key_count, Number, false),
        "dictionary-json" => (c::dictionary_json, Any, true),
        "load-dictionary" => (c::load_dictionary, Any, true),
        "fire" => (k::fire, Number, false),
        "event-value" => (k::event_value, Any, false),
        "next-tick" => (k::park, Any, true),
        "stop-all" => (k::stop_all, Any, true),
        "stop-others" => (k::stop_others, Any, false),
        "redraw" => (k::redraw, Any, false),
        "thaw" => (k::thaw, Any, false),
        "timer" => (k::timer, Number, false),
        "reset-timer" => (k::reset_timer, Any, false),
        "delta" => (k::delta, Number, false),
        "days-since-2000" => (k::days_since_2000, Number, false),
        "current" => (k::current, Number, false),
        "report" => (k::report, Any, false),
        "log" => (k::log, Any, false),
        "fail" => (k::fail, Any, true),
        "clone" => (w::clone, Any, true),
        "delete" => (w::delete, Any, true),
        "is-clone" => (w::is_clone, Boolean, false),
        "last-clone" => (w::last_clone, Any, true),
        "myself" => (w::myself, Any, true),
        "name-of" => (w::name_of, Any, true),
        "count" => (w::count, Number, false),
        "variable-of" => (w::variable_of, Any, false),
        "go-earlier" => (w::go_earlier, Any, false),
        _ => return None,
    };
    Some(Simple { primitive, gives, signals })
}

/// The index of a kind of name in `Names`, if it is one.
pub(crate) fn kind_of_name(kind: SlotKind) -> Option<usize> {
    [SlotKind::Variable, SlotKind::List, SlotKind::Dictionary].iter().position(|own| *own == kind)
}

primitives! {
    /// Has a module carry out one of the running program's requests, for the frame that starts there.
    pub(crate) fn request(machine, index, frame, _) {
        machine.request(index, frame.0 as usize)
    }
}

/// Scratch's cast.
pub extern "C" fn to_number(machine: &mut Machine, value: Value) -> f64 {
    machine.texts.number(value)
}

/// Scratch's cast.
pub extern "C" fn to_boolean(machine: &mut Machine, value: Value) -> bool {
    machine.texts.boolean(value)
}

/// Scratch's comparison, as -1, 0 or 1.
pub extern "C" fn order(machine: &mut Machine, first: Value, second: Value) -> i8 {
    machine.texts.order(first, second) as i8
}
