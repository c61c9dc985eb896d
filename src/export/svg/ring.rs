//! A ring coloured by owner. Inside it stand the parts that move, coloured by their new owner.

use std::f64::consts::TAU;

use maud::{Markup, html};

use super::style::{COLOURS, Drawing, HEIGHT, WIDTH, colour, px, swatch};
use crate::record::{Arcs, Owner};
use crate::text;

pub(super) fn draw(arcs: &Arcs) -> Drawing {
    let owners: Vec<Option<u32>> = arcs.before.iter().copied().map(Some).collect();
    let moves: Vec<_> = arcs
        .after
        .iter()
        .zip(&arcs.before)
        .map(|(&new, &old)| (new != old).then_some(new))
        .collect();
    let drawing = html! {
        g transform={ "translate(" (WIDTH / 2.0) " " (HEIGHT / 2.0 - 10.0) ")" } fill="none" stroke-width="28" {
            (circle(&owners, 135.0))
            (circle(&moves, 92.0))
            @for point in &arcs.points {
                path d="M0-116v-38" stroke="currentColor" stroke-width="1.5" transform={ "rotate(" (px(360.0 * point.turn)) ")" } {}
            }
        }
        text x=(WIDTH / 2.0) y=(HEIGHT - 5.0) text-anchor="middle" {
            "Each arc has its owner's colour." @if !moves.is_empty() { " Inside: " (text::fit(&arcs.change, 70)) "." }
        }
    };
    let entry = |(number, owner): (usize, &Owner)| {
        let after = owner
            .share_after
            .map(|after| format!(" → {}", text::percent(after)))
            .unwrap_or_default();
        (
            swatch(colour(number), 1.0),
            format!("{} {}{after}", owner.name, text::percent(owner.share)),
        )
    };
    let mut legend: Vec<_> =
        arcs.owners.iter().enumerate().take(2 * COLOURS.len()).map(entry).collect();
    if arcs.owners.len() > COLOURS.len() {
        legend.push((html! {}, "colours repeat".into()));
    }
    (drawing, legend)
}

/// `steps` are the owners at equal steps, clockwise from the top.
fn circle(steps: &[Option<u32>], radius: f64) -> Markup {
    let at = |step: usize| {
        let (sine, cosine) = (step as f64 / steps.len() as f64 * TAU).sin_cos();
        format!("{} {}", px(radius * sine), px(-radius * cosine))
    };
    let mut shapes = <[String; COLOURS.len()]>::default();
    let mut start = 0;
    // An arc of more than half the circle would be drawn the short way round.
    for run in steps.chunks(steps.len() / 4 + 1).flat_map(|quarter| quarter.chunk_by(|a, b| a == b))
    {
        if let Some(owner) = run[0] {
            shapes[owner as usize % COLOURS.len()] +=
                &format!("M{}A{radius} {radius} 0 0 1 {}", at(start), at(start + run.len()));
        }
        start += run.len();
    }
    html! { @for (shape, colour) in shapes.iter().zip(COLOURS) { path d=(shape) stroke=(colour) {} } }
}
