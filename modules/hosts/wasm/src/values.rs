//! Translating between a call's postcard bytes and wasmtime's values.

use mortise_sdk::{Error, Result, Sink};
use postcard::de_flavors::Slice;
use serde::Deserialize;
use wasmtime::component::{ResourceAny, Val};

use crate::shape::{Primitive, Shape};

/// Reads values. A buffer takes no bytes; each is the next of `buffers`.
pub struct Decoder<'a> {
    input: postcard::Deserializer<'a, Slice<'a>>,
    buffers: std::slice::Iter<'a, ResourceAny>,
}

impl<'a> Decoder<'a> {
    pub fn new(bytes: &'a [u8], buffers: &'a [ResourceAny]) -> Self {
        Self { input: postcard::Deserializer::from_bytes(bytes), buffers: buffers.iter() }
    }

    /// Whether everything has been read.
    pub fn finish(self) -> bool {
        self.buffers.len() == 0 && self.input.finalize().is_ok_and(<[u8]>::is_empty)
    }

    fn next<T: Deserialize<'a>>(&mut self) -> Option<T> {
        T::deserialize(&mut self.input).ok()
    }

    fn payload(&mut self, shape: Option<&Shape>) -> Option<Option<Box<Val>>> {
        shape.map_or(Some(None), |shape| Some(Some(Box::new(self.value(shape)?))))
    }

    /// None if the bytes are not a value of that shape.
    pub fn value(&mut self, shape: &Shape) -> Option<Val> {
        Some(match shape {
            Shape::Primitive(primitive) => match primitive {
                Primitive::Bool => Val::Bool(self.next()?),
                Primitive::S8 => Val::S8(self.next()?),
                Primitive::U8 => Val::U8(self.next()?),
                Primitive::S16 => Val::S16(self.next()?),
                Primitive::U16 => Val::U16(self.next()?),
                Primitive::S32 => Val::S32(self.next()?),
                Primitive::U32 => Val::U32(self.next()?),
                Primitive::S64 => Val::S64(self.next()?),
                Primitive::U64 => Val::U64(self.next()?),
                Primitive::F32 => Val::Float32(self.next()?),
                Primitive::F64 => Val::Float64(self.next()?),
                Primitive::Char => Val::Char(self.next()?),
                Primitive::String => Val::String(self.next::<&str>()?.to_owned()),
            },
            // Collecting through `Option` reserves nothing up front, so a false length costs nothing.
            Shape::List(item) => Val::List((0..self.next::<u64>()?).map(|_| self.value(item)).collect::<Option<_>>()?),
            Shape::Option(value) => {
                let present: bool = self.next()?;
                Val::Option(self.payload(present.then_some(value))?)
            }
            Shape::Result(value, error) => Val::Result(match self.next::<u32>()? {
                0 => Ok(self.payload(value.as_deref())?),
                1 => Err(self.payload(error.as_deref())?),
                _ => return None,
            }),
            Shape::Tuple(items) => Val::Tuple(items.iter().map(|item| self.value(item)).collect::<Option<_>>()?),
            Shape::Record(fields) => Val::Record(
                fields.iter().map(|(name, shape)| Some((name.clone(), self.value(shape)?))).collect::<Option<_>>()?,
            ),
            Shape::Variant(cases) => {
                let (name, shape) = cases.get(self.next::<usize>()?)?;
                Val::Variant(name.clone(), self.payload(shape.as_ref())?)
            }
            Shape::Enum(names) => Val::Enum(names.get(self.next::<usize>()?)?.clone()),
            Shape::Buffer => Val::Resource(*self.buffers.next()?),
        })
    }
}

/// Writes values, and collects the buffers among them.
pub struct Encoder<'a, 'b> {
    pub output: &'a mut Sink<'b>,
    pub buffers: Vec<ResourceAny>,
}

impl Encoder<'_, '_> {
    fn case(&mut self, index: Option<usize>, shape: Option<&Shape>, payload: Option<&Val>) -> Result<()> {
        self.output.encode(&index.ok_or_else(mismatch)?)?;
        shape.zip(payload).map_or(Ok(()), |(shape, payload)| self.value(shape, payload))
    }

    /// wasmtime has checked the value against the type that `shape` was made from.
    pub fn value(&mut self, shape: &Shape, value: &Val) -> Result<()> {
        match (shape, value) {
            (_, Val::Bool(value)) => self.output.encode(value),
            (_, Val::S8(value)) => self.output.encode(value),
            (_, Val::U8(value)) => self.output.encode(value),
            (_, Val::S16(value)) => self.output.encode(value),
            (_, Val::U16(value)) => self.output.encode(value),
            (_, Val::S32(value)) => self.output.encode(value),
            (_, Val::U32(value)) => self.output.encode(value),
            (_, Val::S64(value)) => self.output.encode(value),
            (_, Val::U64(value)) => self.output.encode(value),
            (_, Val::Float32(value)) => self.output.encode(value),
            (_, Val::Float64(value)) => self.output.encode(value),
            (_, Val::Char(value)) => self.output.encode(value),
            (_, Val::String(value)) => self.output.encode(value),
            (Shape::List(shape), Val::List(items)) => {
                self.output.encode(&items.len())?;
                items.iter().try_for_each(|item| self.value(shape, item))
            }
            (Shape::Option(shape), Val::Option(value)) => {
                self.case(Some(value.is_some().into()), Some(shape), value.as_deref())
            }
            (Shape::Result(shape, _), Val::Result(Ok(value))) => self.case(Some(0), shape.as_deref(), value.as_deref()),
            (Shape::Result(_, shape), Val::Result(Err(error))) => {
                self.case(Some(1), shape.as_deref(), error.as_deref())
            }
            (Shape::Tuple(shapes), Val::Tuple(items)) => {
                shapes.iter().zip(items).try_for_each(|(shape, item)| self.value(shape, item))
            }
            (Shape::Record(shapes), Val::Record(fields)) => {
                shapes.iter().zip(fields).try_for_each(|((_, shape), (_, field))| self.value(shape, field))
            }
            (Shape::Variant(cases), Val::Variant(name, payload)) => {
                let index = cases.iter().position(|(case, _)| case == name);
                self.case(index, index.and_then(|index| cases[index].1.as_ref()), payload.as_deref())
            }
            (Shape::Enum(names), Val::Enum(name)) => self.case(names.iter().position(|case| case == name), None, None),
            (Shape::Buffer, Val::Resource(buffer)) => {
                self.buffers.push(*buffer);
                Ok(())
            }
            _ => Err(mismatch()),
        }
    }
}

fn mismatch() -> Error {
    Error::invalid("a value does not have its declared type")
}
