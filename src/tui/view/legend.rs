//! The key to a plot's marks. It stands above the plot, so that it hides no data.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::canvas::SHADE;
use crate::plot;
use crate::record::{Figure, Mark, Point};
use crate::text;
use crate::tui::theme::Theme;

const MARKERS: [char; 6] = ['●', '◆', '■', '▲', '○', '×'];
pub(super) const HEAT: [char; plot::HEAT_LEVELS] = ['·', '░', '▒', '▓', '█'];
const UPPER_BOUND: char = '▽';
const MAX_LINES: usize = 3;

pub(super) fn marker(series: usize, point: &Point) -> char {
    if point.upper_bound { UPPER_BOUND } else { MARKERS[series % MARKERS.len()] }
}

/// `axis` is an arrow and the name of the values' axis, and `theory` the sign that theory is drawn with.
pub(super) fn lines(
    figure: &Figure,
    axis: (&str, &str),
    theory: &str,
    theme: Theme,
    width: u16,
) -> Vec<Line<'static>> {
    let has =
        |is: fn(&Point) -> bool| figure.series.iter().flat_map(|series| &series.points).any(is);
    let entry = |sign: String, style, name: &str| {
        Line::from(vec![Span::styled(sign, style), format!(" {}  ", text::fit(name, 40)).into()])
    };
    let mut entries = vec![entry(axis.0.into(), theme.muted(), axis.1)];
    // Some theory is fitted as the run goes on.
    let has_theory = has(|point| point.theory.is_some())
        || (has(|_| true) && !has(|point| point.measured.is_some()));
    if has_theory {
        entries.push(entry(theory.into(), Style::new(), "theory"));
    }
    if has(|point| point.high.is_some()) {
        entries.push(entry(SHADE.into(), theme.muted(), "band"));
    }
    if let Mark::Matrix(matrix) = &figure.mark {
        entries.extend(
            plot::heat_level_names(matrix)
                .iter()
                .enumerate()
                .map(|(level, name)| entry(HEAT[level].into(), theme.heat(level), name)),
        );
    }
    for (number, series) in
        figure.series.iter().enumerate().filter(|(_, series)| !series.points.is_empty())
    {
        let sign = if figure.mark == Mark::Histogram && number == 0 {
            '█'
        } else {
            marker(number, &Point::default())
        };
        entries.push(entry(
            sign.into(),
            theme.series(number),
            if series.name.is_empty() { "measured" } else { &series.name },
        ));
    }
    if has(|point| point.upper_bound) {
        entries.push(entry(UPPER_BOUND.into(), Style::new(), "upper bound"));
    }

    let mut lines = vec![Line::default()];
    for entry in entries {
        match lines.last_mut().filter(|line| {
            line.width() == 0 || line.width() + entry.width() <= usize::from(width) + 2
        }) {
            Some(line) => line.extend(entry),
            None => lines.push(entry),
        }
    }
    if lines.len() > MAX_LINES {
        lines.truncate(MAX_LINES);
        lines[MAX_LINES - 1].spans.pop();
        lines[MAX_LINES - 1].push_span(" …");
    }
    lines
}
