//! A plot's axes, with their ticks and labels.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use unicode_width::UnicodeWidthStr;

use super::canvas::step;
use crate::plot::{AxisScale, Tick};
use crate::text;
use crate::tui::theme::Theme;
use crate::tui::widgets::{take_left, widest};

/// A name on the x axis gets at least this many columns.
pub(super) const NAME_COLUMNS: usize = 9;

/// Returns what is left of `area` to the right of the axis, unless that is too small for a plot.
pub(super) fn draw_y_axis(
    ticks: &[Tick],
    theme: Theme,
    buffer: &mut Buffer,
    mut inside: Rect,
) -> Option<Rect> {
    take_left(&mut inside, widest(ticks.iter().map(|tick| &tick.label)) as u16 + 2);
    if inside.width < 6 || inside.height == 0 {
        return None;
    }
    let x = inside.x - 1;
    for y in inside.top()..inside.bottom() {
        buffer.set_string(x, y, "│", theme.border());
    }
    for Tick { position, label } in ticks {
        let Some(y) = step(*position, inside.height).map(|row| inside.bottom() - 1 - row) else {
            continue;
        };
        if buffer[(x, y)].symbol() == "│" {
            buffer.set_string(x, y, "┤", theme.border());
            buffer.set_string(x - 1 - label.width() as u16, y, label, theme.muted());
        }
    }
    Some(inside)
}

/// The labels take turns on this many `lines` below the axis.
pub(super) fn draw_x_axis(
    scale: &AxisScale,
    lines: u16,
    theme: Theme,
    buffer: &mut Buffer,
    inside: Rect,
) {
    let width = usize::from(inside.width);
    let y = inside.bottom();
    buffer.set_string(inside.x - 1, y, format!("└{}", "─".repeat(width)), theme.border());
    let all_columns = width * usize::from(lines);
    let ticks = scale.ticks(if scale.has_names() { all_columns / NAME_COLUMNS } else { width / 8 });
    let space = (all_columns / ticks.len().max(1)).max(NAME_COLUMNS) - 1;
    let mut free = vec![inside.x - 1; lines.into()];
    for (Tick { position, label }, line) in ticks.iter().zip((0..lines).cycle()) {
        let Some(x) = step(*position, inside.width).map(|column| inside.x + column) else {
            continue;
        };
        let label = if scale.has_names() { text::fit_middle(label, space) } else { label.clone() };
        let length = label.width() as u16;
        let start = x
            .saturating_sub(length / 2)
            .max(inside.x - 1)
            .min(inside.right().saturating_sub(length));
        buffer.set_string(x, y, "┬", theme.border());
        if start >= free[usize::from(line)] && length <= inside.width {
            buffer.set_string(start, y + 1 + line, label, theme.muted());
            free[usize::from(line)] = start + length + 1;
        }
    }
}
