//! Colours, sizes and fonts.

use std::num::NonZeroUsize;
use std::sync::Arc;

use egui::style::{ScrollAnimation, ScrollStyle};
use egui::{
    Color32, Context, CornerRadius, FontData, FontDefinitions, FontFamily, FontId, Margin, Shadow, Stroke, Style,
    SurrenderFocusOn, TextStyle, Theme, vec2,
};
use mortise_sdk::api::log::Level;
use mortise_sdk::api::math::Color;

const fn hex(rgb: u32) -> Color32 {
    Color32::from_rgb((rgb >> 16) as u8, (rgb >> 8) as u8, rgb as u8)
}

/// Behind the bars and between the panels.
pub const BACKDROP: Color32 = hex(0x15171b);
pub const PANEL: Color32 = hex(0x24272e);
/// Section headers, and rows under the pointer.
pub const RAISED: Color32 = hex(0x2e323b);
pub const POPUP: Color32 = hex(0x2a2e36);
/// Fields are sunk into the panel.
pub const WELL: Color32 = hex(0x191b20);
pub const WELL_HOVERED: Color32 = hex(0x1e2127);
pub const BUTTON: Color32 = hex(0x393e49);
pub const BUTTON_HOVERED: Color32 = hex(0x464c5a);
pub const LINE: Color32 = hex(0x383d47);
pub const TEXT: Color32 = hex(0xdadee6);
pub const TEXT_STRONG: Color32 = hex(0xf5f7fa);
pub const TEXT_LABEL: Color32 = hex(0xb0b7c4);
pub const TEXT_FAINT: Color32 = hex(0x8c94a3);
pub const ACCENT: Color32 = hex(0x3a72d8);
pub const ACCENT_BRIGHT: Color32 = hex(0x5b93f5);
pub const SELECTED: Color32 = hex(0x2f4c7f);
pub const WARNING: Color32 = hex(0xf0c063);
pub const ERROR: Color32 = hex(0xf58079);

/// The height of a one-line widget, in points.
pub const LINE_HEIGHT: f32 = 22.0;
/// Between widgets.
pub const GAP: f32 = 4.0;
/// Between a panel's edge and its widgets.
pub const PADDING: f32 = 10.0;
/// Between a widget's edge and its text.
pub const INSET: f32 = 7.0;
pub const RADIUS: u8 = 4;
pub const PANEL_RADIUS: u8 = 6;

const STRONG_FAMILY: &str = "strong";

pub const BODY: FontId = FontId::proportional(13.0);
pub const SMALL: FontId = FontId::proportional(12.0);
pub const MONOSPACE: FontId = FontId::monospace(12.0);

pub fn strong(size: f32) -> FontId {
    FontId::new(size, FontFamily::Name(STRONG_FAMILY.into()))
}

pub fn level_color(level: Level) -> Color32 {
    match level {
        Level::Debug => TEXT_FAINT,
        Level::Info => TEXT,
        Level::Warning => WARNING,
        Level::Error => ERROR,
    }
}

pub fn color32(color: Color) -> Color32 {
    let [red, green, blue, alpha] =
        [color.red, color.green, color.blue, color.alpha].map(|part| (part * 255.0).round() as u8);
    Color32::from_rgba_unmultiplied(red, green, blue, alpha)
}

/// Black or white, whichever reads better on a colour.
pub fn text_on(color: Color32) -> Color32 {
    if color.intensity() > 0.55 { BACKDROP } else { TEXT_STRONG }
}

/// A context with Mortise's look and feel.
pub fn context() -> Context {
    let context = Context::default();
    context.set_fonts(fonts());
    context.set_theme(Theme::Dark);
    context.all_styles_mut(style);
    context.options_mut(|options| {
        // A recording is played once; passes are the host's business.
        options.max_passes = NonZeroUsize::MIN;
        options.zoom_with_keyboard = false;
        options.warn_on_id_clash = false;
        // A field reports its text before the click that leaves it can take the field away.
        options.input_options.surrender_focus_on = SurrenderFocusOn::Presses;
        options.input_options.max_click_duration = f64::INFINITY;
        options.input_options.max_double_click_delay = 0.4;
    });
    context
}

fn fonts() -> FontDefinitions {
    let mut fonts = FontDefinitions::default();
    let fallbacks = fonts.families.get(&FontFamily::Proportional).cloned().unwrap_or_default();
    let faces: [(_, _, &[u8]); 2] = [
        (FontFamily::Proportional, "Inter", include_bytes!("../fonts/Inter-Regular.otf")),
        (FontFamily::Name(STRONG_FAMILY.into()), "Inter SemiBold", include_bytes!("../fonts/Inter-SemiBold.otf")),
    ];
    for (family, name, bytes) in faces {
        fonts.font_data.insert(name.to_owned(), Arc::new(FontData::from_static(bytes)));
        fonts.families.insert(family, [&[name.to_owned()], &fallbacks[..]].concat());
    }
    fonts
}

