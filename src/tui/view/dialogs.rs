//! The help, questions, and what is being typed.

use clap::ValueEnum;
use ratatui::Frame;
use ratatui::layout::{Constraint, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Clear, Padding, Paragraph};
use tui_input::Input;
use unicode_width::UnicodeWidthStr;

use super::widgets::wrapped;
use crate::export::Format;
use crate::text;
use crate::tui::app::App;
use crate::tui::bindings;
use crate::tui::dialog::{Dialog, Question};
use crate::tui::theme::Theme;

const WIDTH: u16 = 76;
const LEGEND: [(&str, &str); 7] = [
    ("● ◆ ■", "Measured. ▽ is an upper bound: no event was seen"),
    ("line  ░░░", "Theory, and the band in which chance leaves a result"),
    ("pass  better", "Inside the band, or outside on its harmless side"),
    ("fail", "Outside it on the harmful side, or a broken rule"),
    ("xfail", "A failure that the scenario exists to show"),
    ("inconclusive", "Too few samples to tell"),
    ("info", "Not judged"),
];

/// Returns true if the dialog uses the footer.
pub(super) fn draw(app: &mut App, frame: &mut Frame<'_>, body: Rect, footer: Rect) -> bool {
    let theme = app.theme;
    let screen = app.screen();
    let term = |(term, meaning): (&str, &str)| {
        Line::from(vec![
            Span::styled(format!("{term:<15}"), theme.accent()),
            meaning.to_owned().into(),
        ])
    };
    match &mut app.dialog {
        None => return false,
        Some(Dialog::Text(question, entered)) => {
            let prompt = match question {
                Question::Filter => " / ".into(),
                Question::Value(param) => format!(" {} = ", param.name),
                Question::Name => " Save as scenarios/".into(),
            };
            draw_input(&prompt, entered, theme, frame, footer);
            let problem: Vec<_> = app
                .notice
                .iter()
                .flat_map(|notice| wrapped(notice, body.width.min(WIDTH) - 4))
                .collect();
            if !problem.is_empty() {
                draw_box(" That will not do ", problem, 0, frame, body);
            }
            return true;
        }
        Some(Dialog::Help(scroll)) => {
            let keys = bindings::on(screen).map(|binding| (binding.label, binding.help));
            let lines: Vec<_> = keys.chain([("", "")]).chain(LEGEND).map(term).collect();
            let hidden = lines.len().saturating_sub(usize::from(body.height) - 2);
            *scroll = hidden.min(*scroll);
            draw_box(
                if hidden > 0 { " Help: ↑↓ scroll, Esc closes " } else { " Help: Esc closes " },
                lines,
                *scroll,
                frame,
                body,
            );
        }
        Some(Dialog::Confirm(question, _)) => {
            let keys = Line::from(vec![
                Span::styled("y", theme.accent()),
                " yes   ".into(),
                Span::styled("n", theme.accent()),
                " no".into(),
            ]);
            draw_box(
                "",
                wrapped(question, body.width.min(WIDTH) - 4)
                    .chain([Line::default(), keys])
                    .collect(),
                0,
                frame,
                body,
            );
        }
        Some(Dialog::Formats(selected)) => {
            let line = |(position, format): (usize, &Format)| {
                let value = format.to_possible_value().expect("none is hidden");
                let line = term((
                    value.get_name(),
                    &value.get_help().map(ToString::to_string).unwrap_or_default(),
                ));
                if position == *selected {
                    Line::styled(line.to_string(), theme.selected())
                } else {
                    line
                }
            };
            draw_box(
                " Export to results/: ↑↓ choose, Enter ",
                Format::value_variants().iter().enumerate().map(line).collect(),
                0,
                frame,
                body,
            );
        }
    }
    false
}

fn draw_input(prompt: &str, entered: &Input, theme: Theme, frame: &mut Frame<'_>, area: Rect) {
    let [label, field] = area.layout(&ratatui::layout::Layout::horizontal([
        Constraint::Length(prompt.width() as u16),
        Constraint::Fill(1),
    ]));
    let cursor =
        text::printable(&entered.value().chars().take(entered.cursor()).collect::<String>())
            .width();
    let scroll = cursor.saturating_sub(usize::from(field.width.saturating_sub(1)));
    frame.render_widget(Span::styled(prompt, theme.accent()), label);
    frame.render_widget(
        Paragraph::new(text::printable(entered.value())).scroll((0, scroll as u16)),
        field,
    );
    frame.set_cursor_position((field.x + (cursor - scroll) as u16, field.y));
}

fn draw_box(title: &str, lines: Vec<Line<'_>>, scroll: usize, frame: &mut Frame<'_>, area: Rect) {
    let strip = area.centered_vertically(Constraint::Length(lines.len() as u16 + 2));
    let area = strip.centered_horizontally(Constraint::Length(WIDTH));
    let block =
        Block::bordered().title(title.bold()).padding(Padding::horizontal(1)).style(Style::reset());
    // A margin, so that no stray letters of the screen below touch the box.
    frame.render_widget(Clear, strip.centered_horizontally(Constraint::Length(WIDTH + 4)));
    frame.render_widget(Paragraph::new(lines).scroll((scroll as u16, 0)).block(block), area);
}
