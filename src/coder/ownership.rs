//! Whose workspace a build is for. What the user has not chosen differs between workspaces.

use itertools::Itertools;
use smol_str::SmolStr;

use crate::{
    certainty::Assumption,
    eval::{Type, Value},
    schema::CoderType,
};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Ownership {
    pub(crate) owner: Option<SmolStr>,
    pub(crate) groups: Option<Vec<SmolStr>>,
    pub(crate) prebuild: Option<bool>,
}

impl Ownership {
    /// With what Coder's import takes in place of all that is not chosen.
    pub(crate) fn as_planned(&self) -> Ownership {
        Ownership {
            owner: self.owner.clone().or(Some("default".into())),
            groups: self.groups.clone().or(Some(vec!["Everyone".into()])),
            prebuild: self.prebuild.or(Some(false)),
        }
    }

    /// Phrases that can follow "with", one for each part that is chosen.
    pub(crate) fn phrases(&self) -> impl Iterator<Item = String> {
        [self.owner_phrase(), self.groups_phrase(), self.prebuild_phrase()].into_iter().flatten()
    }

    fn owner_phrase(&self) -> Option<String> {
        Some(format!("the owner `{}`", self.owner.as_ref()?))
    }

    fn groups_phrase(&self) -> Option<String> {
        Some(match &self.groups.as_ref()?[..] {
            [] => "no group".to_owned(),
            [only] => format!("the group `{only}`"),
            all => format!("the groups `{}`", all.iter().join("`, `")),
        })
    }

    fn prebuild_phrase(&self) -> Option<String> {
        Some(if self.prebuild? { "a prebuild" } else { "no prebuild" }.to_owned())
    }

    /// The value of an attribute, if it is chosen.
    pub(super) fn attribute(&self, ty: CoderType, name: &str) -> Option<(Value, Assumption)> {
        use CoderType::{Owner, Workspace};

        let (value, phrase) = match (ty, name) {
            (Owner, "name") | (Workspace, "owner") => {
                (Value::string(self.owner.as_ref()?), self.owner_phrase())
            }
            (Owner, "groups") | (Workspace, "owner_groups") => {
                let names = self.groups.as_ref()?.iter().map(|it| Value::string(it)).collect_vec();
                let list = Value::tuple(names).convert(&Type::List(Type::String.into())).ok()?;
                (list, self.groups_phrase())
            }
            (Workspace, "is_prebuild") => (Value::bool(self.prebuild?), self.prebuild_phrase()),
            (Workspace, "prebuild_count") => {
                (Value::integer(self.prebuild?.into()), self.prebuild_phrase())
            }
            (Workspace, "is_prebuild_claim") if self.prebuild? => {
                (Value::bool(false), self.prebuild_phrase())
            }
            _ => return None,
        };
        Some((value, Assumption::Ownership(phrase?.into())))
    }
}
