//! Values by name, a line for each, so that the names can be read in full.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use unicode_width::UnicodeWidthStr;

use super::canvas::{Canvas, SHADE};
use super::chart::{Places, draw_x_axis};
use super::legend;
use crate::plot::Frame;
use crate::record::Figure;
use crate::text;
use crate::tui::theme::Theme;

pub(super) const THEORY: &str = "┃";
/// Leads the eye from a name to its value.
const LEADER: char = '·';

/// Whether each name, and under it each series, can have a line.
pub(super) fn fits(figure: &Figure, names: &[String], lines: u16) -> bool {
    (1..=usize::from(lines)).contains(&(names.len() * figure.series.len()))
}

/// The axis takes the last two lines.
pub(super) fn draw(
    figure: &Figure,
    names: &[String],
    frame: &Frame,
    theme: Theme,
    buffer: &mut Buffer,
    area: Rect,
) -> Places {
    let widest = names
        .iter()
        .map(|name| text::printable(name).width())
        .max()
        .unwrap_or(0)
        .min(usize::from(area.width) / 3);
    let (lines, each) = (area.height - 2, figure.series.len() as u16);
    let stride = (lines / names.len() as u16).min(each + 2);
    let height = stride * names.len() as u16;
    let inside = Rect::new(
        area.x + widest as u16 + 2,
        area.y + (lines - height) / 2,
        area.width - widest as u16 - 2,
        height,
    );
    draw_x_axis(None, (&frame.y, 1), theme, buffer, inside);
    inside.rows().for_each(|row| buffer.set_string(inside.x - 1, row.y, "│", theme.quiet()));
    let row = |name: usize, series: usize| {
        inside.y + name as u16 * stride + (stride - each) / 2 + series as u16
    };
    for (place, name) in names.iter().enumerate() {
        let name = text::fit_middle(name, widest);
        buffer.set_string(inside.x - 2 - name.width() as u16, row(place, 0), name, Style::new());
    }
    for guide in &figure.guides {
        for row in inside.rows() {
            Canvas::new(buffer, row, theme).mark((frame.y.place(guide.y), 0.5), '╎', theme.quiet());
        }
    }
    let mut places = Places::new();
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
                .map(|value| (value, frame.y.place(value).clamp(0.0, 1.0)));
            for x in value
                .into_iter()
                .flat_map(|(_, place)| canvas.columns(0.0, place))
                .step_by(2)
                .collect::<Vec<_>>()
            {
                canvas.mark((x, 0.5), LEADER, theme.quiet());
            }
            if let Some(high) = point.high {
                let low = point.low.map_or(0.0, |low| frame.y.place(low));
                canvas
                    .columns(low, frame.y.place(high))
                    .for_each(|x| canvas.mark((x, 0.5), SHADE, theme.quiet()));
            }
            let marks = [
                (point.theory, '┃', Style::new()),
                (point.measured, legend::marker(number, point), theme.series(number)),
            ];
            for (value, glyph, style) in marks {
                if let Some(place) = value.map(|value| (frame.y.place(value).max(0.0), 0.5)) {
                    canvas.mark(place, glyph, style);
                    places.extend(canvas.position(place).map(|at| ((number, index), at)));
                }
            }
            // Beyond a wide band, a number would seem to be that of the band's edge.
            let has_wide_band = point.high.is_some_and(|high| {
                frame.y.place(high) - point.low.map_or(0.0, |low| frame.y.place(low)) > 0.06
            });
            if let Some((value, place)) = value.filter(|_| !has_wide_band && !point.upper_bound) {
                canvas.caption(
                    (place, 0.5),
                    &format!(" {} ", figure.y.unit.show(value)),
                    LEADER,
                    Style::new(),
                );
            }
        }
    }
    places
}
