//! The size and the colours that all drawings share.

use maud::{Markup, html};

pub(super) const WIDTH: f64 = 600.0;
pub(super) const HEIGHT: f64 = 330.0;
/// Mid tones, which read on light and on dark backgrounds.
pub(super) const COLOURS: [&str; 12] = [
    "#2b7de9", "#e06c00", "#12a05c", "#c850c0", "#00a3ad", "#b08d00", "#8862ea", "#ee5566",
    "#6b9a00", "#5f87af", "#af5f5f", "#888888",
];

/// A drawing, and the entries of its legend.
pub(super) type Drawing = (Markup, Vec<(Markup, String)>);

pub(super) fn colour(number: usize) -> &'static str {
    COLOURS[number % COLOURS.len()]
}

/// A block of colour, for a legend.
pub(super) fn swatch(colour: &str, opacity: f64) -> Markup {
    html! { rect x="-9" y="-6" width="18" height="12" fill=(colour) opacity=(opacity) {} }
}

/// A coordinate, to a tenth of a pixel.
pub(super) fn px(position: f64) -> f64 {
    (position * 10.0).round() / 10.0
}
