//! The screens, drawn from real runs.

use std::time::Duration;

use crossterm::event::KeyCode;
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::buffer::{Buffer, Cell};
use ratatui::style::Color;

use super::app::App;
use super::bindings::Screen;
use super::run::State;
use super::theme::Theme;
use super::view;
use super::{Catalog, Entry};
use crate::engine::Lab;
use crate::experiment::EXPERIMENTS;
use crate::scenario::Scenario;

pub(super) fn finished(toml: &str, has_colour: bool) -> App {
    let entry = Entry::from_scenario(Scenario::parse("test", toml).unwrap());
    let catalog = Catalog::new(vec![entry], crate::engine::Overrides::default());
    let mut app = App::new(Lab::default(), catalog, false, Theme { has_colour, has_braille: true });
    settle(&mut app);
    app
}

/// Waits for the run on screen, and gives it a time that does not vary.
fn settle(app: &mut App) {
    while app.poll().unwrap() {
        std::thread::yield_now();
    }
    if let Some(State::Finished(took)) = app.run_mut().map(|run| &mut run.state) {
        *took = Duration::from_millis(250);
    }
}

pub(super) fn drawn(app: &mut App, width: u16, height: u16) -> Buffer {
    let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
    terminal.draw(|frame| _ = view::draw(app, frame)).unwrap().buffer.clone()
}

fn screen(app: &mut App, width: u16, height: u16) -> String {
    let buffer = drawn(app, width, height);
    let line = |cells: &[Cell]| {
        cells.iter().map(Cell::symbol).collect::<String>().trim_end().to_owned() + "\n"
    };
    buffer.content.chunks(width.into()).map(line).collect()
}

fn text(app: &mut App) -> String {
    screen(app, 80, 24)
}

fn press(app: &mut App, key: KeyCode) {
    app.press(key.into()).unwrap();
    settle(app);
}

fn types<'a>(app: &'a mut App, keys: &str) -> &'a mut App {
    for key in keys.chars() {
        let special = [
            ('\n', KeyCode::Enter),
            ('\t', KeyCode::Tab),
            ('\x1b', KeyCode::Esc),
            ('\x08', KeyCode::Backspace),
        ];
        press(
            app,
            special.iter().find(|pair| pair.0 == key).map_or(KeyCode::Char(key), |pair| pair.1),
        );
    }
    app
}

#[test]
fn each_view_looks_as_it_did() {
    let ring = "experiment = 'ring'\nn = 1e4\nvnodes = 3\nserver = [{ name = 'A' }, { name = '服务器' }, { name = 'C' }]";
    let sweep = "experiment = 'cache'\nn = 1000\nabsent = [0, 0.4, 0.8]\nguard = ['none', 'bloom']";
    let crc = "experiment = 'uniformity'\nn = 1e4\nhash = 'fnv1a-32'\nkeys.kind = 'integers'";
    let filter = "experiment = 'bloom'\nn = 1e4";
    for (name, toml, keys) in [
        ("curve", filter, ""),
        ("curve-without-braille-with-cursor", filter, "b,"),
        ("verdicts", filter, "\tjjjjjj"),
        ("editor", filter, "pjj"),
        ("bad-value", filter, "p\nx\n"),
        ("pinned", filter, "Pplr"),
        ("help", filter, "?"),
        ("formats", filter, "Ej"),
        ("list", filter, "\x1b/bl"),
        ("by-name", ring, ""),
        ("ring", ring, "ll"),
        ("words", ring, "\t\t"),
        ("sweep", sweep, ""),
        ("histogram", crc, ""),
        ("heat-map", crc, "h"),
    ] {
        insta::assert_snapshot!(name, text(types(&mut finished(toml, false), keys)));
    }
}

#[test]
fn an_edit_redraws_the_theory_and_one_key_measures_it() {
    let mut app = finished("experiment = 'bloom'\nn = 1e4", true);
    let edited = text(types(&mut app, "p\n\x08\x08\x085000\n"));
    assert!(edited.contains("Theory alone") && edited.contains("With 5,000 keys"), "{edited}");
    let record = types(&mut app, "rn").run().unwrap().finished().unwrap().clone();
    assert!(!record.predicted);
    assert_eq!(
        [&record.scenario.cases[0].params["n"], &record.scenario.cases[0].params["seed"]],
        [5000, 1]
    );
}

