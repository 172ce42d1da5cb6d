//! What the resources of other providers hold, what forces their replacement, and what their
//! platforms take. No schema tells any of it.

use std::{iter::repeat, sync::LazyLock};

use rustc_hash::FxHashMap;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Holds {
    /// A user's files, or something that contains them.
    Data,
    /// A value that is made once, and that other resources may be named after.
    Identity,
    /// The resource can be recreated without loss.
    Nothing,
}

/// What a change to an argument does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effect {
    Replaces,
    ReplacesIfSmaller,
    /// A change replaces the resource if the named argument is true.
    ReplacesIf(&'static str),
    MayReplace,
    InPlace,
}

/// What a platform requires of a text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    Quantity,
    Label,
}

#[derive(Debug, Clone)]
pub(crate) struct Persistence {
    pub(crate) holds: Holds,
    /// Whether the type is outside the table, so that only its name was used.
    pub(crate) is_guess: bool,
    /// Whether it is a container or a pod, which runs for as long as it exists.
    pub(crate) is_container: bool,
    /// The argument without which a container is killed at once.
    pub(crate) grace: Option<&'static str>,
    effects: Vec<(&'static str, Effect)>,
    formats: Vec<(&'static str, Format)>,
}

impl Persistence {
    pub(crate) fn of(type_name: &str) -> &'static Persistence {
        static TABLE: LazyLock<FxHashMap<&str, Persistence>> = LazyLock::new(|| {
            include_str!("persistence.txt").split("\n\n").flat_map(paragraph).collect()
        });
        static GUESSES: [Persistence; 2] = [guess(Holds::Nothing), guess(Holds::Data)];

        TABLE.get(type_name).unwrap_or_else(|| &GUESSES[usize::from(sounds_like_data(type_name))])
    }

    /// `path` is an argument's name after those of the blocks that it is in, with dots between.
    pub(crate) fn effect(&self, path: &str) -> Effect {
        if self.is_guess {
            return guessed_effect(path);
        }
        let around = self.effects.iter().filter(|it| is_in(path, it.0)).max_by_key(|it| it.0.len());
        // The table names a key of a map, and the argument is the whole map.
        let of_key = || match self.effects.iter().find(|it| is_in(it.0, path))?.1 {
            Effect::Replaces => Some(Effect::MayReplace),
            effect => Some(effect),
        };
        around.map(|it| it.1).or_else(of_key).unwrap_or(Effect::InPlace)
    }

    pub(crate) fn format(&self, path: &str) -> Option<Format> {
        self.formats.iter().find(|it| is_in(path, it.0)).map(|it| it.1)
    }

    pub(crate) fn has_formats(&self) -> bool {
        !self.formats.is_empty()
    }
}

fn is_in(inner: &str, outer: &str) -> bool {
    outer == "*" || inner.strip_prefix(outer).is_some_and(|it| it.is_empty() || it.starts_with('.'))
}

fn paragraph(text: &'static str) -> Vec<(&'static str, Persistence)> {
    let (mut types, mut facts) =
        (Vec::new(), Persistence { is_guess: false, ..guess(Holds::Nothing) });
    for line in text.lines().filter(|it| !it.starts_with('#')) {
        let mut words = line.split(' ');
        match words.next().unwrap_or_default() {
            "data" => types.extend(words.zip(repeat(Holds::Data))),
            "identity" => types.extend(words.zip(repeat(Holds::Identity))),
            "nothing" => types.extend(words.zip(repeat(Holds::Nothing))),
            "replaces" => facts.effects.extend(words.zip(repeat(Effect::Replaces))),
            "shrinks" => facts.effects.extend(words.zip(repeat(Effect::ReplacesIfSmaller))),
            "if" => {
                let effect = Effect::ReplacesIf(words.next().expect("a flag follows"));
                facts.effects.extend(words.zip(repeat(effect)));
            }
            "may" => facts.effects.extend(words.zip(repeat(Effect::MayReplace))),
            "keeps" => facts.effects.extend(words.zip(repeat(Effect::InPlace))),
            "container" => facts.is_container = true,
            "grace" => facts.grace = words.next(),
            "quantities" => facts.formats.extend(words.zip(repeat(Format::Quantity))),
            "labels" => facts.formats.extend(words.zip(repeat(Format::Label))),
            _ => unreachable!("the table has the line `{line}`"),
        }
    }
    types.into_iter().map(|(name, holds)| (name, Persistence { holds, ..facts.clone() })).collect()
}

const fn guess(holds: Holds) -> Persistence {
    Persistence {
        holds,
        is_guess: true,
        is_container: false,
        grace: None,
        effects: Vec::new(),
        formats: Vec::new(),
    }
}

fn sounds_like_data(type_name: &str) -> bool {
    const HOLDERS: &str = "bucket claim cluster container data database db disk domain droplet ebs \
        filesystem group instance lxc machine namespace qemu server share stateful storage system vm volume";
    const PARTS: &str =
        "acl attachment binding image policy profile rule security state subnet target";

    let has =
        |list: &str| type_name.split('_').skip(1).any(|it| list.split(' ').any(|word| word == it));
    has(HOLDERS) && !has(PARTS)
}

fn guessed_effect(path: &str) -> Effect {
    const IN_PLACE: [&str; 6] =
        ["annotations", "description", "tags", "tags_all", "timeouts", "wait_until_bound"];

    match path == "metadata.labels" || path.split('.').any(|it| IN_PLACE.contains(&it)) {
        true => Effect::InPlace,
        false => Effect::MayReplace,
    }
}

#[cfg(test)]
mod tests {
    use super::{Effect::*, *};

    #[test]
    fn the_longest_path_counts_and_other_types_are_guessed() {
        for (ty, path, effect) in [
            ("docker_volume", "name", Replaces),
            ("docker_volume", "labels.value", Replaces),
            ("google_compute_disk", "description", Replaces),
            ("hcloud_volume", "name", InPlace),
            ("kubernetes_persistent_volume_claim_v1", "metadata.namespace", Replaces),
            ("kubernetes_persistent_volume_claim", "metadata.labels", InPlace),
            ("kubernetes_persistent_volume_claim", "spec.resources.requests", ReplacesIfSmaller),
            ("aws_instance", "user_data", ReplacesIf("user_data_replace_on_change")),
            ("aws_spot_instance_request", "tags", InPlace),
            ("oci_core_instance", "metadata", MayReplace),
            ("acme_disk", "size", MayReplace),
            ("acme_disk", "tags", InPlace),
        ] {
            assert_eq!(Persistence::of(ty).effect(path), effect, "{ty} {path}");
        }
        let holds = ["docker_image", "random_pet", "acme_disk", "acme_disk_policy"]
            .map(|it| Persistence::of(it).holds);
        assert_eq!(holds, [Holds::Nothing, Holds::Identity, Holds::Data, Holds::Nothing]);
    }
}
