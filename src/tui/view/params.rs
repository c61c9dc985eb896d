//! The parameters, and the chosen one's help.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;

use super::{first_shown, padded, panel, wrapped};
use crate::scenario::{Origin, Written};
use crate::tui::app::App;
use crate::tui::editor::Editor;
use crate::tui::mouse::{Target, Targets};

pub(super) fn draw(
    app: &App,
    editor: &Editor,
    frame: &mut Frame<'_>,
    [list, help]: [Rect; 2],
    targets: &mut Targets,
) {
    let theme = app.theme;
    let place = format!(" {} of {}", editor.chosen + 1, editor.params.len());
    let list =
        panel(vec!["Parameters".bold(), Span::styled(place, theme.quiet())], theme, frame, list);
    let first = first_shown(editor.chosen, editor.params.len(), list.height);
    let names = editor
        .params
        .iter()
        .map(|written| written.param.name.len())
        .max()
        .unwrap_or(0)
        .min(usize::from(list.width) / 2);
    for ((place, written), row) in editor.params.iter().enumerate().skip(first).zip(list.rows()) {
        let derived = app.derived(written.param);
        let (value, style) = match (written.origin, written.typed.as_str()) {
            (Origin::Cases, _) => ("by case", theme.quiet()),
            (_, "") => (derived.as_deref().unwrap_or("–"), theme.quiet()),
            (Origin::Default, typed) => (typed, theme.quiet()),
            (Origin::File, typed) => (typed, Style::new()),
            (Origin::Override, typed) => (typed, theme.accent()),
        };
        let mark = if written.origin == Origin::Override { '*' } else { ' ' };
        let value =
            Span::styled(padded(value, usize::from(row.width).saturating_sub(names + 1)), style);
        let line =
            Line::from(vec![format!("{}{mark}", padded(written.param.name, names)).into(), value]);
        frame.render_widget(
            if place == editor.chosen {
                Line::styled(line.to_string(), theme.chosen())
            } else {
                line
            },
            row,
        );
        targets.push((row, Target::Param(place)));
    }
    if let Some(Written { param, .. }) = editor.params.get(editor.chosen) {
        let help = panel(vec![param.name.bold()], theme, frame, help);
        frame.render_widget(
            Paragraph::new(wrapped(&param.explained(), help.width).collect::<Vec<_>>()),
            help,
        );
    }
}
