//! The program's exit statuses.

use crate::error::ErrorKind;

#[derive(Clone, Copy)]
pub(super) enum Exit {
    AsExpected = 0,
    Failed = 1,
    BadInput = 2,
    Unfinished = 3,
    Interrupted = 130,
}

impl From<ErrorKind> for Exit {
    fn from(kind: ErrorKind) -> Self {
        match kind {
            ErrorKind::Input => Self::BadInput,
            ErrorKind::System => Self::Unfinished,
            ErrorKind::Cancelled => Self::Interrupted,
        }
    }
}
