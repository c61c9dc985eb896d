//! A heat map.

use maud::html;

use super::axes::Axes;
use super::{Drawing, px, swatch};
use crate::plot::{GRADES, grade, grade_names};
use crate::record::{Figure, Matrix};

const HEAT: [&str; GRADES] = ["#8882", "#f2cf66", "#f09a3e", "#dd5429", "#a4161a"];

pub(super) fn draw(figure: &Figure, matrix: &Matrix) -> Drawing {
    let (axes, mut shapes) = (Axes::of(figure), <[String; GRADES]>::default());
    for (x, column) in (0..).map(f64::from).zip(&matrix.columns) {
        let (left, width, mut y) = (axes.x(x - 0.5), px(axes.x(x + 0.5) - axes.x(x - 0.5)), -0.5);
        for run in column.chunk_by(|&a, &b| grade(matrix, a) == grade(matrix, b)) {
            let foot = axes.y(y);
            y += run.len() as f64;
            shapes[grade(matrix, run[0])] +=
                &format!("M{left} {foot}h{width}V{}h-{width}z", axes.y(y));
        }
    }
    let drawing = html! {
        (axes.draw(figure))
        @for (shape, colour) in shapes.iter().zip(HEAT) { path d=(shape) fill=(colour) {} }
    };
    (drawing, HEAT.iter().map(|colour| swatch(colour, 1.0)).zip(grade_names(matrix)).collect())
}
