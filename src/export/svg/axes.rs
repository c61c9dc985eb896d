//! A plot's area, its ticks and its grid.

use maud::{Markup, html};
use unicode_width::UnicodeWidthStr;

use super::{HEIGHT, WIDTH, px};
use crate::plot::{Frame, Tick, axis_name};
use crate::record::Figure;
use crate::text;

const TOP: f64 = 10.0;
const RIGHT: f64 = WIDTH - 24.0;
const LETTER: f64 = 7.0;

pub(super) struct Axes {
    pub frame: Frame,
    pub left: f64,
    bottom: f64,
    across: Vec<Tick>,
    up: Vec<Tick>,
    /// Whether the labels along the bottom are too long to lie flat.
    is_slanted: bool,
}

impl Axes {
    pub fn of(figure: &Figure) -> Self {
        let frame = Frame::of(figure);
        let mut across = frame.x.ticks(if frame.x.has_names() { 30 } else { 8 });
        across.iter_mut().for_each(|tick| tick.label = text::fit_middle(&tick.label, 22));
        let up = frame.y.ticks(7);
        let widest = |ticks: &[Tick]| {
            LETTER * ticks.iter().map(|tick| tick.label.width()).max().unwrap_or(0) as f64
        };
        let is_slanted = (widest(&across) + LETTER) * across.len() as f64 > RIGHT - 60.0;
        let slant = if is_slanted { widest(&across) * 0.55 } else { 0.0 };
        let left = (widest(&up) + 28.0).max(1.3 * slant);
        Self { left, bottom: HEIGHT - 40.0 - slant, frame, across, up, is_slanted }
    }

    pub fn width(&self) -> f64 {
        RIGHT - self.left
    }

    fn along(&self, place: f64) -> f64 {
        px(self.left + place * self.width())
    }

    fn above(&self, place: f64) -> f64 {
        px(self.bottom - place * (self.bottom - TOP))
    }

    pub fn x(&self, value: f64) -> f64 {
        self.along(self.frame.x.place(value).clamp(0.0, 1.0))
    }

    /// A value beyond the axis lies on its end.
    pub fn y(&self, value: f64) -> f64 {
        self.above(self.frame.y.place(value).clamp(0.0, 1.0))
    }

    pub fn holds(&self, value: f64) -> bool {
        (0.0..=1.0).contains(&self.frame.y.place(value))
    }

    pub fn draw(&self, figure: &Figure) -> Markup {
        let (middle, centre) = (self.along(0.5), self.above(0.5));
        let (anchor, turn) = if self.is_slanted { ("end", -35) } else { ("middle", 0) };
        html! {
            @for tick in &self.up {
                @let y = self.above(tick.place);
                line x1=(self.left) x2=(RIGHT) y1=(y) y2=(y) stroke="#8883" {}
                text x=(px(self.left - 6.0)) y=(px(y + 4.0)) text-anchor="end" { (tick.label) }
            }
            @for tick in &self.across {
                g transform={ "translate(" (self.along(tick.place)) " " (px(self.bottom)) ")" } {
                    line y2="4" stroke="#888" {}
                    text transform={ "translate(0 16) rotate(" (turn) ")" } text-anchor=(anchor) { (tick.label) }
                }
            }
            path d={ "M" (px(self.left)) " " (TOP) "V" (px(self.bottom)) "H" (RIGHT) } fill="none" stroke="#888" {}
            text x=(middle) y=(HEIGHT - 5.0) text-anchor="middle" { (axis_name(&figure.x, &self.frame.x)) }
            text transform={ "translate(12 " (centre) ") rotate(-90)" } text-anchor="middle" { (axis_name(&figure.y, &self.frame.y)) }
        }
    }
}
