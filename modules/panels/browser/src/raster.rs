//! Drawing thumbnails on the CPU. The renderer has one scene and belongs to the main thread.

use std::rc::Rc;

use mortise_sdk::api::math::{Bounds, Color};
use mortise_sdk::assets::Vertex;
use mortise_sdk::glam::{EulerRot, Quat, Vec2, Vec3, Vec3Swizzles, Vec4, vec2};

/// Pixels along a thumbnail's side. It is shown at about half that, which smooths its edges.
pub const SIDE: usize = 136;
pub const BYTES: usize = SIDE * SIDE * 4;

/// sRGB. A thumbnail's alpha is premultiplied, and a texture's straight.
pub type Pixel = [u8; 4];

pub struct Texture {
    pub width: usize,
    pub height: usize,
    pub pixels: Vec<Pixel>,
}

pub struct Paint {
    /// Linear.
    pub color: Vec4,
    pub texture: Option<Rc<Texture>>,
}

pub struct Triangle {
    pub corners: [Vertex; 3],
    pub paint: Rc<Paint>,
}

impl Texture {
    /// From 0 to 1. It repeats.
    fn at(&self, place: Vec2) -> Vec4 {
        let [x, y] = [(place.x, self.width), (place.y, self.height)]
            .map(|(share, count)| (share.rem_euclid(1.0) * count as f32) as usize % count.max(1));
        self.pixels.get(y * self.width + x).map_or(Vec4::ONE, |pixel| Vec4::from(pixel.map(f32::from)) / 255.0)
    }
}

fn pixel(color: Vec4) -> Pixel {
    (color * 255.0).round().to_array().map(|channel| channel as u8)
}

/// An image, whole and in proportion.
pub fn shrink(image: &Texture) -> Vec<Pixel> {
    let size = vec2(image.width as f32, image.height as f32);
    let average = |index: usize| {
        let sample = |part: u8| {
            let place = vec2((index % SIDE) as f32, (index / SIDE) as f32)
                + (vec2(f32::from(part % 4), f32::from(part / 4)) + 0.5) / 4.0;
            let place = (place / SIDE as f32 - 0.5) * size.max_element() / size + 0.5;
            let color = if place.clamp(Vec2::ZERO, Vec2::ONE) == place { image.at(place) } else { Vec4::ZERO };
            (color * color.w).with_w(color.w)
        };
        pixel((0..16).map(sample).sum::<Vec4>() / 16.0)
    };
    (0..SIDE * SIDE).map(average).collect()
}

/// The triangles from above and to one side, filling the picture. None if there is nothing to see.
pub fn draw(triangles: &[Triangle]) -> Option<Vec<Pixel>> {
    let (turn, light) = (Quat::from_euler(EulerRot::XYZ, 0.45, -0.6, 0.0), Vec3::new(-0.4, 0.7, 0.6).normalize());
    let seen = |vertex: &Vertex| turn * Vec3::from(vertex.position);
    let bounds = Bounds::around(triangles.iter().flat_map(|triangle| &triangle.corners).map(seen))?;
    let scale = Some(0.9 * SIDE as f32 / bounds.size().xy().max_element()).filter(|scale| scale.is_finite())?;
    let (mut pixels, mut depths) = (vec![[0; 4]; SIDE * SIDE], vec![f32::MIN; SIDE * SIDE]);
    for Triangle { corners, paint } in triangles {
        let points = corners.each_ref().map(|corner| (seen(corner) - bounds.center()) * scale);
        let normal = (points[1] - points[0]).cross(points[2] - points[0]).normalize_or_zero();
        let shade = 0.3 + 0.85 * (normal * normal.z.signum()).dot(light).max(0.0);
        let [a, b, c] = points.map(|point| vec2(point.x, -point.y) + SIDE as f32 / 2.0);
        let [min, max] = [a.min(b).min(c), a.max(b).max(c)]
            .map(|corner| corner.clamp(Vec2::ZERO, Vec2::splat(SIDE as f32 - 1.0)).as_uvec2());
        for (x, y) in (min.y..=max.y).flat_map(|y| (min.x..=max.x).map(move |x| (x, y))) {
            let (at, index) = (vec2(x as f32, y as f32) + 0.5, y as usize * SIDE + x as usize);
            let weights = Vec3::new((b - at).perp_dot(c - at), (c - at).perp_dot(a - at), (a - at).perp_dot(b - at))
                / (b - a).perp_dot(c - a);
            let depth = weights.dot(points.map(|point| point.z).into());
            if !(weights.cmpge(Vec3::ZERO).all() && depth > depths[index]) {
                continue;
            }
            let uv = (0..3).map(|corner| Vec2::from(corners[corner].uv) * weights[corner]).sum();
            let texel =
                paint.texture.as_ref().map_or(Vec4::ONE, |texture| Color::from(texture.at(uv).to_array()).to_linear());
            if texel.w >= 0.5 {
                let Color { red, green, blue, .. } =
                    Color::from_linear(texel * paint.color * Vec4::from(corners[0].color) * shade);
                (pixels[index], depths[index]) = (pixel(Vec4::new(red, green, blue, 1.0)), depth);
            }
        }
    }
    Some(pixels)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearer_triangle_shows_whatever_the_order_and_the_corners_stay_clear() {
        let triangle = |z: f32, color: Vec4| Triangle {
            corners: [[-9.0, -9.0, z], [9.0, -9.0, z], [0.0, 9.0, z]].map(|position| Vertex {
                position,
                normal: [0.0; 3],
                uv: [0.0; 2],
                color: [1.0; 4],
            }),
            paint: Rc::new(Paint { color, texture: None }),
        };
        for order in [[0.0, 1.0], [1.0, 0.0]] {
            let pixels = draw(&order.map(|z| triangle(z, Vec4::new(z, 1.0 - z, 0.0, 1.0)))).unwrap();
            assert!(matches!(pixels[SIDE * SIDE / 2 + SIDE / 2], [100..=255, 0, 0, 255]));
            assert_eq!(pixels[0], [0; 4]);
        }
        assert!(draw(&[]).is_none());
    }

    #[test]
    fn a_wide_image_keeps_its_shape() {
        let pixels = shrink(&Texture { width: 2, height: 1, pixels: vec![[255, 0, 0, 255], [0, 0, 255, 128]] });
        let middle = SIDE * SIDE / 2;
        assert_eq!(
            [pixels[0], pixels[middle + 5], pixels[middle + SIDE - 5]],
            [[0; 4], [255, 0, 0, 255], [0, 0, 128, 128]]
        );
    }
}
