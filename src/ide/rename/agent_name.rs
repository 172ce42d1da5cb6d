//! An agent's label is its name in Coder, which modules take as `agent_name` for links and hosts.

use super::Rename;
use crate::{
    build::Vertex,
    coder::Root,
    ide::{edited::edited, side_effects::first_replaced},
    model::Name,
    schema::CoderType,
    text::{Edit, Span},
};

const ARGUMENT: &str = "agent_name";

impl Rename<'_> {
    pub(super) fn agent_name_edits(&self) -> Result<Vec<Edit>, String> {
        if !self.old.is(CoderType::Agent) {
            return Ok(Vec::new());
        }
        self.refuse_namesake()?;
        let (variable, mut edits) = (Name::Variable(ARGUMENT.into()), Vec::new());
        for (root, node) in &self.modules {
            for call in node.module.calls() {
                let Some(argument) = call.argument(ARGUMENT) else { continue };
                let Some(literal) = argument.value.as_string() else { continue };
                if !literal.value.eq_ignore_ascii_case(self.old.label()) {
                    continue;
                }
                let span = argument.span.with_range(literal.content);
                let callee = root.tree.callee(node.id, &call.name).ok();
                let input = callee
                    .and_then(|it| Some(Vertex::Declared(it.id, it.module.get(&variable)?.id)));
                if let Some(resource) = first_replaced(root, |to, _| Some(to) == input)? {
                    let (at, name) = (self.place(&span), &resource.name);
                    return Err(format!("a new `{ARGUMENT}` at {at} may replace `{name}`"));
                }
                edits.push(Edit { span, text: self.new.label().to_string() });
            }
        }
        edits.sort_by(|a, b| a.span.cmp(&b.span));
        edits.dedup();
        for (root, _) in self.owners() {
            if let Some(left) = self.old_name_in(&edited(root, &edits)?) {
                let (at, old) = (self.place(&left), self.old.label());
                return Err(format!(
                    "`{ARGUMENT}` at {at} would still be `{old}`; write it as a string in the \
                     template's own call first"
                ));
            }
        }
        Ok(edits)
    }

    /// Coder tells agents apart by their labels alone, in any module and any case.
    fn refuse_namesake(&self) -> Result<(), String> {
        for node in self.owners().flat_map(|(root, _)| root.tree.distinct_nodes()) {
            for agent in node.module.resources(CoderType::Agent) {
                let is_other = !self.is_owner(node) || agent.name != self.old;
                if is_other && agent.name.label().eq_ignore_ascii_case(self.new.label()) {
                    let (name, at) = (self.new.label(), self.place(&agent.name_span()));
                    return Err(format!("Coder already names an agent `{name}`, at {at}"));
                }
            }
        }
        Ok(())
    }

    /// The argument or the default by which a call gets the old name.
    fn old_name_in(&self, root: &Root) -> Option<Span> {
        let evaluation = root.evaluate();
        let own = root.tree.nodes().iter().filter(|node| !node.is_downloaded);
        own.flat_map(|node| evaluation.instances_of_node(node.id)).find_map(|module| {
            evaluation.declarations(&module).calls().find_map(|call| {
                let default = || {
                    let callee = root.tree.callee(module.node, &call.name).ok()?;
                    callee.module.get(&Name::Variable(ARGUMENT.into()))?.argument("default")
                };
                let attribute = call.argument(ARGUMENT).or_else(default)?;
                let instances = evaluation.instances(&module, call);
                let mut names = instances
                    .with_stand_in()
                    .filter_map(|it| evaluation.view(it).frame.argument(attribute).known_text());
                let is_old = names.any(|name| name.eq_ignore_ascii_case(self.old.label()));
                let is_changed = !self.old.label().eq_ignore_ascii_case(self.new.label());
                (is_old && is_changed).then(|| attribute.value_span())
            })
        })
    }
}
