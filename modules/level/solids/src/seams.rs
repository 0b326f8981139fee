//! Joining facets, so that no corner of one lies inside an edge of another and the picture has no cracks.

use mortise_sdk::glam::DVec3;

use crate::plane::{Aabb, edges};
use crate::union::{Facet, SAME};

/// Gives a brush's fragments the corners of all `others` that touch them. Corners that nearly coincide become the
/// least of them, which every brush there agrees on.
pub fn join<'a>(fragments: &'a [Facet], bounds: &Aabb, others: impl Iterator<Item = &'a Facet>) -> Vec<Facet> {
    if fragments.is_empty() {
        return Vec::new();
    }
    let reach = bounds.grown(2.0 * SAME);
    let near = Vec::from_iter(
        fragments.iter().chain(others).flat_map(|facet| &facet.corners).copied().filter(|corner| reach.holds(*corner)),
    );
    let (mut facets, mut on_face) = (Vec::with_capacity(fragments.len()), Vec::new());
    for face in fragments.chunk_by(|one, next| one.face == next.face) {
        let (normal, anchor) = (face[0].normal, face[0].corners[0]);
        on_face.clear();
        on_face.extend(near.iter().filter(|corner| (*corner - anchor).dot(normal).abs() <= 2.0 * SAME));
        on_face.sort_unstable_by(|one: &DVec3, other| {
            one.x.total_cmp(&other.x).then(one.y.total_cmp(&other.y)).then(one.z.total_cmp(&other.z))
        });
        on_face.dedup();
        facets.extend(face.iter().filter_map(|fragment| sew(fragment, &on_face)));
    }
    facets
}

/// `corners` are sorted. None for a sliver that welding closes up.
fn sew(fragment: &Facet, corners: &[DVec3]) -> Option<Facet> {
    let between = |least: f64, most: f64| {
        let first = corners.partition_point(|corner| corner.x < least - SAME);
        corners[first..].iter().copied().take_while(move |corner| corner.x <= most + SAME)
    };
    let welded = |point: DVec3| {
        between(point.x, point.x).find(|corner| corner.distance_squared(point) <= SAME * SAME).unwrap_or(point)
    };
    let (mut outline, mut on_edge, mut has_seams) = (Vec::with_capacity(fragment.corners.len() + 2), Vec::new(), false);
    for (from, to) in edges(&fragment.corners) {
        let (length, way) = (from.distance(to), (to - from).normalize_or_zero());
        let along = between(from.x.min(to.x), from.x.max(to.x)).map(|corner| ((corner - from).dot(way), corner));
        on_edge.extend(along.filter(|(at, corner)| {
            *at > SAME && *at < length - SAME && corner.distance_squared(from + way * *at) <= SAME * SAME
        }));
        on_edge.sort_unstable_by(|one: &(f64, DVec3), other| one.0.total_cmp(&other.0));
        has_seams |= !on_edge.is_empty();
        outline.push(welded(from));
        outline.extend(on_edge.drain(..).map(|(_, corner)| welded(corner)));
    }
    outline.dedup();
    outline.truncate(outline.len() - usize::from(outline.first() == outline.last()));
    (outline.len() >= 3).then_some(Facet { corners: outline, has_seams, ..*fragment })
}

impl Facet {
    /// Its corners and perhaps its middle, and triangles over those. With seams they meet in the middle, so that none
    /// is flat.
    pub fn triangles(&self) -> (impl Iterator<Item = DVec3>, impl Iterator<Item = [u32; 3]> + use<>) {
        let (count, has_seams) = (self.corners.len() as u32, self.has_seams);
        let middle = has_seams.then(|| self.corners.iter().sum::<DVec3>() / f64::from(count));
        let (hub, rim) = if has_seams { (count, 0..count) } else { (0, 1..count - 1) };
        (self.corners.iter().copied().chain(middle), rim.map(move |corner| [hub, corner, (corner + 1) % count]))
    }
}
