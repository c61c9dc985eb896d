//! The keys, and how to read a plot.

use ratatui::Frame;
use ratatui::layout::{Constraint, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Clear, Padding, Paragraph};

use crate::tui::bindings::BINDINGS;
use crate::tui::theme::Theme;

const READING: [(&str, &str); 7] = [
    ("● ◆ ■", "Measured. ▽ is an upper bound: no event was seen"),
    ("⠤⠤⠤  ░░░", "Theory, and the band in which chance leaves a result"),
    ("pass  better", "Inside the band, or outside on its harmless side"),
    ("fail", "Outside it on the harmful side, or a broken rule"),
    ("xfail", "A failure that the scenario exists to show"),
    ("inconclusive", "Too few samples to tell"),
    ("info", "Not judged"),
];

pub(super) fn draw(theme: Theme, frame: &mut Frame<'_>, area: Rect) {
    let line = |(term, meaning): (&str, &'static str)| {
        Line::from(vec![Span::styled(format!("{term:<20}"), theme.accent()), meaning.into()])
    };
    let keys = BINDINGS.iter().map(|binding| (binding.spelled, binding.help));
    let lines: Vec<_> = keys.chain([("", "")]).chain(READING).map(line).collect();
    let area = area.centered(Constraint::Length(78), Constraint::Length(lines.len() as u16 + 2));
    let block =
        Block::bordered().title(" Help: any key closes it ").padding(Padding::horizontal(1));
    frame.render_widget(Clear, area);
    frame.render_widget(Paragraph::new(lines).block(block), area);
}
