//! A figure as SVG, with its caption and legend.

mod axes;
mod heat;
mod ring;
mod series;

use maud::{Markup, html};

use crate::record::{Figure, Mark};
use crate::text;

const WIDTH: f64 = 600.0;
const HEIGHT: f64 = 330.0;
/// Mid tones, which read on light and on dark backgrounds.
const COLOURS: [&str; 12] = [
    "#2b7de9", "#e06c00", "#12a05c", "#c850c0", "#00a3ad", "#b08d00", "#8862ea", "#ee5566",
    "#6b9a00", "#5f87af", "#af5f5f", "#888888",
];

/// A drawing, and the entries of its legend.
type Drawing = (Markup, Vec<(Markup, String)>);

fn colour(number: usize) -> &'static str {
    COLOURS[number % COLOURS.len()]
}

/// A block of colour, for a legend.
fn swatch(colour: &str, opacity: f64) -> Markup {
    html! { rect x="-9" y="-6" width="18" height="12" fill=(colour) opacity=(opacity) {} }
}

/// A coordinate, to a tenth of a pixel.
fn px(place: f64) -> f64 {
    (place * 10.0).round() / 10.0
}

pub(super) fn figure(figure: &Figure) -> Markup {
    let drawings = match &figure.mark {
        Mark::Matrix(matrix) => vec![heat::draw(figure, matrix)],
        Mark::Arcs(arcs) => vec![ring::draw(arcs)],
        _ => {
            let part =
                |series: &[_]| series::draw(&Figure { series: series.to_vec(), ..figure.clone() });
            figure.series.chunks(COLOURS.len()).take(4).map(part).collect()
        }
    };
    let title = text::printable(&figure.title);
    html! {
        @for (drawing, legend) in drawings {
            figure {
                figcaption { (title) }
                svg viewBox={ "0 0 " (WIDTH) " " (HEIGHT) } role="img" aria-label=(title) { (drawing) }
                div.legend {
                    @for (sign, name) in legend {
                        span { svg viewBox="-9 -6 18 12" { (sign) } (text::fit_middle(&name, 70)) }
                    }
                }
            }
        }
    }
}
