//! A plot's inside, addressed from (0, 0) at the bottom left to (1, 1). What lies outside is clipped.

use std::collections::HashMap;

use ratatui::buffer::{Buffer, Cell};
use ratatui::layout::{Position, Rect};
use ratatui::style::Style;
use unicode_width::UnicodeWidthStr;

use crate::tui::theme::Theme;

const BRAILLE: u32 = 0x2800;
/// The bit of each dot in a Braille cell, by column and then by row from the bottom.
const DOTS: [[u32; 4]; 2] = [[0x40, 0x04, 0x02, 0x01], [0x80, 0x20, 0x10, 0x08]];
const BLOCKS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
pub(super) const SHADE: char = '░';

/// Where each point is drawn, by the index of its series and its own index.
pub(super) type PointPositions = HashMap<(usize, usize), Position>;

pub(super) struct Canvas<'a> {
    buffer: &'a mut Buffer,
    pub area: Rect,
    has_braille: bool,
}

/// Which of `steps` equal parts a place falls in. Both ends are inside.
pub(super) fn step(position: f64, steps: u16) -> Option<u16> {
    let is_inside = (-1e-9..=1.0 + 1e-9).contains(&position) && steps > 0;
    is_inside.then(|| ((position * f64::from(steps)) as u16).min(steps - 1))
}

impl<'a> Canvas<'a> {
    pub fn new(buffer: &'a mut Buffer, area: Rect, theme: Theme) -> Self {
        Self { buffer, area, has_braille: theme.has_braille }
    }

    pub fn position(&self, (x, y): (f64, f64)) -> Option<Position> {
        Some(Position::new(
            self.area.x + step(x, self.area.width)?,
            self.area.bottom() - 1 - step(y, self.area.height)?,
        ))
    }

    fn cell(&mut self, column: u16, row: u16) -> &mut Cell {
        &mut self.buffer[(self.area.x + column, self.area.bottom() - 1 - row)]
    }

    pub fn put(&mut self, column: u16, row: u16, symbol: char, style: Style) {
        let cell = self.cell(column, row);
        cell.reset();
        cell.set_char(symbol).set_style(style);
    }

    /// The middle of each column, from the one that holds `from` to the one that holds `to`.
    pub fn columns(&self, from: f64, to: f64) -> impl Iterator<Item = f64> + use<> {
        let width = self.area.width;
        let ends = step(from.clamp(0.0, 1.0), width).zip(step(to.clamp(0.0, 1.0), width));
        let columns = ends.into_iter().flat_map(|(first, last)| first..=last);
        columns.map(move |column| (f64::from(column) + 0.5) / f64::from(width))
    }

    pub fn mark(&mut self, (x, y): (f64, f64), symbol: char, style: Style) {
        if let Some((column, row)) = step(x, self.area.width).zip(step(y, self.area.height)) {
            self.put(column, row, symbol, style);
        }
    }

    /// Writes on the line at `y`, as near to `x` as there is room among blank cells and those of `filler`.
    pub fn caption(&mut self, (x, y): (f64, f64), words: &str, filler: char, style: Style) {
        let Some((near, row)) = step(x, self.area.width).zip(step(y, self.area.height)) else {
            return;
        };
        let length = words.width() as u16;
        let y = self.area.bottom() - 1 - row;
        let is_free = |column: u16| {
            self.buffer[(self.area.x + column, y)].symbol().starts_with([' ', filler])
        };
        let starts = (0..(self.area.width + 1).saturating_sub(length))
            .filter(|&start| (start..start + length).all(is_free));
        let distance = |&start: &u16| {
            if start >= near { start - near } else { (near + 1).saturating_sub(start + length) + 1 }
        };
        if let Some(start) = starts.min_by_key(distance) {
            self.buffer.set_string(self.area.x + start, y, words, Style::reset().patch(style));
        }
    }

    /// Shades the cells of one column whose middles lie between `low` and `high`.
    pub fn shade(&mut self, x: f64, low: f64, high: f64, style: Style) {
        let height = f64::from(self.area.height);
        for row in 0..self.area.height {
            let middle = (f64::from(row) + 0.5) / height;
            if (low..=high).contains(&middle) {
                self.mark((x, middle), SHADE, style);
            }
        }
    }

    /// One column of a bar, to an eighth of a cell.
    pub fn bar(&mut self, x: f64, top: f64, style: Style) {
        let Some(column) = step(x, self.area.width) else { return };
        let eighths = (top.clamp(0.0, 1.0) * f64::from(self.area.height) * 8.0).round() as usize;
        let eighths = eighths.max(usize::from(top > 0.0));
        for row in 0..self.area.height.min(eighths.div_ceil(8) as u16) {
            self.put(column, row, BLOCKS[(eighths - 8 * usize::from(row)).min(8) - 1], style);
        }
    }

    pub fn line(&mut self, (x0, y0): (f64, f64), (x1, y1): (f64, f64), style: Style) {
        let across = self.area.width.saturating_mul(2);
        let up = self.area.height.saturating_mul(4);
        // The part inside the canvas, so that a line that dives far below it costs no more.
        let at = |y: f64| if y0 == y1 { y } else { ((y - y0) / (y1 - y0)).clamp(0.0, 1.0) };
        let from = at(0.0);
        let to = at(1.0);
        let length = ((x1 - x0).abs() * f64::from(across)).max((y1 - y0).abs() * f64::from(up));
        let dots = (length * (to - from).abs()).ceil().max(1.0) as u16;
        for dot in 0..=dots {
            let along = from + (to - from) * f64::from(dot) / f64::from(dots);
            let position =
                step(x0 + (x1 - x0) * along, across).zip(step(y0 + (y1 - y0) * along, up));
            if let Some((x, y)) = position {
                self.dot(x, y, style);
            }
        }
    }

    fn dot(&mut self, x: u16, y: u16, style: Style) {
        if !self.has_braille {
            return self.put(x / 2, y / 4, ['_', '.', '-', '\''][usize::from(y % 4)], style);
        }
        let held = self.cell(x / 2, y / 4).symbol().chars().next().map_or(0, u32::from);
        let held = if held & !0xff == BRAILLE { held } else { BRAILLE };
        let symbol = char::from_u32(held | DOTS[usize::from(x % 2)][usize::from(y % 4)]);
        self.put(x / 2, y / 4, symbol.unwrap_or(' '), style);
    }
}
