//! Gathers the parameters that the schemes, filters or tables declare in their own files.

use indexmap::IndexMap;

use super::ParamSpec;
use super::spec::Owners;

/// Lists each member's parameters once, limited to the cases in which `chooser` names a member
/// that has the parameter. `members` gives each member's name and parameters. If `implied_by` names
/// a file that can choose the member, a case keeps them all until that file has been read.
///
/// The result is leaked, so keep it in a `static`.
pub(crate) fn gather_member_params(
    chooser: &'static str,
    implied_by: Option<&'static str>,
    members: impl IntoIterator<Item = (&'static str, &'static [&'static ParamSpec])>,
) -> Vec<&'static ParamSpec> {
    let mut by_name = IndexMap::<&str, (ParamSpec, Vec<&'static str>)>::new();
    for (member, params) in members {
        for &&param in params {
            by_name.entry(param.name).or_insert((param, Vec::new())).1.push(member);
        }
    }
    let limit = |(param, names): (ParamSpec, Vec<&'static str>)| {
        let owners = Some(Owners { chooser, names: names.leak(), implied_by });
        &*Box::leak(Box::new(ParamSpec { owners, ..param }))
    };
    by_name.into_values().map(limit).collect()
}
