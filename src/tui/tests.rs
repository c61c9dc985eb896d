//! The screens, drawn from real runs.

use crossterm::event::KeyCode;
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::buffer::Buffer;
use ratatui::style::Color;

use super::app::{App, Entry};
use super::bindings::Screen;
use super::theme::Theme;
use super::view;
use crate::engine::Lab;
use crate::experiment::EXPERIMENTS;
use crate::scenario::Scenario;

fn finished(toml: &str, has_colour: bool) -> App {
    let entry = Entry::of(Scenario::parse("test", toml).unwrap());
    let mut app = App::new(Lab::default(), vec![entry], false, Theme { has_colour });
    while app.screen() == Screen::Running {
        app.follow_run().unwrap();
        std::thread::yield_now();
    }
    app
}

fn drawn(app: &App, width: u16, height: u16) -> Buffer {
    let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
    terminal.draw(|frame| view::draw(app, frame)).unwrap().buffer.clone()
}

fn text(app: &App) -> String {
    drawn(app, 80, 24).content.iter().map(|cell| cell.symbol()).collect()
}

fn press(app: &mut App, key: KeyCode) {
    app.press(key.into()).unwrap();
}

#[test]
fn every_experiment_opens_on_a_plot_of_measurements_against_theory() {
    for experiment in EXPERIMENTS {
        let mut app = finished(&format!("experiment = '{}'\nn = 20000", experiment.name), true);
        let plot = text(&app);
        assert!(plot.contains("theory") && plot.contains("as expected"), "{plot}");
        assert!(plot.matches(['●', '█']).count() > 5, "{plot}");
        assert!(plot.matches(|c| ('⠁'..='⣿').contains(&c)).count() > 5, "{plot}");
        press(&mut app, KeyCode::Tab);
        assert!(text(&app).contains(experiment.metrics[0].name));
    }
}

#[test]
fn no_screen_panics_at_any_size() {
    let sizes = [0, 1, 11, 12, 13, 24, 39, 40, 41, 80, 200];
    for experiment in EXPERIMENTS {
        let toml = format!(
            "experiment = '{}'\nn = [1, 50, 2000]\nhash = ['xxh3', 'identity']",
            experiment.name
        );
        let mut app = finished(&toml, true);
        let turns = [KeyCode::Right; 12];
        for key in turns.into_iter().chain([
            KeyCode::Tab,
            KeyCode::End,
            KeyCode::Char('?'),
            KeyCode::Esc,
            KeyCode::Esc,
        ]) {
            for (width, height) in sizes
                .into_iter()
                .flat_map(|width| sizes[..9].iter().map(move |&height| (width, height)))
            {
                drawn(&app, width, height);
            }
            press(&mut app, key);
        }
        assert_eq!(app.screen(), Screen::List);
    }
}

#[test]
fn users_text_cannot_steer_the_terminal_and_no_colour_means_none() {
    let toml = "experiment = 'ring'\nn = 1000\ntitle = \"\\u001b[2J\"\n\
                server = [{ name = \"a\\u001b[31m\" }, { name = '服务器' }]";
    let mut app = finished(toml, false);
    for key in [KeyCode::Right, KeyCode::Tab, KeyCode::Esc] {
        press(&mut app, key);
        assert!(text(&app).contains("\\u{1b}[2J") && !text(&app).contains('\x1b'));
        assert!(drawn(&app, 80, 24).content.iter().all(|cell| cell.fg == Color::Reset));
    }
}

/// No input makes the program panic, so this test runs itself on a terminal and plants a panic.
#[cfg(unix)]
#[test]
fn a_panic_in_a_run_restores_the_terminal_and_stays_readable() {
    use std::io::Read;

    use super::run::State;
    use crate::engine::{Job, Monitor};

    const IS_CHILD: &str = "HASHLAB_TEST_PANICS";
    if std::env::var_os(IS_CHILD).is_some() {
        let mut app = finished("experiment = 'ring'\nn = 1000", true);
        app.entries[0].run.as_mut().unwrap().state =
            State::Running(Job::start(Monitor::live(), |_| {
                while !crossterm::terminal::is_raw_mode_enabled().unwrap() {}
                std::thread::sleep(3 * super::TICK);
                panic!("a planted panic")
            }));
        return super::show(&mut app).unwrap();
    }
    let pair = portable_pty::native_pty_system().openpty(Default::default()).unwrap();
    let modes = || format!("{:?}", pair.master.get_termios().unwrap());
    let (before, mut output) = (modes(), pair.master.try_clone_reader().unwrap());
    let mut command = portable_pty::CommandBuilder::new(std::env::current_exe().unwrap());
    command.args(["--nocapture", "a_panic_in_a_run"]);
    command.env(IS_CHILD, "1");
    command.env("RUST_BACKTRACE", "0");
    let mut child = pair.slave.spawn_command(command).unwrap();
    drop(pair.slave);
    let mut bytes = Vec::new();
    output.read_to_end(&mut bytes).unwrap();
    assert!(!child.wait().unwrap().success());

    let mut parser = vt100::Parser::new(50.try_into().unwrap(), 80.try_into().unwrap(), 0);
    parser.process(&bytes);
    let screen = parser.screen();
    assert!(String::from_utf8_lossy(&bytes).contains("theory"));
    assert!(!screen.alternate_screen() && !screen.hide_cursor());
    assert!(screen.contents().contains("a planted panic"), "{}", screen.contents());
    assert_eq!(modes(), before);
}
