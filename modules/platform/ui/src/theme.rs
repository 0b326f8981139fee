//! Colours, sizes and fonts.

use std::num::NonZeroUsize;
use std::sync::Arc;

use egui::style::{ScrollAnimation, ScrollStyle};
use egui::{
    Color32, Context, CornerRadius, FontData, FontDefinitions, FontFamily, FontId, Margin, Shadow, Stroke, Style,
    SurrenderFocusOn, TextStyle, Theme, Ui, vec2,
};
use mortise_sdk::api::log::Level;
use mortise_sdk::api::math::Color;

const fn hex(rgb: u32) -> Color32 {
    Color32::from_rgb((rgb >> 16) as u8, (rgb >> 8) as u8, rgb as u8)
}

pub struct Colors {
    /// Behind the bars and between the panels.
    pub backdrop: Color32,
    pub panel: Color32,
    /// Section headers, and rows under the pointer.
    pub raised: Color32,
    pub popup: Color32,
    /// Fields are sunk into the panel.
    pub well: Color32,
    pub well_hovered: Color32,
    pub button: Color32,
    pub button_hovered: Color32,
    pub line: Color32,
    pub text: Color32,
    pub text_strong: Color32,
    pub text_label: Color32,
    pub text_faint: Color32,
    pub accent: Color32,
    pub accent_bright: Color32,
    pub selected: Color32,
    pub warning: Color32,
    pub error: Color32,
}

const DARK: Colors = Colors {
    backdrop: hex(0x15171b),
    panel: hex(0x24272e),
    raised: hex(0x2e323b),
    popup: hex(0x2a2e36),
    well: hex(0x191b20),
    well_hovered: hex(0x1e2127),
    button: hex(0x393e49),
    button_hovered: hex(0x464c5a),
    line: hex(0x383d47),
    text: hex(0xdadee6),
    text_strong: hex(0xf5f7fa),
    text_label: hex(0xb0b7c4),
    text_faint: hex(0x8c94a3),
    accent: hex(0x3a72d8),
    accent_bright: hex(0x5b93f5),
    selected: hex(0x2f4c7f),
    warning: hex(0xf0c063),
    error: hex(0xf58079),
};

const LIGHT: Colors = Colors {
    backdrop: hex(0xd5d9e0),
    panel: hex(0xf2f3f6),
    raised: hex(0xe2e5eb),
    popup: hex(0xfbfbfd),
    well: hex(0xffffff),
    well_hovered: hex(0xf9fafd),
    button: hex(0xdadee6),
    button_hovered: hex(0xcbd1dc),
    line: hex(0xc6cbd5),
    text: hex(0x23272f),
    text_strong: hex(0x0e1116),
    text_label: hex(0x454c59),
    text_faint: hex(0x666e7d),
    accent: hex(0x9dc0f7),
    accent_bright: hex(0x5b93f5),
    selected: hex(0xbfd6fb),
    warning: hex(0x8a5a00),
    error: hex(0xc0281e),
};

fn colors(style: &Style) -> &'static Colors {
    if style.visuals.dark_mode { &DARK } else { &LIGHT }
}

/// Those of the theme in use.
pub fn of(ui: &Ui) -> &'static Colors {
    colors(ui.style())
}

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

pub fn level_color(ui: &Ui, level: Level) -> Color32 {
    let colors = of(ui);
    match level {
        Level::Debug => colors.text_faint,
        Level::Info => colors.text,
        Level::Warning => colors.warning,
        Level::Error => colors.error,
    }
}

pub fn color32(color: Color) -> Color32 {
    let [red, green, blue, alpha] =
        [color.red, color.green, color.blue, color.alpha].map(|part| (part * 255.0).round() as u8);
    Color32::from_rgba_unmultiplied(red, green, blue, alpha)
}

/// Black or white, whichever reads better on a colour.
pub fn text_on(color: Color32) -> Color32 {
    if color.intensity() > 0.55 { DARK.backdrop } else { DARK.text_strong }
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
    let colors = colors(style);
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
    visuals.panel_fill = colors.panel;
    visuals.window_fill = colors.popup;
    visuals.extreme_bg_color = colors.well;
    visuals.window_stroke = Stroke::new(1.0_f32, colors.button_hovered);
    visuals.menu_corner_radius = PANEL_RADIUS.into();
    visuals.popup_shadow = Shadow { offset: [0, 6], blur: 18, spread: 0, color: Color32::from_black_alpha(110) };
    visuals.selection.bg_fill = colors.selected;
    visuals.selection.stroke = Stroke::new(1.0_f32, colors.text_strong);
    visuals.text_cursor.stroke = Stroke::new(1.5_f32, colors.accent_bright);
    visuals.disabled_alpha = 0.4;
    let widgets = &mut visuals.widgets;
    for (state, fill, text) in [
        (&mut widgets.noninteractive, colors.panel, colors.text),
        (&mut widgets.inactive, colors.button, colors.text),
        (&mut widgets.hovered, colors.button_hovered, colors.text_strong),
        (&mut widgets.active, colors.accent, colors.text_strong),
        (&mut widgets.open, colors.button_hovered, colors.text_strong),
    ] {
        (state.bg_fill, state.weak_bg_fill, state.fg_stroke.color) = (fill, fill, text);
        (state.bg_stroke, state.corner_radius, state.expansion) = (Stroke::NONE, RADIUS.into(), 0.0);
    }
}

pub fn dock(base: &Style) -> egui_dock::Style {
    let colors = colors(base);
    let mut style = egui_dock::Style::from_egui(base);
    style.dock_area_padding = None;
    style.main_surface_border_stroke = Stroke::NONE;
    style.separator.width = GAP;
    style.separator.extra = 90.0;
    style.separator.color_idle = colors.backdrop;
    style.separator.color_hovered = colors.button_hovered;
    style.separator.color_dragged = colors.accent;
    style.tab_bar.height = 28.0;
    style.tab_bar.bg_fill = colors.backdrop;
    style.tab_bar.hline_color = Color32::TRANSPARENT;
    style.tab_bar.inner_margin = Margin::ZERO;
    style.overlay.selection_color = colors.accent.gamma_multiply(0.35);
    style.overlay.button_color = colors.accent_bright;
    style.overlay.button_border_stroke = Stroke::new(1.0_f32, colors.accent_bright);

    let tab = &mut style.tab;
    tab.spacing = 2.0;
    tab.minimum_width = Some(72.0);
    tab.tab_body.inner_margin = Margin::ZERO;
    tab.tab_body.stroke = Stroke::NONE;
    tab.tab_body.bg_fill = colors.panel;
    tab.tab_body.corner_radius = CornerRadius { nw: 0, ..PANEL_RADIUS.into() };
    for (state, fill, text) in [
        (&mut tab.active, colors.panel, colors.text_strong),
        (&mut tab.focused, colors.panel, colors.text_strong),
        (&mut tab.active_with_kb_focus, colors.panel, colors.accent_bright),
        (&mut tab.focused_with_kb_focus, colors.panel, colors.accent_bright),
        (&mut tab.inactive, Color32::TRANSPARENT, colors.text_faint),
        (&mut tab.inactive_with_kb_focus, Color32::TRANSPARENT, colors.accent_bright),
        (&mut tab.hovered, colors.well_hovered, colors.text),
    ] {
        (state.bg_fill, state.text_color, state.outline_color) = (fill, text, Color32::TRANSPARENT);
        state.corner_radius = CornerRadius { sw: 0, se: 0, ..PANEL_RADIUS.into() };
    }
    style
}
