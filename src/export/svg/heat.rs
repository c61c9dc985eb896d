//! A heat map.

use maud::html;

use super::axes::Axes;
use super::style::{Drawing, px, swatch};
use crate::plot::{HEAT_LEVELS, heat_level, heat_level_names};
use crate::record::{Figure, Matrix};

const HEAT: [&str; HEAT_LEVELS] = ["#8882", "#f2cf66", "#f09a3e", "#dd5429", "#a4161a"];

pub(super) fn draw(figure: &Figure, matrix: &Matrix) -> Drawing {
    let axes = Axes::new(figure);
    let mut shapes = <[String; HEAT_LEVELS]>::default();
    for (x, column) in (0..).map(f64::from).zip(&matrix.columns) {
        let left = axes.x(x - 0.5);
        let width = px(axes.x(x + 0.5) - axes.x(x - 0.5));
        let mut y = -0.5;
        for run in column.chunk_by(|&a, &b| heat_level(matrix, a) == heat_level(matrix, b)) {
            let foot = axes.y(y);
            y += run.len() as f64;
            shapes[heat_level(matrix, run[0])] +=
                &format!("M{left} {foot}h{width}V{}h-{width}z", axes.y(y));
        }
    }
    let drawing = html! {
        (axes.draw(figure))
        @for (shape, colour) in shapes.iter().zip(HEAT) { path d=(shape) fill=(colour) {} }
    };
    (drawing, HEAT.iter().map(|colour| swatch(colour, 1.0)).zip(heat_level_names(matrix)).collect())
}
