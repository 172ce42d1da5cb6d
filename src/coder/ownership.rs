//! Whose workspace a build is for. What the user has not chosen differs between workspaces.

use itertools::Itertools;
use smol_str::SmolStr;

use crate::{
    build::AttributeLookup,
    certainty::{Assumption, Membership, Reason},
    eval::{Type, Value},
    schema::CoderType,
};

/// The group that every user is in.
pub(super) const EVERYONE: &str = "Everyone";

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Ownership {
    pub(crate) owner: Option<SmolStr>,
    pub(crate) groups: Option<Vec<SmolStr>>,
    /// The user cannot set roles. Only the search of choices does.
    pub(crate) roles: Option<Vec<SmolStr>>,
    pub(crate) prebuild: Option<bool>,
}

impl Ownership {
    /// Fills in all that is not chosen with the values of Coder's import.
    pub(crate) fn as_planned(&self) -> Ownership {
        Ownership {
            owner: self.owner.clone().or(Some("default".into())),
            prebuild: self.prebuild.or(Some(false)),
            ..self.with_least_membership()
        }
    }

    /// Fills in the groups and roles that are not chosen with those of Coder's import.
    pub(crate) fn with_least_membership(&self) -> Ownership {
        Ownership {
            groups: self.groups.clone().or(Some(vec![EVERYONE.into()])),
            roles: self.roles.clone().or(Some(Vec::new())),
            ..self.clone()
        }
    }

    pub(super) fn join(&mut self, kind: Membership, name: &str) {
        match kind {
            Membership::Group => self.groups = Some(vec![EVERYONE.into(), name.into()]),
            Membership::Role => self.roles = Some(vec![name.into()]),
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
        Some(phrase(Membership::Group, self.groups.as_ref()?))
    }

    fn prebuild_phrase(&self) -> Option<String> {
        Some(if self.prebuild? { "a prebuild" } else { "no prebuild" }.to_owned())
    }

    /// The value of an attribute, if it is chosen.
    pub(super) fn attribute(&self, lookup: &AttributeLookup<'_>) -> Option<Value> {
        use CoderType::{Owner, Workspace};

        let (value, phrase) = match (lookup.instance.declaration.coder_type?, lookup.name) {
            (Owner, "name") | (Workspace, "owner") => {
                (Value::string(self.owner.as_ref()?), self.owner_phrase())
            }
            (Owner, "groups") | (Workspace, "owner_groups") => {
                return self.membership(Membership::Group, lookup);
            }
            (Owner, "rbac_roles") => return self.membership(Membership::Role, lookup),
            (Workspace, "is_prebuild") => (Value::bool(self.prebuild?), self.prebuild_phrase()),
            (Workspace, "prebuild_count") => {
                (Value::integer(self.prebuild?.into()), self.prebuild_phrase())
            }
            (Workspace, "is_prebuild_claim") if self.prebuild? => {
                (Value::bool(false), self.prebuild_phrase())
            }
            _ => return None,
        };
        lookup.evaluation.assume(Assumption::Ownership(phrase?.into()));
        Some(value)
    }

    fn membership(&self, kind: Membership, lookup: &AttributeLookup<'_>) -> Option<Value> {
        lookup.evaluation.vary();
        let names = if kind == Membership::Group { &self.groups } else { &self.roles }.as_ref()?;
        lookup.evaluation.assume(Assumption::Membership(kind, phrase(kind, names).into()));
        let element = |name: &str| match kind {
            Membership::Group => Value::string(name),
            Membership::Role => {
                let organization = lookup.unknown(Reason::DiffersBetweenWorkspaces);
                Value::object([
                    ("name".into(), Value::string(name)),
                    ("org_id".into(), Value::unknown(organization, Type::String)),
                ])
            }
        };
        let list = Value::tuple(names.iter().map(|it| element(it)));
        list.convert(&Type::List(element("").ty().into())).ok()
    }
}

fn phrase(kind: Membership, names: &[SmolStr]) -> String {
    match names {
        [] => format!("no {kind}"),
        [only] => format!("the {kind} `{only}`"),
        all => format!("the {kind}s `{}`", all.iter().join("`, `")),
    }
}