#[test]
fn a_long_run_is_not_dropped_without_a_word() {
    let mut app = finished("experiment = 'bloom'\nn = 1e4", true);
    for key in ['r', 'q'] {
        app.run_mut().unwrap().state = State::Finished(Duration::from_mins(10));
        app.press(KeyCode::Char(key).into()).unwrap();
        assert!(text(&mut app).contains("took 10 min, and was never exported"));
        assert!(!types(&mut app, "n").is_done);
    }
    app.run_mut().unwrap().state = State::Finished(Duration::from_mins(10));
    assert!(types(&mut app, "qy").is_done);
}

#[test]
fn every_experiment_opens_on_a_plot_of_measurements_against_theory() {
    for experiment in EXPERIMENTS {
        let mut app = finished(&format!("experiment = '{}'\nn = 20000", experiment.name), true);
        let plot = text(&mut app);
        assert!(plot.contains("theory") && plot.contains("passed"), "{plot}");
        assert!(plot.matches(['●', '█']).count() > 5, "{plot}");
        assert!(plot.matches(|c| c == '┃' || ('⠁'..='⣿').contains(&c)).count() > 5, "{plot}");
        press(&mut app, KeyCode::Tab);
        assert!(text(&mut app).contains(experiment.metrics[0].name));
    }
}

#[test]
fn no_screen_panics_at_any_size() {
    let sizes = [0, 39, 40, 41, 80, 200];
    let heights = [0, 11, 12, 13, 24, 50];
    for experiment in EXPERIMENTS {
        let toml = format!(
            "experiment = '{}'\nn = [1, 50, 2000]\nhash = ['xxh3', 'identity']",
            experiment.name
        );
        let mut app = finished(&toml, true);
        for key in
            "l.".repeat(14).chars().chain("\tG\tG\t?\x1bPp\nx\n\x1b\x1bE\x1b\x1b\x1b/x".chars())
        {
            for (width, height) in
                sizes.into_iter().flat_map(|width| heights.map(|height| (width, height)))
            {
                drawn(&mut app, width, height);
            }
            types(&mut app, &key.to_string());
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
        assert!(text(&mut app).contains("\\u{1b}[2J") && !text(&mut app).contains('\x1b'));
        assert!(drawn(&mut app, 80, 24).content.iter().all(|cell| cell.fg == Color::Reset));
    }
}

/// No input makes the program panic, so this test runs itself on a terminal and plants a panic.
#[cfg(unix)]
#[test]
fn a_panic_in_a_run_restores_the_terminal_and_stays_readable() {
    use std::io::Read;

    use crate::engine::{Job, Monitor};

    const IS_CHILD: &str = "HASHLAB_TEST_PANICS";
    if std::env::var_os(IS_CHILD).is_some() {
        let mut app = finished("experiment = 'ring'\nn = 1000", true);
        app.catalog.entries[0].run.as_mut().unwrap().state =
            State::Running(Job::start(Monitor::live(), |_| {
                // The parent opens this pipe once it has seen the first frame.
                std::fs::read(std::env::var_os(IS_CHILD).unwrap()).unwrap();
                panic!("a planted panic")
            }));
        return super::show(&mut app).unwrap();
    }
    let pair = portable_pty::native_pty_system().openpty(portable_pty::PtySize::default()).unwrap();
    let modes = || format!("{:?}", pair.master.get_termios().unwrap());
    let before = modes();
    let mut output = pair.master.try_clone_reader().unwrap();
    let mut command = portable_pty::CommandBuilder::new(std::env::current_exe().unwrap());
    command.args(["--nocapture", "a_panic_in_a_run"]);
    let folder = tempfile::tempdir().unwrap();
    let go_ahead = folder.path().join("fifo");
    assert!(std::process::Command::new("mkfifo").arg(&go_ahead).status().unwrap().success());
    command.env(IS_CHILD, &go_ahead);
    command.env("RUST_BACKTRACE", "0");
    let mut child = pair.slave.spawn_command(command).unwrap();
    drop(pair.slave);
    let mut bytes = Vec::new();
    while !bytes.ends_with(b"theory") {
        let mut byte = [0];
        output.read_exact(&mut byte).unwrap();
        bytes.extend(byte);
    }
    std::fs::write(go_ahead, "").unwrap();
    output.read_to_end(&mut bytes).unwrap();
    assert!(!child.wait().unwrap().success());

    let mut parser = vt100::Parser::new(50.try_into().unwrap(), 80.try_into().unwrap(), 0);
    parser.process(&bytes);
    let screen = parser.screen();

    assert!(!screen.alternate_screen() && !screen.hide_cursor());
    assert!(screen.contents().contains("a planted panic"), "{}", screen.contents());
    assert_eq!(modes(), before);
}
