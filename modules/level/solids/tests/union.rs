//! The union's surface against what geometry says it is.

use std::collections::HashMap;

use mortise_sdk::glam::{DAffine3, DVec3};
use mortise_solids::Operation::{self, Add, Subtract};
use mortise_solids::shapes::{self, Shape};
use mortise_solids::{Aabb, Brush, Face, Member, Union, area_vector};

type Placed = (Brush, DAffine3);

fn shape(shape: Shape, min: [f64; 3], max: [f64; 3], operation: Operation) -> Placed {
    let points = shape.fill(Aabb { min: min.into(), max: max.into() }, 5);
    (Brush { operation, ..shapes::brush(&points[0], "").expect("a solid") }, DAffine3::IDENTITY)
}

fn block(min: [f64; 3], max: [f64; 3], operation: Operation) -> Placed {
    shape(Shape::Box, min, max, operation)
}

fn member((brush, matrix): &Placed, rank: usize) -> Option<Member> {
    Some(Member { solid: brush.solid_after(matrix).expect("a solid"), operation: brush.operation, rank })
}

fn unite(brushes: &[Placed]) -> Surface {
    let mut union = Union::default();
    brushes.iter().enumerate().for_each(|(rank, brush)| union.set(rank, member(brush, rank)));
    Surface::of(&mut union, brushes.len())
}

struct Surface(Vec<[DVec3; 3]>);

impl Surface {
    fn of(union: &mut Union<usize>, count: usize) -> Self {
        union.bake();
        let facets = (0..count).filter_map(|key| union.get(&key)).flat_map(|(_, facets)| facets);
        let triangles = facets.flat_map(|facet| {
            let (corners, triangles) = facet.triangles();
            let corners = Vec::from_iter(corners);
            triangles.map(move |triangle| triangle.map(|corner| corners[corner as usize]))
        });
        Self(triangles.collect())
    }

    fn volume(&self) -> f64 {
        self.0.iter().map(|it| area_vector(it).dot(it[0] - self.0[0][0])).sum::<f64>() / 3.0
    }

    fn area(&self) -> f64 {
        self.0.iter().map(|it| area_vector(it).length()).sum()
    }

    /// Every edge runs as often one way as the other, to the last bit. A hole breaks that, and so does a corner that lies
    /// inside an edge.
    fn is_closed(&self) -> bool {
        let (bits, mut balance) = (|point: DVec3| (point + 0.0).to_array().map(f64::to_bits), HashMap::new());
        for (from, to) in self.0.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]) {
            *balance.entry((bits(from), bits(to))).or_insert(0) += 1;
            *balance.entry((bits(to), bits(from))).or_insert(0) -= 1;
        }
        balance.values().all(|count| *count == 0)
    }

    /// By the solid angle that it fills from there.
    fn holds(&self, point: DVec3) -> bool {
        let angle = |triangle: &[DVec3; 3]| {
            let [a, b, c] = triangle.map(|corner| (corner - point).normalize());
            a.dot(b.cross(c)).atan2(1.0 + a.dot(b) + b.dot(c) + c.dot(a))
        };
        self.0.iter().map(angle).sum::<f64>() > std::f64::consts::PI
    }

    #[track_caller]
    fn encloses(&self, volume: f64) {
        assert!(self.is_closed(), "it is open");
        assert!((self.volume() / volume - 1.0).abs() < 1e-8, "{} is not {volume}", self.volume());
    }
}

#[test]
fn a_room_stays_closed_while_a_wall_slides() {
    let room = [
        block([0.0, -1.0, 0.0], [10.0, 0.0, 10.0], Add),
        block([0.0; 3], [10.0, 3.0, 1.0], Add),
        block([0.0, 0.0, 9.0], [10.0, 3.0, 10.0], Add),
        block([0.0; 3], [1.0, 3.0, 10.0], Add),
    ];
    let (mut union, mut wall) = (Union::default(), block([9.0, 0.0, 0.0], [10.0, 3.0, 10.0], Add));
    room.iter().enumerate().for_each(|(rank, brush)| union.set(rank, member(brush, rank)));
    for _ in 0..=90 {
        union.set(4, member(&wall, 4));
        let showing = (9.0 + wall.1.translation.x).min(1.0);
        Surface::of(&mut union, 5).encloses(100.0 + 60.0 + 24.0 + 24.0 * showing);
        wall.1.translation.x -= 0.1;
    }
}

