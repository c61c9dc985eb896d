//! The parameters, and the chosen one's help.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;

use super::widgets::{first_visible, padded, panel, wrapped};
use crate::scenario::{Origin, ParamSummary};
use crate::tui::app::{App, Editor};
use crate::tui::mouse::{Target, Targets};

pub(super) fn draw(
    app: &App,
    editor: &Editor,
    frame: &mut Frame<'_>,
    [list, help]: [Rect; 2],
    targets: &mut Targets,
) {
    let theme = app.theme;
    let position = format!(" {} of {}", editor.selected + 1, editor.params.len());
    let list =
        panel(vec!["Parameters".bold(), Span::styled(position, theme.muted())], theme, frame, list);
    let first = first_visible(editor.selected, editor.params.len(), list.height);
    let names = editor
        .params
        .iter()
        .map(|summary| summary.param.name.len())
        .max()
        .unwrap_or(0)
        .min(usize::from(list.width) / 2);
    for ((position, summary), row) in editor.params.iter().enumerate().skip(first).zip(list.rows())
    {
        let derived = app.derived(summary.param);
        let (value, style) = match (summary.origin, summary.value.as_str()) {
            (Origin::Cases, _) => ("by case", theme.muted()),
            (_, "") => (derived.as_deref().unwrap_or("–"), theme.muted()),
            (Origin::Default, entered) => (entered, theme.muted()),
            (Origin::File, entered) => (entered, Style::new()),
            (Origin::Override, entered) => (entered, theme.accent()),
        };
        let mark = if summary.origin == Origin::Override { '*' } else { ' ' };
        let value =
            Span::styled(padded(value, usize::from(row.width).saturating_sub(names + 1)), style);
        let line =
            Line::from(vec![format!("{}{mark}", padded(summary.param.name, names)).into(), value]);
        frame.render_widget(
            if position == editor.selected {
                Line::styled(line.to_string(), theme.selected())
            } else {
                line
            },
            row,
        );
        targets.push((row, Target::Param(position)));
    }
    if let Some(ParamSummary { param, .. }) = editor.params.get(editor.selected) {
        let help = panel(vec![param.name.bold()], theme, frame, help);
        frame.render_widget(
            Paragraph::new(wrapped(&param.full_help(), help.width).collect::<Vec<_>>()),
            help,
        );
    }
}
