//! Drawing, a file for each panel. All text from users passes through `text` on its way here.
//!
//! ```text
//! hashlab  title                                              header
//! ━━━━━━━━━━━━━━━───────────  40% · case 1 of 2 · 3 s left    status
//! ┌ parameters ┬ plot, verdict table or words ─────────────┐  all at once on a large screen
//! ├ the chosen case's verdict, or the parameter's help ────┤
//! ←→ plot  Tab verdicts  …                                    footer, or what is being typed
//! ```

mod canvas;
mod chart;
mod dialogs;
mod dots;
mod legend;
mod list;
mod painter;
mod params;
mod ring;
mod run;
mod verdicts;
mod words;

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, Paragraph, Wrap};

use super::app::App;
use super::bindings::{self, Binding};
use super::mouse::Targets;
use super::theme::Theme;
use crate::error::Error;
use crate::text;

const NARROWEST: u16 = 40;
const LOWEST: u16 = 12;

/// It takes the state only to keep what is scrolled within what there is.
pub(super) fn draw(app: &mut App, frame: &mut Frame<'_>) -> Targets {
    let (area, mut targets) = (frame.area(), Targets::new());
    if area.width < NARROWEST || area.height < LOWEST {
        let plea = format!("hashlab needs {NARROWEST}×{LOWEST}; 80×24 shows all. q quits.");
        frame.render_widget(Paragraph::new(plea).wrap(Wrap { trim: true }), area);
        return targets;
    }
    let [header, body, footer] = area.layout(&Layout::vertical([
        Constraint::Length(1),
        Constraint::Fill(1),
        Constraint::Length(1),
    ]));
    frame.render_widget(title(app, area.width.into()), header);
    match app.run() {
        Some(_) => run::draw(app, frame, body, &mut targets),
        None => list::draw(app, frame, body, &mut targets),
    }
    if !dialogs::draw(app, frame, body, footer) {
        frame.render_widget(hints(app, area.width.into()), footer);
    }
    targets
}

fn title(app: &App, width: usize) -> Line<'static> {
    let entry = app.run().map(|_| app.entry());
    let edited = entry.filter(|entry| !entry.edits.is_empty()).map(|_| " · edited");
    let marks: String =
        edited.into_iter().chain(app.pinned.as_ref().map(|_| " · a run is pinned")).collect();
    let title = text::fit(
        entry.map_or("measured against theory", |entry| entry.title()),
        width.saturating_sub(10 + marks.len()),
    );
    Line::from(vec![
        Span::styled(" hashlab ", app.theme.accent()),
        title.bold(),
        Span::styled(marks, app.theme.quiet()),
    ])
}

/// As many as fit, and always the last two, which lead to the rest and out.
fn hints(app: &App, width: usize) -> Line<'static> {
    if let Some(notice) = &app.notice {
        return Line::styled(format!(" {}", text::fit(notice, width - 1)), app.theme.accent());
    }
    let hint = |binding: &Binding| {
        let keys = binding.spelled.split(' ').next().unwrap_or_default();
        Line::from(vec![
            Span::styled(format!(" {keys}"), app.theme.accent()),
            format!(" {} ", binding.hint).into(),
        ])
    };
    let mut hints: Vec<Line<'_>> =
        bindings::on(app.screen()).filter(|binding| !binding.hint.is_empty()).map(hint).collect();
    while hints.len() > 2 && hints.iter().map(Line::width).sum::<usize>() > width {
        hints.remove(hints.len() - 3);
    }
    hints.into_iter().flatten().collect()
}

/// A panel under a ruled heading. It has no sides, so that its text can be selected cleanly.
fn panel<'a>(heading: Vec<Span<'a>>, theme: Theme, frame: &mut Frame<'_>, area: Rect) -> Rect {
    let spans = [vec![Span::styled("─ ", theme.quiet())], heading, vec![" ".into()]].concat();
    let block = Block::new().borders(Borders::TOP).border_style(theme.quiet());
    let block = block.title(spans).title_style(ratatui::style::Style::reset());
    let inner = block.inner(area).inner(ratatui::layout::Margin::new(1, 0));
    frame.render_widget(block, area);
    inner
}

/// Longer lines are hard to read.
const WIDEST_PROSE: u16 = 120;

fn wrapped(paragraph: &str, width: u16) -> impl Iterator<Item = Line<'static>> + use<> {
    text::wrap(paragraph, width.min(WIDEST_PROSE).into())
        .into_iter()
        .filter(|line| !line.is_empty())
        .map(Line::from)
}

fn draw_error(error: &Error, frame: &mut Frame<'_>, area: Rect) {
    let text = error.to_string();
    let lines: Vec<Line<'_>> =
        text.lines().filter(|line| line.trim() != "|").map(Line::from).collect();
    frame.render_widget(Paragraph::new(lines).wrap(Wrap { trim: false }), area);
}

/// The first of `len` lines to show in `height`, so that the chosen one is near the middle.
fn first_shown(chosen: usize, len: usize, height: u16) -> usize {
    chosen.saturating_sub(usize::from(height) / 2).min(len.saturating_sub(height.into()))
}

/// Exactly this many columns.
fn padded(text: &str, columns: usize) -> String {
    let text = text::fit(text, columns);
    let gap = columns.saturating_sub(unicode_width::UnicodeWidthStr::width(&*text));
    text + &" ".repeat(gap)
}
