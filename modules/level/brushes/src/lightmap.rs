//! A second set of UVs, in which every face has a place of its own.

use guillotiere::{SimpleAtlasAllocator, size2};
use mortise_sdk::assets::Vertex;
use mortise_sdk::glam::{Vec2, Vec3};

use crate::meshes::{Chart, Mesh};

/// In a lightmap of the size that [`unwrap`] gives.
const TEXELS_PER_METRE: f32 = 8.0;
/// Texels around each chart.
const MARGIN: f32 = 1.0;
const LARGEST_CHART: f32 = 1024.0;

/// In texels, from its least corner.
fn flatten(chart: Chart, vertices: &[Vertex]) -> Vec<Vec2> {
    let (place, (u, v)) =
        (|index: usize| Vec3::from(vertices[index].position), Vec3::from(vertices[0].normal).any_orthonormal_pair());
    let flat: Vec<_> = match chart.columns {
        None => (0..vertices.len()).map(|index| Vec2::new(place(index).dot(u), place(index).dot(v))).collect(),
        Some(columns) => {
            let step = Vec2::new(place(0).distance(place(1)), place(0).distance(place(columns))).max(Vec2::splat(0.1));
            (0..vertices.len())
                .map(|index| Vec2::new((index % columns) as f32, (index / columns) as f32) * step)
                .collect()
        }
    };
    let [least, most] = [Vec2::min, Vec2::max].map(|pick| flat.iter().copied().reduce(pick).unwrap_or_default());
    let density = TEXELS_PER_METRE.min(LARGEST_CHART / (most - least).max_element());
    flat.into_iter().map(|point| (point - least) * density).collect()
}

/// For the vertices of all the meshes in turn, with the side of the lightmap in texels.
pub fn unwrap<'a>(meshes: impl Iterator<Item = &'a Mesh<'a>>) -> (Vec<Vec2>, i32) {
    let of_mesh = |mesh: &'a Mesh<'a>| {
        let ends = mesh.charts.iter().skip(1).map(|next| next.first).chain([mesh.vertices.len()]);
        mesh.charts
            .iter()
            .zip(ends)
            .filter(|(chart, end)| chart.first < *end)
            .map(|(chart, end)| flatten(*chart, &mesh.vertices[chart.first..end]))
    };
    let charts = Vec::from_iter(meshes.flat_map(of_mesh));
    let size =
        |index: usize| (charts[index].iter().copied().fold(Vec2::ZERO, Vec2::max) + 2.0 * MARGIN).ceil().as_ivec2();
    let (mut order, mut corners, mut side) = (Vec::from_iter(0..charts.len()), vec![Vec2::ZERO; charts.len()], 16);
    order.sort_by_cached_key(|index| -size(*index).max_element());
    loop {
        let mut atlas = SimpleAtlasAllocator::new(size2(side, side));
        let mut place = |index: usize| {
            atlas
                .allocate(size2(size(index).x, size(index).y))
                .map(|at| corners[index] = Vec2::new(at.min.x as f32, at.min.y as f32))
        };
        if order.iter().all(|index| place(*index).is_some()) {
            return (
                charts
                    .iter()
                    .zip(corners)
                    .flat_map(|(chart, corner)| chart.iter().map(move |it| (it + corner + MARGIN) / side as f32))
                    .collect(),
                side,
            );
        }
        side += (side / 8).max(16) / 16 * 16;
    }
}
