//! Any figure: a legend above, axes around, and the cursor's reading below.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Line;
use ratatui::widgets::Widget;
use unicode_width::UnicodeWidthStr;

use super::axes::{NAME_COLUMNS, draw_x_axis, draw_y_axis};
use super::canvas::{Canvas, PointPositions};
use super::painter::Painter;
use super::widgets::wrapped;
use super::{dots, legend, ring};
use crate::plot::{self, Scales};
use crate::record::{Figure, Mark, Scale};

use crate::tui::mouse::{Target, Targets};
use crate::tui::theme::Theme;

/// Names that crowd the x axis take turns on several lines.
const MAX_NAME_LINES: usize = 3;

pub(super) fn draw(
    figure: &Figure,
    cursor: Option<isize>,
    theme: Theme,
    buffer: &mut Buffer,
    mut area: Rect,
    targets: &mut Targets,
) {
    if let Mark::Arcs(arcs) = &figure.mark {
        return ring::draw(arcs, cursor, theme, buffer, area);
    }
    let scales = Scales::new(figure);
    let stops = plot::cursor_stops(figure);
    let selected = cursor
        .and_then(|cursor| stops.get(cursor.rem_euclid(stops.len().max(1) as isize) as usize));
    let reading: Vec<Line<'_>> = selected
        .iter()
        .flat_map(|&&stop| wrapped(&plot::describe_point(figure, stop), area.width).take(2))
        .collect();
    for line in reading.into_iter().rev() {
        area.height = area.height.saturating_sub(1);
        line.style(theme.accent()).render(Rect { y: area.bottom(), height: 1, ..area }, buffer);
    }
    let name = plot::axis_name(&figure.y, &scales.y);
    let sideways = legend::lines(figure, ("→", &name), dots::THEORY, theme, area.width);
    let names = match &figure.x.scale {
        Scale::Names(names)
            if dots::fits(figure, names, area.height.saturating_sub(sideways.len() as u16 + 2)) =>
        {
            Some(names)
        }
        _ => None,
    };
    let line_sign = if theme.has_braille { "⠤⠤" } else { "--" };
    let legend = if names.is_some() {
        sideways
    } else {
        legend::lines(figure, ("↑", &name), line_sign, theme, area.width)
    };
    if area.height < legend.len() as u16 + 3 || area.width < 20 {
        return;
    }
    for line in legend {
        line.render(Rect { height: 1, ..area }, buffer);
        area.y += 1;
        area.height -= 1;
    }
    let positions = match names {
        Some(names) => dots::draw(figure, names, &scales, theme, buffer, area),
        None => draw_upright(figure, &scales, theme, buffer, area),
    };
    for (position, stop) in stops.iter().enumerate() {
        targets.extend(
            positions.get(stop).map(|at| (Rect::new(at.x, at.y, 1, 1), Target::Point(position))),
        );
    }
    if let Some(&at) = selected.and_then(|stop| positions.get(stop)) {
        for y in (area.top()..area.bottom() - 2).filter(|_| names.is_none()) {
            if buffer[(at.x, y)].symbol() == " " {
                buffer.set_string(at.x, y, "┊", theme.muted());
            }
        }
        buffer[at].set_style(theme.selected());
    }
}

fn draw_upright(
    figure: &Figure,
    scales: &Scales,
    theme: Theme,
    buffer: &mut Buffer,
    area: Rect,
) -> PointPositions {
    let name_lines = match &figure.x.scale {
        Scale::Names(names) if area.height > 10 => {
            (names.len() * NAME_COLUMNS).div_ceil(usize::from(area.width) * 9 / 10)
        }
        _ => 1,
    };
    let label_lines =
        if (1..=MAX_NAME_LINES).contains(&name_lines) { name_lines as u16 } else { 1 };
    let height = area.height - 1 - label_lines;
    let y_ticks = scales.y.ticks((usize::from(height) * 2 / 3).min(12));
    let margin = y_ticks.iter().map(|tick| tick.label.width()).max().unwrap_or(0) as u16 + 2;
    if area.width < margin + 10 {
        return PointPositions::new();
    }
    let inside = Rect::new(area.x + margin, area.y, area.width - margin, height);
    draw_y_axis(&y_ticks, theme, buffer, inside);
    draw_x_axis(
        Some(plot::axis_name(&figure.x, &scales.x)),
        &scales.x,
        label_lines,
        theme,
        buffer,
        inside,
    );
    Painter { canvas: Canvas::new(buffer, inside, theme), figure, scales, theme }.paint()
}