fn style(style: &mut Style) {
    style.text_styles.extend([
        (TextStyle::Body, BODY),
        (TextStyle::Button, BODY),
        (TextStyle::Small, SMALL),
        (TextStyle::Monospace, MONOSPACE),
    ]);
    // Nothing moves by itself, so an idle editor needs no frames.
    style.animation_time = 0.0;
    style.scroll_animation = ScrollAnimation::none();
    style.visuals.text_cursor.blink = false;
    style.interaction.selectable_labels = false;
    style.interaction.interact_radius = 2.0;

    let spacing = &mut style.spacing;
    spacing.item_spacing = vec2(GAP, GAP);
    spacing.button_padding = vec2(INSET, 3.0);
    spacing.interact_size.y = LINE_HEIGHT;
    spacing.menu_margin = Margin::same(6);
    spacing.tooltip_width = 420.0;
    spacing.scroll =
        ScrollStyle { bar_width: 7.0, floating_width: 4.0, dormant_handle_opacity: 0.25, ..ScrollStyle::floating() };
    spacing.scroll.fade.strength = 0.0;

    let visuals = &mut style.visuals;
    visuals.panel_fill = PANEL;
    visuals.window_fill = POPUP;
    visuals.extreme_bg_color = WELL;
    visuals.window_stroke = Stroke::new(1.0_f32, BUTTON_HOVERED);
    visuals.menu_corner_radius = PANEL_RADIUS.into();
    visuals.popup_shadow = Shadow { offset: [0, 6], blur: 18, spread: 0, color: Color32::from_black_alpha(110) };
    visuals.selection.bg_fill = SELECTED;
    visuals.selection.stroke = Stroke::new(1.0_f32, TEXT_STRONG);
    visuals.text_cursor.stroke = Stroke::new(1.5_f32, ACCENT_BRIGHT);
    visuals.disabled_alpha = 0.4;
    let widgets = &mut visuals.widgets;
    for (state, fill, text) in [
        (&mut widgets.noninteractive, PANEL, TEXT),
        (&mut widgets.inactive, BUTTON, TEXT),
        (&mut widgets.hovered, BUTTON_HOVERED, TEXT_STRONG),
        (&mut widgets.active, ACCENT, TEXT_STRONG),
        (&mut widgets.open, BUTTON_HOVERED, TEXT_STRONG),
    ] {
        (state.bg_fill, state.weak_bg_fill, state.fg_stroke.color) = (fill, fill, text);
        (state.bg_stroke, state.corner_radius, state.expansion) = (Stroke::NONE, RADIUS.into(), 0.0);
    }
}

pub fn dock(base: &Style) -> egui_dock::Style {
    let mut style = egui_dock::Style::from_egui(base);
    style.dock_area_padding = None;
    style.main_surface_border_stroke = Stroke::NONE;
    style.separator.width = GAP;
    style.separator.extra = 90.0;
    style.separator.color_idle = BACKDROP;
    style.separator.color_hovered = BUTTON_HOVERED;
    style.separator.color_dragged = ACCENT;
    style.tab_bar.height = 28.0;
    style.tab_bar.bg_fill = BACKDROP;
    style.tab_bar.hline_color = Color32::TRANSPARENT;
    style.tab_bar.inner_margin = Margin::ZERO;
    style.overlay.selection_color = ACCENT.gamma_multiply(0.35);
    style.overlay.button_color = ACCENT_BRIGHT;
    style.overlay.button_border_stroke = Stroke::new(1.0_f32, ACCENT_BRIGHT);

    let tab = &mut style.tab;
    tab.spacing = 2.0;
    tab.minimum_width = Some(84.0);
    tab.tab_body.inner_margin = Margin::ZERO;
    tab.tab_body.stroke = Stroke::NONE;
    tab.tab_body.bg_fill = PANEL;
    tab.tab_body.corner_radius = CornerRadius { nw: 0, ..PANEL_RADIUS.into() };
    for (state, fill, text) in [
        (&mut tab.active, PANEL, TEXT_STRONG),
        (&mut tab.focused, PANEL, TEXT_STRONG),
        (&mut tab.active_with_kb_focus, PANEL, ACCENT_BRIGHT),
        (&mut tab.focused_with_kb_focus, PANEL, ACCENT_BRIGHT),
        (&mut tab.inactive, Color32::TRANSPARENT, TEXT_FAINT),
        (&mut tab.inactive_with_kb_focus, Color32::TRANSPARENT, ACCENT_BRIGHT),
        (&mut tab.hovered, WELL_HOVERED, TEXT),
    ] {
        (state.bg_fill, state.text_color, state.outline_color) = (fill, text, Color32::TRANSPARENT);
        state.corner_radius = CornerRadius { sw: 0, se: 0, ..PANEL_RADIUS.into() };
    }
    style
}
