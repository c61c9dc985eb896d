//! Values by name, a line for each, so that the names can be read in full.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use unicode_width::UnicodeWidthStr;

use super::axes::draw_x_axis;
use super::canvas::{Canvas, PointPositions, SHADE};
use super::legend;
use crate::plot::Scales;
use crate::record::Figure;
use crate::text;
use crate::tui::theme::Theme;

pub(super) const THEORY: &str = "┃";
/// Leads the eye from a name to its value.
const LEADER: char = '·';

/// Returns true if each name, and under it each series, can have a line.
pub(super) fn fits(figure: &Figure, names: &[String], lines: u16) -> bool {
    (1..=usize::from(lines)).contains(&(names.len() * figure.series.len()))
}

/// The axis takes the last two lines.
pub(super) fn draw(
    figure: &Figure,
    names: &[String],
    scales: &Scales,
    theme: Theme,
    buffer: &mut Buffer,
    area: Rect,
) -> PointPositions {
    let widest = names
        .iter()
        .map(|name| text::printable(name).width())
        .max()
        .unwrap_or(0)
        .min(usize::from(area.width) / 3);
    let lines = area.height - 2;
    let each = figure.series.len() as u16;
    let stride = (lines / names.len() as u16).min(each + 2);
    let height = stride * names.len() as u16;
    let inside = Rect::new(
        area.x + widest as u16 + 2,
        area.y + (lines - height) / 2,
        area.width - widest as u16 - 2,
        height,
    );
    draw_x_axis(None, &scales.y, 1, theme, buffer, inside);
    for row in inside.rows() {
        buffer.set_string(inside.x - 1, row.y, "│", theme.muted());
    }
    let row = |name: usize, series: usize| {
        inside.y + name as u16 * stride + (stride - each) / 2 + series as u16
    };
    for (position, name) in names.iter().enumerate() {
        let name = text::fit_middle(name, widest);
        buffer.set_string(inside.x - 2 - name.width() as u16, row(position, 0), name, Style::new());
    }
    for guide in &figure.guides {
        for row in inside.rows() {
            Canvas::new(buffer, row, theme).mark(
                (scales.y.position(guide.y), 0.5),
                '╎',
                theme.muted(),
            );
        }
    }
    let mut positions = PointPositions::new();
    for (number, series) in figure.series.iter().enumerate() {
        for (index, point) in
            series.points.iter().enumerate().filter(|(_, point)| (point.x as usize) < names.len())
        {
            let mut canvas = Canvas::new(
                buffer,
                Rect { y: row(point.x as usize, number), height: 1, ..inside },
                theme,
            );
            let value = point
                .measured
                .or(point.theory)
                .map(|value| (value, scales.y.position(value).clamp(0.0, 1.0)));
            for x in value
                .into_iter()
                .flat_map(|(_, position)| canvas.columns(0.0, position))
                .step_by(2)
                .collect::<Vec<_>>()
            {
                canvas.mark((x, 0.5), LEADER, theme.muted());
            }
            if let Some(high) = point.high {
                let low = point.low.map_or(0.0, |low| scales.y.position(low));
                for x in canvas.columns(low, scales.y.position(high)) {
                    canvas.mark((x, 0.5), SHADE, theme.muted());
                }
            }
            let marks = [
                (point.theory, '┃', Style::new()),
                (point.measured, legend::marker(number, point), theme.series(number)),
            ];
            for (value, symbol, style) in marks {
                if let Some(position) = value.map(|value| (scales.y.position(value).max(0.0), 0.5))
                {
                    canvas.mark(position, symbol, style);
                    positions.extend(canvas.position(position).map(|at| ((number, index), at)));
                }
            }
            // Beyond a wide band, a number would seem to be that of the band's edge.
            let has_wide_band = point.high.is_some_and(|high| {
                scales.y.position(high) - point.low.map_or(0.0, |low| scales.y.position(low)) > 0.06
            });
            if let Some((value, position)) = value.filter(|_| !has_wide_band && !point.upper_bound)
            {
                canvas.caption(
                    (position, 0.5),
                    &format!(" {} ", figure.y.unit.format(value)),
                    LEADER,
                    Style::new(),
                );
            }
        }
    }
    positions
}
