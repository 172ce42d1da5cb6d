//! What the resources of other providers hold, and what forces their replacement. No schema tells
//! either.

use std::sync::LazyLock;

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

#[derive(Debug, Clone)]
pub(crate) struct Persistence {
    pub(crate) holds: Holds,
    /// Whether the type is outside the table, so that only its name was used.
    pub(crate) is_guess: bool,
    effects: Vec<(&'static str, Effect)>,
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
        let is_in = |inner: &str, outer: &str| {
            outer == "*"
                || inner.strip_prefix(outer).is_some_and(|it| it.is_empty() || it.starts_with('.'))
        };
        let around = self.effects.iter().filter(|it| is_in(path, it.0)).max_by_key(|it| it.0.len());
        // The table names a key of a map, and the argument is the whole map.
        let of_key = || match self.effects.iter().find(|it| is_in(it.0, path))?.1 {
            Effect::Replaces => Some(Effect::MayReplace),
            effect => Some(effect),
        };
        around.map(|it| it.1).or_else(of_key).unwrap_or(Effect::InPlace)
    }
}

fn paragraph(text: &'static str) -> Vec<(&'static str, Persistence)> {
    let (mut types, mut effects) = (Vec::new(), Vec::new());
    for line in text.lines().filter(|it| !it.starts_with('#')) {
        let mut words = line.split(' ');
        let meaning = match words.next() {
            Some("data") => Ok(Holds::Data),
            Some("identity") => Ok(Holds::Identity),
            Some("nothing") => Ok(Holds::Nothing),
            Some("replaces") => Err(Effect::Replaces),
            Some("shrinks") => Err(Effect::ReplacesIfSmaller),
            Some("if") => Err(Effect::ReplacesIf(words.next().expect("a flag follows"))),
            Some("may") => Err(Effect::MayReplace),
            Some("keeps") => Err(Effect::InPlace),
            _ => unreachable!("the table has the line `{line}`"),
        };
        match meaning {
            Ok(holds) => types.extend(words.map(|it| (it, holds))),
            Err(effect) => effects.extend(words.map(|it| (it, effect))),
        }
    }
    let entry =
        |(name, holds)| (name, Persistence { holds, is_guess: false, effects: effects.clone() });
    types.into_iter().map(entry).collect()
}

const fn guess(holds: Holds) -> Persistence {
    Persistence { holds, is_guess: true, effects: Vec::new() }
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
