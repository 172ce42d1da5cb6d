//! Graphs as DOT and Mermaid. Nodes are identified by number, so that a name is only ever a label.

use std::fmt::Write;

use itertools::Itertools;

use crate::text::printable;

#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum GraphFormat {
    Text,
    Json,
    Dot,
    Mermaid,
}

#[derive(Default)]
pub(super) struct Drawing {
    pub(super) nodes: Vec<DrawnNode>,
    pub(super) edges: Vec<Edge>,
}

pub(super) struct DrawnNode {
    pub(super) label: String,
    /// The title of the box around the node.
    pub(super) group: Option<String>,
    pub(super) is_dashed: bool,
}

pub(super) struct Edge {
    /// `from` and `to` are positions in `nodes`.
    pub(super) from: usize,
    pub(super) to: usize,
    pub(super) label: Option<&'static str>,
    pub(super) is_dashed: bool,
    pub(super) is_faulty: bool,
}

impl Drawing {
    pub(super) fn dot(&self) -> String {
        let quoted = |text| {
            let text =
                printable(text).replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
            format!("\"{}\"", text.replace('&', "&amp;"))
        };
        let mut lines = vec![
            "digraph {".to_owned(),
            "  graph [rankdir=LR, fontname=Helvetica, labeljust=l, color=gray]".to_owned(),
            "  node [shape=box, style=rounded, fontname=Helvetica]".to_owned(),
            "  edge [fontname=Helvetica, fontsize=10]".to_owned(),
        ];
        for (number, (title, nodes)) in self.groups().enumerate() {
            lines.extend(
                title.map(|it| format!("  subgraph cluster_{number} {{\n    label={}", quoted(it))),
            );
            for (id, node) in nodes {
                let style = if node.is_dashed { ", style=\"rounded,dashed\"" } else { "" };
                lines.push(format!("    n{id} [label={}{style}]", quoted(&node.label)));
            }
            lines.extend(title.map(|_| "  }".to_owned()));
        }
        for edge in &self.edges {
            let label = edge.label.map(|label| format!("label={}", quoted(label)));
            let style =
                [edge.is_dashed.then_some("style=dashed"), edge.is_faulty.then_some("color=red")];
            let attributes =
                label.as_deref().into_iter().chain(style.into_iter().flatten()).join(", ");
            let attributes =
                if attributes.is_empty() { attributes } else { format!(" [{attributes}]") };
            lines.push(format!("  n{} -> n{}{attributes}", edge.from, edge.to));
        }
        lines.join("\n") + "\n}\n"
    }

    pub(super) fn mermaid(&self) -> String {
        let mut lines = vec!["flowchart LR".to_owned()];
        for (number, (title, nodes)) in self.groups().enumerate() {
            lines.extend(title.map(|it| format!("  subgraph g{number}[{}]", mermaid_text(it))));
            lines.extend(
                nodes.iter().map(|(id, node)| format!("    n{id}({})", mermaid_text(&node.label))),
            );
            lines.extend(title.map(|_| "  end".to_owned()));
        }
        for edge in &self.edges {
            let arrow = if edge.is_dashed { "-.->" } else { "-->" };
            let label = edge.label.map(|label| format!("|{label}|")).unwrap_or_default();
            lines.push(format!("  n{} {arrow}{label} n{}", edge.from, edge.to));
        }
        lines.extend(
            self.nodes
                .iter()
                .positions(|it| it.is_dashed)
                .map(|id| format!("  style n{id} stroke-dasharray: 4")),
        );
        lines.extend(
            self.edges
                .iter()
                .positions(|it| it.is_faulty)
                .map(|id| format!("  linkStyle {id} stroke: red")),
        );
        lines.join("\n") + "\n"
    }

    fn groups(&self) -> impl Iterator<Item = (Option<&str>, Vec<(usize, &DrawnNode)>)> {
        let groups =
            self.nodes.iter().enumerate().into_group_map_by(|(_, node)| node.group.as_deref());
        groups.into_iter().sorted_by_key(|(_, nodes)| nodes[0].0)
    }
}

/// Labels may hold HTML and Markdown, so all punctuation that could start either is an entity.
fn mermaid_text(text: &str) -> String {
    let mut escaped = String::from('"');
    let characters = printable(text).chars().collect_vec();
    for (index, &character) in characters.iter().enumerate() {
        let is_word = |at: Option<&char>| at.is_some_and(|it| it.is_alphanumeric());
        let is_inside_word =
            index > 0 && is_word(characters.get(index - 1)) && is_word(characters.get(index + 1));
        if character.is_alphanumeric()
            || " .,-".contains(character)
            || (character == '_' && is_inside_word)
        {
            escaped.push(character);
        } else {
            let _ = write!(escaped, "#{};", u32::from(character));
        }
    }
    escaped + "\""
}
