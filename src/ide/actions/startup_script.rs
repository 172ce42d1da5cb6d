//! Turns an agent's `startup_script`, which no rule can select, into a `coder_script`.
//!
//! The new block has the name, icon and log file that Coder gives the agent's own script.

use super::{Action, BlockSite};
use crate::{
    build::Vertex,
    eval::Repetition,
    ide::{
        free_label, header, place,
        references::{files_of, tests_of},
        side_effects::first_replaced,
    },
    model::{Name, Reference, is_json, references_in_block},
    schema::{CoderType, Usage},
    syntax::{
        Attribute, ExprKind,
        edit::{NewBlock, insert_after, remove_arguments},
    },
};

const SCRIPT: &str = "startup_script";
const BEHAVIOR: &str = "startup_script_behavior";

pub(super) fn action(site: &BlockSite<'_>) -> Option<Action> {
    let agent = site.declaration;
    let (script, behavior) = (agent.argument(SCRIPT)?, agent.argument(BEHAVIOR));
    let moved: Vec<&Attribute> = [script].into_iter().chain(behavior).map(|it| &**it).collect();
    if !agent.name.is(CoderType::Agent)
        || !site.takes_siblings()
        || !moved.iter().all(|attribute| site.block.span.contains(&attribute.span))
        || !(site.touches(script.span.range) || site.touches(site.block.header_span().range))
        || may_be_absent(site, script)
    {
        return None;
    }

    let label = free_label(&site.node.module, "startup", Name::script);
    let mut new = NewBlock::new(header(CoderType::Script, &label));
    let mut key = "";
    for (repetition, argument) in &agent.repetitions {
        key = match repetition {
            Repetition::Count => "[count.index]",
            Repetition::ForEach => "[each.key]",
            Repetition::Enabled => continue,
        };
        new = new.argument(&argument.name.text, native_value(argument)?);
    }
    if let Some(provider) = agent.argument("provider") {
        new = new.argument("provider", native_value(provider)?);
    }
    new = new
        .argument("agent_id", format!("{}{key}.id", agent.name))
        .argument("display_name", "\"Startup Script\"")
        .argument("icon", "\"/emojis/25b6-fe0f.png\"")
        .argument("log_path", "\"coder-startup-script.log\"")
        .argument("run_on_start", "true");
    if let Some(blocks_login) = behavior.and_then(|it| blocks_login(it)) {
        new = new.argument("start_blocks_login", blocks_login);
    }
    new = new.argument("script", native_value(script)?);
    if let Some(enabled) = agent.repeated_by(Repetition::Enabled) {
        new = new.block(NewBlock::new("lifecycle").argument("enabled", native_value(enabled)?));
    }
    let edits = [remove_arguments(site.block, &moved), insert_after(site.block, &[new])].concat();
    let title = format!("Turn `{SCRIPT}` into `coder_script.{label}`");
    Some(match refuse_readers(site).and_then(|()| refuse_replacement(site)) {
        Ok(()) => site.refactoring(title, edits),
        refusal => Action::new(title, refusal.map(|()| edits)),
    })
}

/// Returns the value in native syntax. An override may give it in JSON.
fn native_value(attribute: &Attribute) -> Option<String> {
    (!is_json(attribute.span.path())).then(|| attribute.value_span().text().to_owned())
}

fn blocks_login(behavior: &Attribute) -> Option<String> {
    let value = behavior.value_span();
    match &behavior.value.kind {
        ExprKind::String(literal) => (&*literal.value == "blocking").then(|| "true".to_owned()),
        ExprKind::Conditional { .. } => Some(format!("({}) == \"blocking\"", value.text())),
        _ => Some(format!("{} == \"blocking\"", value.text())),
    }
}

/// Whether the script may be absent. An agent may have no script, but a `coder_script` must have
/// one.
fn may_be_absent(site: &BlockSite<'_>, script: &Attribute) -> bool {
    let mut has_null = false;
    if !matches!(script.value.kind, ExprKind::Template(_)) {
        script.value.for_each_part(&mut |part| has_null |= matches!(part.kind, ExprKind::Null));
    }
    let evaluation = site.document.root().evaluate();
    let modules = evaluation.instances_of_node(site.node.id);
    has_null
        || modules.iter().any(|module| {
            evaluation.instances(module, site.declaration).with_stand_in().any(|agent| {
                let text = evaluation.view(agent).argument(SCRIPT).text();
                text.is_ok_and(|text| text.is_none_or(|text| text.is_empty()))
            })
        })
}

/// Whatever gets the whole agent, as through `local.a = coder_agent.main`, may read the script.
fn refuse_readers(site: &BlockSite<'_>) -> Result<(), String> {
    let (root, agent) = (site.document.root(), site.declaration);
    let tests = tests_of(root, site.node).into_iter().map(|(_, file)| file);
    let blocks =
        files_of(root, site.node).into_iter().chain(tests).flat_map(|it| it.body().blocks.clone());
    let reader = blocks.flat_map(|it| references_in_block(&it)).find(|it| {
        it.declared_name() == Some(&agent.name)
            && it.usage == Usage::Value
            && it.member_of(agent).is_none_or(|it| [SCRIPT, BEHAVIOR].contains(&&*it.text))
    });
    match reader {
        Some(it) => Err(format!("`{SCRIPT}` may be read at {}", place(site.document, &it.span))),
        None => Ok(()),
    }
}

/// The provider makes a new agent for another script, and with it new scripts and apps.
fn refuse_replacement(site: &BlockSite<'_>) -> Result<(), String> {
    for root in &site.document.roots {
        let is_new_id = |to: Vertex, reference: &Reference| {
            let it = to.declaration(root);
            let is_renewed = it.name_span() == site.declaration.name_span()
                || it.name.is_coder_block() && it.argument("agent_id").is_some();
            is_renewed && reference.first_attribute().is_none_or(|it| it.text == "id")
        };
        let holds_agent = root.tree.nodes_in(&site.node.module.folder).next().is_some();
        if holds_agent && let Some(it) = first_replaced(root, is_new_id)? {
            let (name, at) = (&it.name, place(site.document, &it.name_span()));
            return Err(format!(
                "the agent would get a new `id`, which may replace `{name}` at {at}"
            ));
        }
    }
    Ok(())
}
