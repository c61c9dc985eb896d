//! The one table of keys, which drives dispatch, the footer and the help.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action {
    Open,
    Measure,
    Reseed,
    MeasureAll,
    Pause,
    Cancel,
    Filter,
    /// Moves the selection by this many lines.
    Move(isize),
    /// Shows the plot this many further on.
    SwitchPlot(isize),
    SwitchPanel(isize),
    MoveCursor(isize),
    Edit,
    /// Types a value for the chosen parameter, or for the one that is named.
    Type(Option<&'static str>),
    Step(isize),
    Reset,
    Save,
    Pin,
    Export,
    ExportAs,
    ToggleMouse,
    ToggleBraille,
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
    Editor,
}

pub(super) struct Binding {
    keys: &'static [(KeyCode, Action)],
    pub screens: &'static [Screen],
    /// The keys as the help spells them. The first word of that stands in the footer.
    pub label: &'static str,
    /// A word for the footer, which prefers earlier bindings. If it is empty, only the help has the key.
    pub hint: &'static str,
    pub help: &'static str,
}

const fn bind(
    keys: &'static [(KeyCode, Action)],
    screens: &'static [Screen],
    [label, hint, help]: [&'static str; 3],
) -> Binding {
    Binding { keys, screens, label, hint, help }
}

#[rustfmt::skip]
pub(super) const BINDINGS: &[Binding] = {
    #[allow(clippy::enum_glob_use, reason = "the table names every action")]
    use Action::*;
    use KeyCode::{BackTab, Backspace, Char, Delete, Down, End, Enter, Esc, Home, Left, PageDown, PageUp, Right, Tab, Up};
    use Screen::{Editor, Ended, List, Running};
    const ALL: &[Screen] = &[List, Running, Ended, Editor];
    const RUN: &[Screen] = &[Running, Ended];
    const SHOWN: &[Screen] = &[Running, Ended, Editor];
    &[
        bind(&[(Enter, Open)], &[List], ["Enter", "run", "Run the chosen scenario, or open its last run"]),
        bind(&[(Enter, Type(None))], &[Editor], ["Enter", "type", "Type a value; a list such as [1, 2] is a sweep"]),
        bind(&[(Left, Step(-1)), (Char('h'), Step(-1)), (Right, Step(1)), (Char('l'), Step(1))], &[Editor],
            ["←→ h l", "change", "Halve or double the value, or take the next choice"]),
        bind(&[(Left, SwitchPlot(-1)), (Char('h'), SwitchPlot(-1)), (Right, SwitchPlot(1)), (Char('l'), SwitchPlot(1))], RUN,
            ["←→ h l", "plot", "Another plot; in the other panels, another case"]),
        bind(&[(Up, Move(-1)), (Char('k'), Move(-1)), (Down, Move(1)), (Char('j'), Move(1))], ALL,
            ["↑↓ k j", "", "Another scenario, case, row or parameter"]),
        bind(&[(PageUp, Move(-10)), (PageDown, Move(10)), (Home, Move(isize::MIN)), (Char('g'), Move(isize::MIN)),
            (End, Move(isize::MAX)), (Char('G'), Move(isize::MAX))], ALL, ["PgUp PgDn g G", "", "The same, in jumps"]),
        bind(&[(Tab, SwitchPanel(1)), (BackTab, SwitchPanel(-1))], RUN, ["Tab", "verdicts", "The plot, the verdict table, the verdict in words"]),
        bind(&[(Char(' '), Pause)], &[Running], ["Space", "pause", "Pause the run, or let it go on"]),
        bind(&[(Char('c'), Cancel)], &[Running], ["c", "cancel", "Cancel the run, and any that are queued"]),
        bind(&[(Char('r'), Measure)], &[Editor], ["r", "measure", "Measure it with these parameters"]),
        bind(&[(Char('p'), Edit)], &[List, Running, Ended], ["p", "parameters", "Change parameters, and see the theory at once"]),
        bind(&[(Char('/'), Filter)], &[List], ["/", "filter", "Show only those with these words"]),
        bind(&[(Char('a'), MeasureAll)], &[List], ["a", "run all", "Queue every scenario that is shown"]),
        bind(&[(Char('c'), Cancel)], &[List], ["c", "", "Cancel the run, and any that are queued"]),
        bind(&[(Char('e'), Export)], RUN, ["e", "export", "Export CSV and JSON to results/"]),
        bind(&[(Char('E'), ExportAs)], RUN, ["E", "", "Export in another format"]),
        bind(&[(Char('f'), Type(Some("keys.file")))], &[Editor], ["f", "key file", "Use a file of your own keys"]),
        bind(&[(Char('F'), Type(Some("servers_file")))], &[Editor], ["F", "", "Use a file of your own servers"]),
        bind(&[(Char('s'), Save)], &[Editor], ["s", "save", "Save it as a new scenario in scenarios/"]),
        bind(&[(Char('s'), Save)], RUN, ["s", "", "Save it as a new scenario in scenarios/"]),
        bind(&[(Esc, Back), (Backspace, Back)], RUN, ["Esc", "back", "Put the cursor away, or go back; a run goes on"]),
        bind(&[(Esc, Back), (Char('p'), Back)], &[Editor], ["Esc p", "close", "Close the parameters"]),
        bind(&[(Esc, Back)], &[List], ["Esc", "", "Show all again"]),
        bind(&[(Delete, Reset), (Backspace, Reset), (Char('x'), Reset)], &[Editor], ["x Del", "reset", "Undo your change to this parameter"]),
        bind(&[(Tab, SwitchPlot(1)), (BackTab, SwitchPlot(-1))], &[Editor], ["Tab", "plot", "Another plot"]),
        bind(&[(Char(','), MoveCursor(-1)), (Char('.'), MoveCursor(1)), (Char('<'), MoveCursor(-10)), (Char('>'), MoveCursor(10))],
            SHOWN, [",. <>", "cursor", "Read off exact values, point by point or in tens"]),
        bind(&[(Char('r'), Measure)], &[List, Running, Ended], ["r", "rerun", "Run it again"]),
        bind(&[(Char('n'), Reseed)], SHOWN, ["n", "new seed", "Run it with the next seed"]),
        bind(&[(Char('P'), Pin)], SHOWN, ["P", "pin", "Lay this run over those that follow, or stop that"]),
        bind(&[(Char('m'), ToggleMouse)], ALL, ["m", "", "Use the mouse, or leave it for selecting text"]),
        bind(&[(Char('b'), ToggleBraille)], ALL, ["b", "", "Draw with or without Braille dots"]),
        bind(&[(Char('?'), Help)], ALL, ["?", "help", "This help"]),
        bind(&[(Char('q'), Quit)], ALL, ["q Ctrl-C", "quit", "Quit, and leave a summary on the terminal"]),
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
