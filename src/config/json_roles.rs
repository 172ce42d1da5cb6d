//! Which properties of a `.tf.json` file are blocks, and how the strings of the others are read.
//!
//! The nested blocks of other providers than Coder's are not known here. They stay attributes,
//! which keeps their references.

use crate::syntax::{BlockHeader, JsonRole};

pub(super) fn role(enclosing: &[BlockHeader], name: &str) -> JsonRole {
    use JsonRole::{Block, Expression, Literal, Template};

    let Some(parent) = enclosing.last() else {
        return match name {
            "resource" | "data" | "ephemeral" | "action" => Block { labels: 2 },
            "variable" | "output" | "module" | "provider" | "check" => Block { labels: 1 },
            "terraform" | "locals" | "moved" | "removed" | "import" => Block { labels: 0 },
            _ => Literal,
        };
    };
    match (parent.kind.text.as_str(), name) {
        ("locals", _) => Template,
        ("terraform", "backend" | "provider_meta") => Block { labels: 1 },
        ("terraform", "required_providers" | "cloud") => Block { labels: 0 },
        ("terraform" | "required_providers" | "backend" | "cloud" | "provider_meta", _) => Literal,
        ("variable", "validation") | ("output", "precondition") | ("check", "assert") => {
            Block { labels: 0 }
        }
        ("variable" | "output", "type") => Expression,
        ("variable", _) | ("output", "description") | ("provider", "alias" | "version") => Literal,
        ("check", "data") => Block { labels: 2 },
        ("module", "providers")
        | ("resource" | "data" | "ephemeral" | "module" | "output", "depends_on")
        | ("resource" | "data" | "ephemeral" | "import" | "action", "provider")
        | ("moved" | "removed" | "import", "from" | "to")
        | ("lifecycle", "ignore_changes" | "replace_triggered_by")
        | ("action_trigger", "events" | "actions")
        | ("provisioner", "when" | "on_failure")
        | ("dynamic", "iterator") => Expression,
        ("resource" | "data" | "ephemeral" | "module" | "removed", "lifecycle")
        | ("lifecycle", "precondition" | "postcondition" | "action_trigger")
        | ("resource" | "removed" | "provisioner", "connection")
        | ("resource" | "data" | "ephemeral" | "module" | "provider", "_")
        | ("dynamic", "content") => Block { labels: 0 },
        ("module" | "output", _) => Template,
        ("resource" | "removed", "provisioner") | (_, "dynamic") => Block { labels: 1 },
        _ if is_coder_block(enclosing, name) => Block { labels: 0 },
        _ => Template,
    }
}

fn is_coder_block(enclosing: &[BlockHeader], name: &str) -> bool {
    let type_name = enclosing[0].labels.first().map_or("", |label| label.text.as_str());
    matches!(
        (type_name, name),
        ("coder_script_order", "rule")
            | ("coder_parameter", "option" | "validation")
            | ("coder_metadata", "item")
            | ("coder_app", "healthcheck")
            | ("coder_agent", "metadata" | "display_apps" | "resources_monitoring")
            | ("coder_agent", "memory" | "volume")
            | ("coder_workspace_preset", "prebuilds" | "expiration_policy")
            | ("coder_workspace_preset", "scheduling" | "schedule")
    )
}
