//! Any figure: a legend above, axes around, and the cursor's reading below.

use std::collections::HashMap;

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::Widget;
use unicode_width::UnicodeWidthStr;

use super::canvas::{Canvas, step};
use super::painter::Painter;
use super::{dots, legend, ring, wrapped};
use crate::plot::{self, Frame, Ruler, Tick};
use crate::record::{Figure, Mark, Scale};
use crate::text;
use crate::tui::mouse::{Target, Targets};
use crate::tui::theme::Theme;

/// Names that crowd the x axis take turns on several lines.
const MAX_NAME_LINES: usize = 3;
const NAME_COLUMNS: usize = 9;

/// Where each point is drawn, by the numbers of its series and of itself.
pub(super) type Places = HashMap<(usize, usize), Position>;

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
    let (frame, stops) = (Frame::of(figure), plot::stops(figure));
    let chosen = cursor
        .and_then(|cursor| stops.get(cursor.rem_euclid(stops.len().max(1) as isize) as usize));
    let reading: Vec<Line<'_>> = chosen
        .iter()
        .flat_map(|&&stop| wrapped(&plot::reading(figure, stop), area.width).take(2))
        .collect();
    for line in reading.into_iter().rev() {
        area.height = area.height.saturating_sub(1);
        line.style(theme.accent()).render(Rect { y: area.bottom(), height: 1, ..area }, buffer);
    }
    let name = plot::axis_name(&figure.y, &frame.y);
    let sideways = legend::lines(figure, ("→", name.clone()), dots::THEORY, theme, area.width);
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
        legend::lines(figure, ("↑", name), line_sign, theme, area.width)
    };
    if area.height < legend.len() as u16 + 3 || area.width < 20 {
        return;
    }
    for line in legend {
        line.render(Rect { height: 1, ..area }, buffer);
        (area.y, area.height) = (area.y + 1, area.height - 1);
    }
    let places = match names {
        Some(names) => dots::draw(figure, names, &frame, theme, buffer, area),
        None => draw_upright(figure, &frame, theme, buffer, area),
    };
    for (place, stop) in stops.iter().enumerate() {
        targets
            .extend(places.get(stop).map(|at| (Rect::new(at.x, at.y, 1, 1), Target::Point(place))));
    }
    if let Some(&at) = chosen.and_then(|stop| places.get(stop)) {
        for y in (area.top()..area.bottom() - 2).filter(|_| names.is_none()) {
            if buffer[(at.x, y)].symbol() == " " {
                buffer.set_string(at.x, y, "┊", theme.quiet());
            }
        }
        buffer[at].set_style(theme.chosen());
    }
}

fn draw_upright(
    figure: &Figure,
    frame: &Frame,
    theme: Theme,
    buffer: &mut Buffer,
    area: Rect,
) -> Places {
    let name_lines = match &figure.x.scale {
        Scale::Names(names) if area.height > 10 => {
            (names.len() * NAME_COLUMNS).div_ceil(usize::from(area.width) * 9 / 10)
        }
        _ => 1,
    };
    let label_lines =
        if (1..=MAX_NAME_LINES).contains(&name_lines) { name_lines as u16 } else { 1 };
    let height = area.height - 1 - label_lines;
    let y_ticks = frame.y.ticks((usize::from(height) * 2 / 3).min(12));
    let margin = y_ticks.iter().map(|tick| tick.label.width()).max().unwrap_or(0) as u16 + 2;
    if area.width < margin + 10 {
        return Places::new();
    }
    let inside = Rect::new(area.x + margin, area.y, area.width - margin, height);
    draw_y_axis(&y_ticks, theme, buffer, inside);
    draw_x_axis(
        Some(plot::axis_name(&figure.x, &frame.x)),
        (&frame.x, label_lines),
        theme,
        buffer,
        inside,
    );
    Painter { canvas: Canvas::new(buffer, inside, theme), figure, frame, theme }.paint()
}

fn draw_y_axis(ticks: &[Tick], theme: Theme, buffer: &mut Buffer, inside: Rect) {
    let x = inside.x - 1;
    (inside.top()..inside.bottom()).for_each(|y| buffer.set_string(x, y, "│", theme.quiet()));
    for Tick { place, label } in ticks {
        let Some(y) = step(*place, inside.height).map(|row| inside.bottom() - 1 - row) else {
            continue;
        };
        if buffer[(x, y)].symbol() == "│" {
            buffer.set_string(x, y, "┤", theme.quiet());
            buffer.set_string(x - 1 - label.width() as u16, y, label, Style::new());
        }
    }
}

/// The axis's name stands in its line, where it hides no number.
pub(super) fn draw_x_axis(
    name: Option<String>,
    (ruler, lines): (&Ruler, u16),
    theme: Theme,
    buffer: &mut Buffer,
    inside: Rect,
) {
    let (width, y) = (usize::from(inside.width), inside.bottom());
    buffer.set_string(inside.x - 1, y, format!("└{}", "─".repeat(width)), theme.quiet());
    let all_columns = width * usize::from(lines);
    let ticks = ruler.ticks(if ruler.has_names() { all_columns / NAME_COLUMNS } else { width / 7 });
    let room = (all_columns / ticks.len().max(1)).max(NAME_COLUMNS) - 1;
    let mut free = vec![inside.x - 1; lines.into()];
    for (Tick { place, label }, line) in ticks.iter().zip((0..lines).cycle()) {
        let Some(x) = step(*place, inside.width).map(|column| inside.x + column) else { continue };
        let label = if ruler.has_names() { text::fit_middle(label, room) } else { label.clone() };
        let length = label.width() as u16;
        let start = x
            .saturating_sub(length / 2)
            .max(inside.x - 1)
            .min(inside.right().saturating_sub(length));
        buffer.set_string(x, y, "┬", theme.quiet());
        if start >= free[usize::from(line)] {
            buffer.set_string(start, y + 1 + line, label, Style::new());
            free[usize::from(line)] = start + length + 1;
        }
    }
    if let Some(name) = name.map(|name| format!(" {} →", text::fit(&name, width.saturating_sub(4))))
    {
        buffer.set_string(
            inside.right().saturating_sub(name.width() as u16),
            y,
            name,
            Style::reset(),
        );
    }
}