#[test]
fn cuts_that_share_a_plane_leave_a_closed_solid() {
    let cuts = [block([1.0, 2.0, 1.0], [5.0, 8.0, 5.0], Subtract), block([3.0, 2.0, 3.0], [7.0, 8.0, 7.0], Subtract)];
    unite(&[&[block([0.0; 3], [8.0; 3], Add)][..], &cuts].concat()).encloses(512.0 - 6.0 * 28.0);
}

#[test]
fn a_plane_that_barely_tilts_takes_off_its_sliver() {
    let ((mut cube, matrix), drop) = (block([0.0; 3], [2.0; 3], Add), 2.0 * 0.001_f64.to_radians().tan());
    let points = [[0.0, 2.0, 0.0], [2.0, 2.0 - drop, 0.0], [0.0, 2.0, 2.0]].map(DVec3::from);
    cube.faces.push(Face { points, ..Face::default() });
    unite(&[(cube, matrix)]).encloses(8.0 - 2.0 * drop);
}

#[test]
fn turned_spikes_are_the_same_anywhere() {
    let spikes = |units: f64| {
        let matrix = DAffine3::from_translation(DVec3::splat(units)) * DAffine3::from_rotation_y(17_f64.to_radians());
        unite(&[0.0, 0.5, 1.0].map(|x| (shape(Shape::Cone, [x, 0.0, 0.0], [x + 1.0, 4.0, 1.0], Add).0, matrix)))
    };
    for moved in [0.37, 8000.37].map(spikes) {
        moved.encloses(spikes(0.0).volume());
        assert!((moved.area() / spikes(0.0).area() - 1.0).abs() < 1e-8);
    }
}

#[test]
fn a_large_box_takes_the_corners_of_small_neighbours() {
    let small = [0.0, 2.0].map(|z| block([4.0, 0.0, z], [6.0, 2.0, z + 2.0], Add));
    let surface = unite(&[&[block([0.0; 3], [4.0; 3], Add)][..], &small].concat());
    surface.encloses(80.0);
    assert!((surface.area() - 120.0).abs() < 1e-9, "no face is left inside");
}

#[test]
fn random_brushes_agree_with_sampling_and_edits_with_a_whole_bake() {
    let mut state = 8_u64;
    let mut random = move || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 11) as f64 / (1_u64 << 53) as f64
    };
    for round in 0..60 {
        let (mut union, mut brushes) = (Union::default(), Vec::<Placed>::new());
        for rank in 0..12 {
            // Whole numbers make many faces share planes.
            let min = [(); 3].map(|()| (random() * 4.0).floor());
            let max = min.map(|least| least + 1.0 + (random() * 3.0).floor());
            let kind = [Shape::Box, Shape::Box, Shape::Wedge, Shape::Cylinder][(random() * 4.0) as usize];
            let (brush, _) = shape(kind, min, max, if rank > 0 && random() < 0.35 { Subtract } else { Add });
            let turn = if round % 3 == 0 { random() * 0.5 } else { 0.0 };
            union.set(
                rank,
                member(brushes.push_mut((brush, DAffine3::from_axis_angle(DVec3::ONE.normalize(), turn))), rank),
            );
            union.bake();
        }
        let (edited, whole) = (Surface::of(&mut union, 12), unite(&brushes));
        assert!(whole.is_closed() && edited.0 == whole.0, "round {round}");
        let solids = Vec::from_iter(brushes.iter().filter_map(|brush| member(brush, 0)));
        for point in (0..100).map(|_| DVec3::new(random(), random(), random()) * 6.0) {
            let last = solids.iter().rfind(|it| it.solid.distance(point) < 0.0);
            assert_eq!(whole.holds(point), last.is_some_and(|it| it.operation == Add), "round {round} at {point}");
        }
    }
}
