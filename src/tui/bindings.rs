//! The one table of keys, which drives dispatch, the footer and the help.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action {
    Start,
    /// Moves the selection by this many lines.
    Move(isize),
    /// Shows the figure this many further on.
    Turn(isize),
    SwitchPanel,
    Export,
    Cancel,
    Back,
    Help,
    Quit,
    Interrupt,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Screen {
    List,
    Running,
    Ended,
}

pub(super) struct Binding {
    keys: &'static [(KeyCode, Action)],
    screens: &'static [Screen],
    /// The keys and a word for the footer; `None` leaves it to the help.
    pub hint: Option<(&'static str, &'static str)>,
    pub spelled: &'static str,
    pub help: &'static str,
}

const EVERYWHERE: &[Screen] = &[Screen::List, Screen::Running, Screen::Ended];
const IN_A_RUN: &[Screen] = &[Screen::Running, Screen::Ended];
const PAGE: isize = 10;

pub(super) const BINDINGS: &[Binding] = {
    use Action::*;
    use KeyCode::{
        BackTab, Backspace, Char, Down, End, Enter, Esc, Home, Left, PageDown, PageUp, Right, Tab,
        Up,
    };
    &[
        Binding {
            keys: &[(Enter, Start)],
            screens: &[Screen::List],
            hint: Some(("Enter", "run")),
            spelled: "Enter",
            help: "Run the chosen scenario",
        },
        Binding {
            keys: &[
                (Left, Turn(-1)),
                (Char('h'), Turn(-1)),
                (Right, Turn(1)),
                (Char('l'), Turn(1)),
            ],
            screens: IN_A_RUN,
            hint: Some(("←→", "plot")),
            spelled: "← →  h l",
            help: "The previous or next plot",
        },
        Binding {
            keys: &[(Up, Move(-1)), (Char('k'), Move(-1)), (Down, Move(1)), (Char('j'), Move(1))],
            screens: EVERYWHERE,
            hint: Some(("↑↓", "choose")),
            spelled: "↑ ↓  k j",
            help: "Choose a scenario, a case or a row",
        },
        Binding {
            keys: &[
                (PageUp, Move(-PAGE)),
                (PageDown, Move(PAGE)),
                (Home, Move(isize::MIN)),
                (End, Move(isize::MAX)),
            ],
            screens: EVERYWHERE,
            hint: None,
            spelled: "PgUp PgDn Home End",
            help: "The same, in jumps",
        },
        Binding {
            keys: &[(Tab, SwitchPanel), (BackTab, SwitchPanel)],
            screens: IN_A_RUN,
            hint: Some(("Tab", "verdicts")),
            spelled: "Tab",
            help: "Between the plot and the verdict table",
        },
        Binding {
            keys: &[(Char('c'), Cancel), (Esc, Cancel)],
            screens: &[Screen::Running],
            hint: Some(("c", "cancel")),
            spelled: "c  Esc",
            help: "Cancel the run",
        },
        Binding {
            keys: &[(Char('e'), Export)],
            screens: IN_A_RUN,
            hint: Some(("e", "export")),
            spelled: "e",
            help: "Export CSV and JSON to results/",
        },
        Binding {
            keys: &[(Char('r'), Start)],
            screens: &[Screen::Ended],
            hint: None,
            spelled: "r",
            help: "Run it again",
        },
        Binding {
            keys: &[(Esc, Back), (Backspace, Back)],
            screens: &[Screen::Ended],
            hint: Some(("Esc", "back")),
            spelled: "Esc",
            help: "Back to the scenarios, once the run has ended",
        },
        Binding {
            keys: &[(Char('?'), Help)],
            screens: EVERYWHERE,
            hint: Some(("?", "help")),
            spelled: "?",
            help: "This help",
        },
        Binding {
            keys: &[(Char('q'), Quit)],
            screens: EVERYWHERE,
            hint: Some(("q", "quit")),
            spelled: "q  Ctrl-C",
            help: "Quit, and leave a summary on the terminal",
        },
    ]
};

pub(super) fn on(screen: Screen) -> impl Iterator<Item = &'static Binding> {
    BINDINGS.iter().filter(move |binding| binding.screens.contains(&screen))
}

pub(super) fn action(screen: Screen, key: KeyEvent) -> Option<Action> {
    if key.modifiers.intersects(KeyModifiers::CONTROL | KeyModifiers::ALT) {
        return (key.code == KeyCode::Char('c')).then_some(Action::Interrupt);
    }
    let mut keys = on(screen).flat_map(|binding| binding.keys);
    keys.find(|(code, _)| *code == key.code).map(|&(_, action)| action)
}
