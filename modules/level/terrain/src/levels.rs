//! Coarser triangles for a chunk. Every level keeps each sample of the chunk's edge, so neighbours at
//! any two levels meet with no crack.

/// The triangles of a grid of `columns` x `rows` cells, with about `step` cells to each of its squares.
/// None if it is too narrow for that.
pub fn triangles(columns: u32, rows: u32, step: u32) -> Option<Vec<u32>> {
    let cuts = |cells: u32| {
        (cells >= step).then(|| Vec::from_iter((0..cells / step).map(|index| index * step).chain([cells])))
    };
    let (across, down, at) = (cuts(columns)?, cuts(rows)?, |x: u32, z: u32| z * (columns + 1) + x);
    let mut indices = Vec::new();
    for (&[top, bottom], &[left, right]) in
        down.array_windows().flat_map(|z| across.array_windows().map(move |x| (z, x)))
    {
        // The samples of one side, without its last: all of them on the chunk's edge, or else the first.
        let side = |from: u32, to: u32, is_edge: bool| {
            (0..if is_edge { from.abs_diff(to) } else { 1 })
                .map(move |step| if to > from { from + step } else { from - step })
        };
        let rim: Vec<_> = (side(top, bottom, left == 0).map(|z| at(left, z)))
            .chain(side(left, right, bottom == rows).map(|x| at(x, bottom)))
            .chain(side(bottom, top, right == columns).map(|z| at(right, z)))
            .chain(side(right, left, top == 0).map(|x| at(x, top)))
            .collect();
        if let [a, b, c, d] = rim[..] {
            indices.extend([a, b, c, a, c, d]);
        } else {
            let middle = at(left.midpoint(right), top.midpoint(bottom));
            indices.extend((0..rim.len()).flat_map(|index| [middle, rim[index], rim[(index + 1) % rim.len()]]));
        }
    }
    Some(indices)
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn a_level_faces_up_and_is_open_only_along_the_finest_edge() {
        for (columns, rows, step) in [(64, 64, 2), (64, 64, 16), (64, 7, 4), (9, 11, 8)] {
            let indices = triangles(columns, rows, step).unwrap();
            let place = |index: u32| [index % (columns + 1), index / (columns + 1)].map(i64::from);
            let (mut doubled_area, mut edges) = (0, HashSet::new());
            for &[a, b, c] in indices.as_chunks().0 {
                let [[ax, az], [bx, bz], [cx, cz]] = [a, b, c].map(place);
                let turn = (bz - az) * (cx - ax) - (bx - ax) * (cz - az);
                assert!(turn > 0);
                doubled_area += turn;
                edges.extend([(a, b), (b, c), (c, a)]);
            }
            let open: Vec<_> = edges.iter().filter(|(from, to)| !edges.contains(&(*to, *from))).collect();
            assert_eq!((doubled_area, open.len()), ((2 * columns * rows).into(), 2 * (columns + rows) as usize));
            assert!(open.iter().all(|(from, to)| [1, columns + 1].contains(&from.abs_diff(*to))));
        }
        assert!(triangles(64, 3, 4).is_none());
    }
}
