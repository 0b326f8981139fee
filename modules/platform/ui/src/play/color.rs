//! A colour swatch and its picker.

use egui::color_picker::{Alpha, color_picker_hsva_2d, show_color_at};
use egui::ecolor::Hsva;
use egui::{Popup, PopupCloseBehavior, Rect, Sense, Ui, vec2};
use mortise_sdk::api::math::Color;
use mortise_sdk::glam::Vec3;

use super::{Player, buttons, fields, text};
use crate::recording::Node;
use crate::replies::Reply;
use crate::theme::{self, INSET};

const LEAST_SWATCH: f32 = 24.0;
const PICKER_WIDTH: f32 = 276.0;

impl Player<'_> {
    pub(super) fn color(&mut self, ui: &Ui, node: &Node, value: Color, with_alpha: bool, rect: Rect) {
        let response = ui.interact(rect, node.id, Sense::click());
        let opaque = theme::color32(value.with_alpha(1.0));
        let code = format!("#{:02X}{:02X}{:02X}", opaque.r(), opaque.g(), opaque.b());
        let code_width = text::width(ui, &code, theme::MONOSPACE) + 2.0 * INSET;
        fields::paint_well(ui, rect, None);
        let mut swatch = rect.shrink(3.0);
        if code_width + LEAST_SWATCH <= rect.width() {
            swatch.max.x = rect.right() - code_width;
            text::paint_centered(
                ui,
                &code,
                theme::MONOSPACE,
                theme::of(ui).text_label,
                rect.with_min_x(swatch.right()),
            );
        }
        if with_alpha && value.alpha < 1.0 && swatch.is_positive() {
            show_color_at(ui.painter(), theme::color32(value), swatch);
        } else {
            ui.painter().rect_filled(swatch, 2, opaque);
        }
        buttons::focus_ring(ui, &response, rect);
        let response = self.shown(ui, node, response, &code, false);

        let picked = self.memory.picked_color.take_if(|(id, _)| *id == node.id);
        Popup::from_toggle_button_response(&response)
            .gap(2.0)
            .close_behavior(PopupCloseBehavior::CloseOnClickOutside)
            .show(|ui| {
                let before = picked.map_or_else(|| to_hsva(value), |(_, hsva)| hsva);
                let mut hsva = before;
                ui.spacing_mut().slider_width = PICKER_WIDTH;
                ui.spacing_mut().interact_size = vec2(40.0, 18.0);
                color_picker_hsva_2d(ui, &mut hsva, if with_alpha { Alpha::OnlyBlend } else { Alpha::Opaque });
                self.memory.picked_color = Some((node.id, hsva));
                if hsva.to_rgb() != before.to_rgb() || with_alpha && hsva.a != before.a {
                    let alpha = if with_alpha { hsva.a } else { value.alpha };
                    self.replies
                        .send(node.id, Reply::Color(Color::from_linear(Vec3::from(hsva.to_rgb()).extend(alpha))));
                }
            });
    }
}

fn to_hsva(color: Color) -> Hsva {
    let [red, green, blue, alpha] =
        color.to_linear().to_array().map(|part| if part > 0.0 { part.min(1.0) } else { 0.0 });
    Hsva::from_rgba_unmultiplied(red, green, blue, alpha)
}
