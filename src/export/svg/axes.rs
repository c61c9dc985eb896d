//! A plot's area, its ticks and its grid.

use maud::{Markup, html};
use unicode_width::UnicodeWidthStr;

use super::style::{HEIGHT, LETTER_WIDTH, WIDTH, px};
use crate::plot::{Scales, Tick, axis_name};
use crate::record::Figure;
use crate::text;

const TOP: f64 = 10.0;
const RIGHT: f64 = WIDTH - 24.0;

pub(super) struct Axes {
    pub scales: Scales,
    pub left: f64,
    bottom: f64,
    x_ticks: Vec<Tick>,
    y_ticks: Vec<Tick>,
    /// True if the labels along the bottom are too long to lie flat.
    is_slanted: bool,
}

impl Axes {
    pub fn new(figure: &Figure) -> Self {
        let scales = Scales::new(figure);
        let mut x_ticks = scales.x.ticks(if scales.x.has_names() { 30 } else { 8 });
        for tick in &mut x_ticks {
            tick.label = text::fit_middle(&tick.label, 22);
        }
        let y_ticks = scales.y.ticks(7);
        let widest = |ticks: &[Tick]| {
            LETTER_WIDTH * ticks.iter().map(|tick| tick.label.width()).max().unwrap_or(0) as f64
        };
        let is_slanted = (widest(&x_ticks) + LETTER_WIDTH) * x_ticks.len() as f64 > RIGHT - 60.0;
        let slant = if is_slanted { widest(&x_ticks) * 0.55 } else { 0.0 };
        let left = (widest(&y_ticks) + 28.0).max(1.3 * slant);
        Self { left, bottom: HEIGHT - 40.0 - slant, scales, x_ticks, y_ticks, is_slanted }
    }

    pub fn width(&self) -> f64 {
        RIGHT - self.left
    }

    fn x_at(&self, position: f64) -> f64 {
        px(self.left + position * self.width())
    }

    fn y_at(&self, position: f64) -> f64 {
        px(self.bottom - position * (self.bottom - TOP))
    }

    pub fn x(&self, value: f64) -> f64 {
        self.x_at(self.scales.x.position(value).clamp(0.0, 1.0))
    }

    /// A value beyond the axis lies on its end.
    pub fn y(&self, value: f64) -> f64 {
        self.y_at(self.scales.y.position(value).clamp(0.0, 1.0))
    }

    pub fn contains_y(&self, value: f64) -> bool {
        (0.0..=1.0).contains(&self.scales.y.position(value))
    }

    pub fn draw(&self, figure: &Figure) -> Markup {
        let middle = self.x_at(0.5);
        let centre = self.y_at(0.5);
        let (anchor, turn) = if self.is_slanted { ("end", -35) } else { ("middle", 0) };
        html! {
            @for tick in &self.y_ticks {
                @let y = self.y_at(tick.position);
                line x1=(self.left) x2=(RIGHT) y1=(y) y2=(y) stroke="#8883" {}
                text x=(px(self.left - 6.0)) y=(px(y + 4.0)) text-anchor="end" { (tick.label) }
            }
            @for tick in &self.x_ticks {
                g transform={ "translate(" (self.x_at(tick.position)) " " (px(self.bottom)) ")" } {
                    line y2="4" stroke="#888" {}
                    text transform={ "translate(0 16) rotate(" (turn) ")" } text-anchor=(anchor) { (tick.label) }
                }
            }
            path d={ "M" (px(self.left)) " " (TOP) "V" (px(self.bottom)) "H" (RIGHT) } fill="none" stroke="#888" {}
            text x=(middle) y=(HEIGHT - 5.0) text-anchor="middle" { (axis_name(&figure.x, &self.scales.x)) }
            text transform={ "translate(12 " (centre) ") rotate(-90)" } text-anchor="middle" { (axis_name(&figure.y, &self.scales.y)) }
        }
    }
}
