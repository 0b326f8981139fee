//! Reading accessors: packed, interleaved or sparse, with any component type.

use gltf::json::accessor::{ComponentType, sparse::Sparse};
use gltf::json::{Accessor, Index, buffer::View};
use mortise_sdk::{Context, Error, Result};

use crate::file::{item, known};
use crate::resources::{Bytes, Resources};

/// An accessor of `N` numbers an element. With `fewest < N` it may have fewer, and the rest are 1.
pub fn floats<const N: usize>(
    resources: &mut Resources,
    index: Index<Accessor>,
    fewest: usize,
) -> Result<Vec<[f32; N]>> {
    let accessor = item(&resources.file.accessors, index, "accessors")?;
    let mut read_floats = || {
        let (component, width) = format_of(accessor)?;
        if !(fewest..=N).contains(&width) {
            return Err(Error::invalid(format!("its elements have {width} numbers, where {N} are needed")));
        }
        let elements = read(resources, accessor, [0.0; N], |element| {
            let mut parts = element.chunks_exact(component.size());
            std::array::from_fn(|_| parts.next().map_or(1.0, |part| float(part, component, accessor.normalized)))
        })?;
        match elements.iter().position(|element| !element.iter().all(|part| part.is_finite())) {
            Some(position) => Err(Error::invalid(format!("element {position} is not a finite number"))),
            None => Ok(elements),
        }
    };
    read_floats().within(format_args!("`accessors[{index}]`"))
}

/// An accessor of vertex indices.
pub fn indices(resources: &mut Resources, index: Index<Accessor>) -> Result<Vec<u32>> {
    let accessor = item(&resources.file.accessors, index, "accessors")?;
    let read_indices = |format| match format {
        (ComponentType::U8 | ComponentType::U16 | ComponentType::U32, 1) => read(resources, accessor, 0, unsigned),
        _ => Err(Error::invalid("indices must be single unsigned integers")),
    };
    format_of(accessor).and_then(read_indices).within(format_args!("`accessors[{index}]`"))
}

/// The type of its numbers, and how many an element has.
fn format_of(accessor: &Accessor) -> Result<(ComponentType, usize)> {
    Ok((known(&accessor.component_type, "componentType")?.0, known(&accessor.type_, "type")?.multiplicity()))
}

fn read<T: Copy>(
    resources: &mut Resources,
    accessor: &Accessor,
    zero: T,
    decode: impl Fn(&[u8]) -> T,
) -> Result<Vec<T>> {
    let (component, width) = format_of(accessor)?;
    let (size, count) = (component.size() * width, accessor.count.0);
    let offset = accessor.byte_offset.unwrap_or_default().0;
    let stored = accessor.buffer_view.map(|view| Run::new(resources, view, offset, count, size)).transpose()?;
    let count = usize::try_from(count).unwrap_or(usize::MAX);
    resources.spend::<T>(count)?;
    let mut elements = stored.map_or_else(|| vec![zero; count], |run| run.elements().map(&decode).collect());

    if let Some(Sparse { count: replaced, indices, values, .. }) = &accessor.sparse {
        if replaced.0 > accessor.count.0 {
            return Err(Error::invalid("it has more sparse values than elements"));
        }
        let index_size = known(&indices.component_type, "sparse.indices.componentType")?.0.size();
        let indices = Run::new(resources, indices.buffer_view, indices.byte_offset.0, replaced.0, index_size)?;
        let values = Run::new(resources, values.buffer_view, values.byte_offset.0, replaced.0, size)?;
        for (index, value) in indices.elements().map(unsigned).zip(values.elements()) {
            let past_end = || Error::invalid(format!("the sparse index {index} is past its {count} elements"));
            *elements.get_mut(index as usize).ok_or_else(past_end)? = decode(value);
        }
    }
    Ok(elements)
}

/// Evenly spaced elements that are known to lie within a buffer view.
struct Run {
    bytes: Bytes,
    size: usize,
    stride: usize,
}

impl Run {
    fn new(resources: &mut Resources, view: Index<View>, offset: u64, count: u64, size: usize) -> Result<Self> {
        let bytes = resources.view(view)?;
        let stride = item(&resources.file.views, view, "bufferViews")?.byte_stride.map(|stride| stride.0);
        let stride = stride.filter(|stride| *stride != 0).unwrap_or(size);
        if stride < size {
            return Err(Error::invalid(format!("its elements of {size} bytes overlap at a stride of {stride}")));
        }
        let length =
            count.checked_sub(1).map_or(0, |gaps| gaps.saturating_mul(stride as u64).saturating_add(size as u64));
        let past_end = || Error::invalid(format!("its {count} elements pass the end of `bufferViews[{view}]`"));
        Ok(Self { bytes: bytes.part(offset, length).ok_or_else(past_end)?, size, stride })
    }

    fn elements(&self) -> impl Iterator<Item = &[u8]> {
        self.bytes.chunks(self.stride).map(|chunk| &chunk[..self.size])
    }
}

/// A little-endian number of up to four bytes.
fn unsigned(bytes: &[u8]) -> u32 {
    bytes.iter().rev().fold(0, |number, byte| number << 8 | u32::from(*byte))
}

fn float(bytes: &[u8], component: ComponentType, normalized: bool) -> f32 {
    let bits = unsigned(bytes);
    let (value, full) = match component {
        ComponentType::F32 => return f32::from_bits(bits),
        ComponentType::I8 => (f32::from(bits as i8), f32::from(i8::MAX)),
        ComponentType::U8 => (bits as f32, f32::from(u8::MAX)),
        ComponentType::I16 => (f32::from(bits as i16), f32::from(i16::MAX)),
        ComponentType::U16 => (bits as f32, f32::from(u16::MAX)),
        ComponentType::U32 => (bits as f32, u32::MAX as f32),
    };
    if normalized { (value / full).max(-1.0) } else { value }
}
