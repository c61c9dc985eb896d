//! Drawing, a file for each panel. All text from users passes through `text` on its way here.
//!
//! ```text
//! hashlab  title                                              header
//! ━━━━━━━━━━━━━━━───────────  40% · case 1 of 2 · 3 s left    status
//! ┌ plot, or the verdict table; both on a tall screen ─────┐
//! ├ the chosen case's verdict in words ────────────────────┤
//! ←→ plot  ↑↓ choose  …                                       footer
//! ```

mod canvas;
mod chart;
mod help;
mod list;
mod run;
mod verdicts;

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, Paragraph, Wrap};

use super::app::App;
use super::bindings;
use super::theme::Theme;
use crate::error::Error;
use crate::text;

const NARROWEST: u16 = 40;
const LOWEST: u16 = 12;

pub(super) fn draw(app: &App, frame: &mut Frame<'_>) {
    let area = frame.area();
    if area.width < NARROWEST || area.height < LOWEST {
        let plea = format!("hashlab needs {NARROWEST}×{LOWEST}; 80×24 shows all. q quits.");
        return frame.render_widget(Paragraph::new(plea).wrap(Wrap { trim: true }), area);
    }
    let [header, body, footer] = area.layout(&Layout::vertical([
        Constraint::Length(1),
        Constraint::Fill(1),
        Constraint::Length(1),
    ]));
    let title = match app.run() {
        Some(_) => app.entries[app.chosen].title(),
        None => "measured against theory",
    };
    let title = text::fit(title, usize::from(area.width) - 10);
    frame.render_widget(
        Line::from(vec![Span::styled(" hashlab ", app.theme.accent()), title.bold()]),
        header,
    );
    match app.run() {
        Some(shown) => run::draw(shown, app.theme, frame, body),
        None => list::draw(app, frame, body),
    }
    frame.render_widget(hints(app), footer);
    if app.shows_help {
        help::draw(app.theme, frame, body);
    }
}

fn hints(app: &App) -> Line<'static> {
    if let Some(notice) = &app.notice {
        return Line::styled(format!(" {}", text::printable(notice)), app.theme.accent());
    }
    let hints = bindings::on(app.screen()).filter_map(|binding| binding.hint);
    hints
        .flat_map(|(keys, word)| {
            [Span::styled(format!(" {keys}"), app.theme.accent()), format!(" {word} ").into()]
        })
        .collect()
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

fn wrapped(paragraph: &str, area: Rect) -> impl Iterator<Item = Line<'static>> + use<> {
    text::wrap(paragraph, area.width.into())
        .into_iter()
        .filter(|line| !line.is_empty())
        .map(Line::from)
}

fn draw_error(error: &Error, frame: &mut Frame<'_>, area: Rect) {
    frame.render_widget(Paragraph::new(error.to_string()).wrap(Wrap { trim: false }), area);
}
