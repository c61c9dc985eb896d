//! Small pieces that several panels draw.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, Paragraph, Wrap};

use crate::error::Error;
use crate::text;
use crate::tui::theme::Theme;

/// A panel under a ruled heading. It has no sides, so that its text can be selected cleanly.
pub(super) fn panel(
    heading: Vec<Span<'_>>,
    theme: Theme,
    frame: &mut Frame<'_>,
    area: Rect,
) -> Rect {
    let spans = [vec![Span::styled("─ ", theme.muted())], heading, vec![" ".into()]].concat();
    let block = Block::new().borders(Borders::TOP).border_style(theme.muted());
    let block = block.title(spans).title_style(ratatui::style::Style::reset());
    let inner = block.inner(area).inner(ratatui::layout::Margin::new(1, 0));
    frame.render_widget(block, area);
    inner
}

/// Longer lines are hard to read.
const MAX_PROSE_WIDTH: u16 = 120;

pub(super) fn wrapped(paragraph: &str, width: u16) -> impl Iterator<Item = Line<'static>> + use<> {
    text::wrap(paragraph, width.min(MAX_PROSE_WIDTH).into())
        .into_iter()
        .filter(|line| !line.is_empty())
        .map(Line::from)
}

pub(super) fn draw_error(error: &Error, frame: &mut Frame<'_>, area: Rect) {
    let text = error.to_string();
    let lines: Vec<Line<'_>> =
        text.lines().filter(|line| line.trim() != "|").map(Line::from).collect();
    frame.render_widget(Paragraph::new(lines).wrap(Wrap { trim: false }), area);
}

/// The first of `len` lines to show in `height`, so that the chosen one is near the middle.
pub(super) fn first_visible(selected: usize, len: usize, height: u16) -> usize {
    selected.saturating_sub(usize::from(height) / 2).min(len.saturating_sub(height.into()))
}

/// Cuts or pads text to exactly this many columns.
pub(super) fn padded(text: &str, columns: usize) -> String {
    let text = text::fit(text, columns);
    let gap = columns.saturating_sub(unicode_width::UnicodeWidthStr::width(&*text));
    text + &" ".repeat(gap)
}
