//! Keeps the README's picture equal to what the dashboard draws.

use std::fmt::Write;

use ratatui::buffer::Buffer;
use ratatui::style::{Color, Modifier};

use super::tests::{drawn, finished};

const CELL: (u16, u16) = (9, 18);

fn colour(colour: Color) -> String {
    let level = |step: u8| if step == 0 { 0 } else { 55 + 40 * step };
    let [red, green, blue] = match colour {
        Color::Indexed(grey @ 232..) => [8 + 10 * (grey - 232); 3],
        Color::Indexed(index @ 16..) => {
            [36, 6, 1].map(|position| level((index - 16) / position % 6))
        }
        _ => [0xdd; 3],
    };
    format!("#{red:02x}{green:02x}{blue:02x}")
}

/// Braille and shading are drawn as shapes, since not every font has them.
fn svg(screen: &Buffer) -> String {
    let width = screen.area.width * CELL.0;
    let height = screen.area.height * CELL.1;
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='-8 -8 {0} {1}' font-family='DejaVu Sans Mono,Menlo,Consolas,monospace' font-size='15'>\n\
         <rect x='-8' y='-8' width='{0}' height='{1}' rx='8' fill='#1b1b1f'/>\n",
        width + 16,
        height + 16
    );
    for (row, cells) in (0..).zip(screen.content.chunks(screen.area.width.into())) {
        let y = row * CELL.1;
        let mut column = 0;
        for run in cells.chunk_by(|a, b| a.style() == b.style()) {
            let fill = colour(run[0].fg);
            let mut positions = String::new();
            let mut letters = String::new();
            for symbol in run.iter().filter_map(|cell| cell.symbol().chars().next()) {
                let x = column * CELL.0;
                column += 1;
                match symbol {
                    ' ' => {}
                    '░' => {
                        _ = write!(
                            svg,
                            "<rect x='{x}' y='{y}' width='9' height='18' fill='{fill}' opacity='.25'/>"
                        );
                    }
                    '⠁'..='⣿' => {
                        let dots = [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3)]
                            .into_iter()
                            .enumerate();
                        for (_, (across, down)) in
                            dots.filter(|(bit, _)| symbol as u32 >> bit & 1 == 1)
                        {
                            let _ = write!(
                                svg,
                                "<circle cx='{}' cy='{}' r='1.3' fill='{fill}'/>",
                                x + 2 + 4 * across,
                                y + 3 + 4 * down
                            );
                        }
                    }
                    _ => _ = (write!(positions, "{x} "), letters.push(symbol)),
                }
            }
            let weight =
                if run[0].modifier.contains(Modifier::BOLD) { " font-weight='bold'" } else { "" };
            if !letters.is_empty() {
                let letters = letters.replace('&', "&amp;").replace('<', "&lt;");
                let _ = writeln!(
                    svg,
                    "<text x='{}' y='{}' fill='{fill}'{weight}>{letters}</text>",
                    positions.trim_end(),
                    y + 14
                );
            }
        }
    }
    svg + "</svg>\n"
}

#[test]
fn the_picture_is_current() {
    let mut app = finished(include_str!("../../scenarios/10-billion-urls.toml"), true);
    let run = app.run_mut().unwrap();
    run.move_by(1);
    // Shown as a saved record, which states no time that would differ on the next machine.
    run.state = super::run::State::Opened;
    crate::generated::keep_current("docs/dashboard.svg", &svg(&drawn(&mut app, 104, 30)));
}
