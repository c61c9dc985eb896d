//! What a scheme is given to check before it is built.

use crate::hash::Hash;
use crate::scenario::{Case, ParamSpec};
use crate::servers::Server;

pub(crate) struct CheckParams<'a> {
    pub servers: &'a [Server],
    pub hash: Hash,
    pub case: &'a Case,
    /// The parameters that list the servers, at which an error about them should point.
    pub sources: &'a [&'a ParamSpec],
}
