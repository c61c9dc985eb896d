//! The real dashboard, on a pseudo-terminal.

use std::io::{Read, Write};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize};

use crate::harness::{BINARY, Bench, Rows};

const PATIENCE: Duration = Duration::from_secs(40);
const ENDLESS: &str = "uniformity --set n=1e13";

struct Session {
    child: Box<dyn Child + Send + Sync>,
    terminal: Box<dyn MasterPty>,
    keyboard: Box<dyn Write + Send>,
    output: Receiver<Vec<u8>>,
    screen: vt100::Parser,
    modes_at_start: String,
}

impl Session {
    fn open(bench: &Bench, line: &str) -> Self {
        let size = PtySize { rows: 24, cols: 80, ..PtySize::default() };
        let pair = portable_pty::native_pty_system().openpty(size).unwrap();
        let modes_at_start = format!("{:?}", pair.master.get_termios().unwrap());
        let mut command = CommandBuilder::new(BINARY);
        command.args(line.split_whitespace());
        command.cwd(bench.path(""));
        let (mut reader, (sender, output)) =
            (pair.master.try_clone_reader().unwrap(), mpsc::channel());
        std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(length @ 1..) = reader.read(&mut bytes) {
                let _ = sender.send(bytes[..length].to_vec());
            }
        });
        Self {
            child: pair.slave.spawn_command(command).unwrap(),
            keyboard: pair.master.take_writer().unwrap(),
            terminal: pair.master,
            screen: vt100::Parser::new(24.try_into().unwrap(), 80.try_into().unwrap(), 0),
            output,
            modes_at_start,
        }
    }

    #[track_caller]
    fn sees(&mut self, text: &str) -> &mut Self {
        let deadline = Instant::now() + PATIENCE;
        while !self.screen.screen().contents().contains(text) {
            match self.output.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(bytes) => self.screen.process(&bytes),
                Err(_) => panic!("no {text:?} on\n{}", self.screen.screen().contents()),
            }
        }
        self
    }

    fn types(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Checks the exit status and that the terminal is as it was. Returns what is left on it.
    #[track_caller]
    fn ends_with(&mut self, code: u32) -> String {
        while let Ok(bytes) = self.output.recv_timeout(PATIENCE) {
            self.screen.process(&bytes);
        }
        let screen = self.screen.screen();
        assert_eq!(self.child.wait().unwrap().exit_code(), code, "{}", screen.contents());
        assert!(!screen.alternate_screen() && !screen.hide_cursor());
        assert_eq!(format!("{:?}", self.terminal.get_termios().unwrap()), self.modes_at_start);
        screen.contents()
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let _ = self.child.kill();
    }
}

#[test]
fn a_newcomer_picks_the_first_scenario_watches_it_and_exports_it() {
    let bench = Bench::new();
    bench.write("results/10-billion-urls.csv", "an earlier export");
    let mut session = Session::open(&bench, "--set scale=1e-4 --set probes=2e6");
    session
        .sees("> 10 billion URLs at p = 0.0001, scaled")
        .types("?")
        .sees("Export CSV")
        .types(" \r");
    session
        .sees("False positives as the filter fills")
        .sees("theory")
        .sees("as expected")
        .sees("●");
    session.types("\t").sees("bits_set").types("e").sees("Exported").types("q");
    assert!(session.ends_with(0).contains("10-billion-urls: as expected"));

    assert_eq!(bench.read("results/10-billion-urls.csv"), "an earlier export");
    let exported = Rows::parse(&bench.read("results/10-billion-urls-2.csv")).reproducible();
    assert_eq!(
        exported,
        bench.rows("10-billion-urls --set scale=1e-4 --set probes=2e6", 0).reproducible()
    );
}

#[test]
fn a_long_run_shows_its_progress_and_can_be_cancelled_but_not_exported() {
    let bench = Bench::new();
    let mut session = Session::open(&bench, ENDLESS);
    session
        .sees(" left")
        .sees("█")
        .types("c")
        .sees("Cancelled")
        .types("e")
        .sees("Only a finished run");
    session.types("q").ends_with(0);
    assert!(!bench.path("results").exists());
}

#[test]
fn the_terminal_is_restored_after_ctrl_c_a_signal_and_an_error() {
    let bench = Bench::new();
    Session::open(&bench, ENDLESS).sees("theory").types("\x03").ends_with(130);
    Session::open(&bench, &format!("run {ENDLESS}")).sees(" left").types("\x03").ends_with(130);

    let mut session = Session::open(&bench, ENDLESS);
    let pid = session.sees("theory").child.process_id().unwrap();
    std::process::Command::new("sh").args(["-c", &format!("kill -TERM {pid}")]).status().unwrap();
    session.ends_with(130);

    assert!(Session::open(&bench, "ring --keys missing.txt").ends_with(2).contains("cannot read"));
}

#[test]
fn a_broken_scenario_file_spoils_no_other() {
    let bench = Bench::new();
    bench.write("scenarios/bad.toml", "experiment = 'ring'\nvnode = 1");
    bench.write("scenarios/mine.toml", "experiment = 'ring'\nn = 1e4");
    let mut session = Session::open(&bench, "");
    session
        .sees("> mine")
        .types("\r")
        .sees("as expected")
        .types("\x7f\x1b[F")
        .sees("did you mean `vnodes`?");
    session.types("q").ends_with(0);
}
