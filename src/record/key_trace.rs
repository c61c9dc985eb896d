//! Where one key goes.

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct KeyTrace {
    /// Names the key and its server, and says what a change of servers would do to it.
    pub sentence: String,
    /// On a ring, the key's position and that of the point which owns it, as fractions of a turn.
    pub path: Option<[f64; 2]>,
}
