//! The WIT types that a call can carry, as a tree that is quick to walk.

use std::fmt::{self, Display};

use mortise_sdk::{Error, Result};
use wasmtime::component::Type;

/// The most types that one function's signature may spell out. A few bytes of a component can
/// describe a type of exponential size.
const TYPE_LIMIT: usize = 10_000;

/// A type. It prints as `loader::fingerprint` specifies.
pub enum Shape {
    Primitive(Primitive),
    List(Box<Shape>),
    Option(Box<Shape>),
    Result(Option<Box<Shape>>, Option<Box<Shape>>),
    Tuple(Vec<Shape>),
    Record(Vec<(String, Shape)>),
    Variant(Vec<(String, Option<Shape>)>),
    Enum(Vec<String>),
    Buffer,
}

/// Named as WIT names them.
#[derive(Clone, Copy, Debug)]
pub enum Primitive {
    Bool,
    S8,
    U8,
    S16,
    U16,
    S32,
    U32,
    S64,
    U64,
    F32,
    F64,
    Char,
    String,
}

/// A function's parameters and its result.
pub struct Shapes {
    pub parameters: Vec<Shape>,
    pub result: Shape,
    pub handles: Handles,
}

/// How a function takes its buffers. Either way the bytes are only lent, until the call returns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Handles {
    Borrowed,
    /// For the exports of a runtime that can drop a handle but cannot end a borrow, as QuickJS's.
    Owned,
}

impl Shapes {
    pub fn of(function: &wasmtime::component::types::ComponentFunc) -> Result<Self> {
        Self::with(function, Handles::Borrowed).or_else(|error| Self::with(function, Handles::Owned).or(Err(error)))
    }

    fn with(function: &wasmtime::component::types::ComponentFunc, handles: Handles) -> Result<Self> {
        let mut budget = TYPE_LIMIT;
        let parameters =
            function.params().map(|(_, ty)| Shape::of(&ty, handles, &mut budget)).collect::<Result<_>>()?;
        match function.results().next().map(|ty| Shape::of(&ty, Handles::Borrowed, &mut budget)).transpose()? {
            Some(result @ Shape::Result(_, Some(_))) => Ok(Self { parameters, result, handles }),
            _ => Err(Error::unsupported("it does not return `result<T, error>`")),
        }
    }
}

impl Shape {
    fn of(ty: &Type, handles: Handles, budget: &mut usize) -> Result<Self> {
        *budget = budget.checked_sub(1).ok_or_else(|| Error::limit("its types are too large"))?;
        let mut inner = |ty: Type| Self::of(&ty, handles, budget);
        Ok(match ty {
            Type::Bool => Self::Primitive(Primitive::Bool),
            Type::S8 => Self::Primitive(Primitive::S8),
            Type::U8 => Self::Primitive(Primitive::U8),
            Type::S16 => Self::Primitive(Primitive::S16),
            Type::U16 => Self::Primitive(Primitive::U16),
            Type::S32 => Self::Primitive(Primitive::S32),
            Type::U32 => Self::Primitive(Primitive::U32),
            Type::S64 => Self::Primitive(Primitive::S64),
            Type::U64 => Self::Primitive(Primitive::U64),
            Type::Float32 => Self::Primitive(Primitive::F32),
            Type::Float64 => Self::Primitive(Primitive::F64),
            Type::Char => Self::Primitive(Primitive::Char),
            Type::String => Self::Primitive(Primitive::String),
            Type::List(list) => Self::List(Box::new(inner(list.ty())?)),
            Type::Option(option) => Self::Option(Box::new(inner(option.ty())?)),
            Type::Result(result) => {
                let mut side = |ty: Option<Type>| ty.map(|ty| inner(ty).map(Box::new)).transpose();
                Self::Result(side(result.ok())?, side(result.err())?)
            }
            Type::Tuple(tuple) => Self::Tuple(tuple.types().map(inner).collect::<Result<_>>()?),
            Type::Record(record) => Self::Record(
                record.fields().map(|field| Ok((field.name.to_owned(), inner(field.ty)?))).collect::<Result<_>>()?,
            ),
            Type::Variant(variant) => {
                let cases =
                    variant.cases().map(|case| Ok((case.name.to_owned(), case.ty.map(&mut inner).transpose()?)));
                Self::Variant(cases.collect::<Result<_>>()?)
            }
            Type::Enum(cases) => Self::Enum(cases.names().map(str::to_owned).collect()),
            Type::Borrow(_) if handles == Handles::Borrowed => Self::Buffer,
            Type::Own(_) if handles == Handles::Owned => Self::Buffer,
            _ => {
                return Err(Error::unsupported(
                    "it uses flags, a map, a stream or a resource other than a lent buffer",
                ));
            }
        })
    }
}

fn joined<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(",")
}

impl Display for Shapes {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "({})->{}", joined(&self.parameters), self.result)
    }
}

impl Display for Shape {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let side = |side: &Option<Box<Self>>| side.as_ref().map_or_else(|| "_".to_owned(), ToString::to_string);
        let member =
            |name: &str, shape: Option<&Self>| shape.map_or_else(|| name.to_owned(), |shape| format!("{name}:{shape}"));
        match self {
            Self::Primitive(primitive) => out.write_str(&format!("{primitive:?}").to_lowercase()),
            Self::List(item) => write!(out, "list<{item}>"),
            Self::Option(value) => write!(out, "option<{value}>"),
            Self::Result(value, error) => write!(out, "result<{},{}>", side(value), side(error)),
            Self::Tuple(items) => write!(out, "tuple<{}>", joined(items)),
            Self::Record(fields) => {
                write!(out, "record{{{}}}", joined(fields.iter().map(|(name, shape)| member(name, Some(shape)))))
            }
            Self::Variant(cases) => {
                write!(out, "variant{{{}}}", joined(cases.iter().map(|(name, shape)| member(name, shape.as_ref()))))
            }
            Self::Enum(names) => write!(out, "variant{{{}}}", joined(names)),
            Self::Buffer => out.write_str("buffer"),
        }
    }
}
