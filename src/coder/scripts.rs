//! All that a build gives its agents to run, and the text of each.

use std::{rc::Rc, sync::Arc};

use rustc_hash::FxHashMap;

use super::{Build, listing::agent_of, order::Triggers, triggers_of};
use crate::{
    build::{Argument, BlockView, Frame, ModuleInstance, NodeId},
    certainty::{Basis, Existence, Known},
    eval::{Data, Rendering},
    model::Declaration,
    schema::CoderType,
    shell::{
        Shebang, ShellDialect,
        folders::{self, Access},
    },
    text::Span,
};

/// Which argument of which block holds a script.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ScriptSlot {
    Resource,
    Startup,
    Shutdown,
}

impl ScriptSlot {
    pub(crate) fn of(declaration: &Declaration) -> &'static [ScriptSlot] {
        match declaration.coder_type {
            Some(CoderType::Script) => &[ScriptSlot::Resource],
            Some(CoderType::Agent) => &[ScriptSlot::Startup, ScriptSlot::Shutdown],
            _ => &[],
        }
    }

    pub(crate) fn argument(self) -> &'static str {
        match self {
            ScriptSlot::Resource => "script",
            ScriptSlot::Startup => "startup_script",
            ScriptSlot::Shutdown => "shutdown_script",
        }
    }
}

/// A script of one instance. Nothing is evaluated until it is asked for.
#[derive(Clone)]
pub(crate) struct ScriptView<'a> {
    pub(crate) block: BlockView<'a>,
    pub(crate) slot: ScriptSlot,
}

/// The text of a script as the workspace gets it.
pub(crate) struct ScriptText {
    pub(crate) rendering: Rendering,
    pub(crate) argument: Argument,
}

impl<'a> Build<'a> {
    /// Returns the scripts that exist or may, callers first.
    pub(crate) fn scripts(
        &'a self,
        is_wanted: &dyn Fn(NodeId, &Declaration) -> bool,
    ) -> Vec<ScriptView<'a>> {
        self.scripts_where(|it| *it != Existence::SwitchedOff, is_wanted)
    }

    pub(crate) fn scripts_where(
        &'a self,
        exists: fn(&Existence) -> bool,
        is_wanted: &dyn Fn(NodeId, &Declaration) -> bool,
    ) -> Vec<ScriptView<'a>> {
        let modules = self.modules_where(exists);
        let mut scripts = Vec::new();
        for module in &modules {
            let declarations = self.declarations(module).declarations.iter();
            for declaration in declarations
                .filter(|it| !ScriptSlot::of(it).is_empty() && is_wanted(module.node, it))
            {
                let all = self.scripts_of(module, declaration).into_iter();
                scripts.extend(all.filter(|it| exists(&it.block.existence)));
            }
        }
        scripts
    }

    fn scripts_of(
        &'a self,
        module: &Rc<ModuleInstance>,
        declaration: &Arc<Declaration>,
    ) -> Vec<ScriptView<'a>> {
        let instances = self.instances(module, declaration);
        let slots = ScriptSlot::of(declaration).iter().filter(|it| {
            **it == ScriptSlot::Resource || declaration.argument(it.argument()).is_some()
        });
        instances
            .with_stand_in()
            .flat_map(|it| slots.clone().map(|&slot| ScriptView { block: self.view(it), slot }))
            .collect()
    }

    /// The `os` of each agent that has a known one, by the agent's address.
    pub(crate) fn agent_systems(&self) -> AgentSystems {
        let agents = self.blocks_in(&self.certain_modules(), CoderType::Agent);
        let system = |it: &BlockView<'_>| {
            Some((it.frame.instance.as_ref()?.address().into(), it.argument("os").known_text()?))
        };
        AgentSystems(agents.iter().filter_map(system).collect())
    }
}

pub(crate) struct AgentSystems(FxHashMap<Arc<str>, Arc<str>>);

impl AgentSystems {
    /// Returns `None` if the `os` of the script's agent is unknown.
    pub(crate) fn is_windows(&self, script: &ScriptView<'_>) -> Option<bool> {
        Some(&**self.0.get(&script.agent().ok()?)? == "windows")
    }

    pub(crate) fn is_linux(&self, agent: &str) -> bool {
        self.0.get(agent).is_some_and(|it| &**it == "linux")
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ScriptLanguage {
    Shell(ShellDialect),
    Other,
    /// An unknown part may be the shebang, or its program.
    UnknownShebang,
    /// There is no shebang, and the `os` of the agent is unknown.
    UnknownSystem,
}

impl ScriptLanguage {
    /// `is_windows` is `None` if the `os` of the script's agent is unknown. Without a shebang the
    /// agent uses the user's shell, which outside Windows is nearly always bash or one like it.
    pub(crate) fn of_script(text: &Rendering, is_windows: Option<bool>) -> ScriptLanguage {
        let start = text.text.len() - text.text.trim_start().len();
        match (Shebang::of(&text.text), is_windows) {
            (Some(shebang), _) => ScriptLanguage::of_shebang(shebang),
            _ if text.pieces_in(&(start..start)).iter().any(|it| it.is_hole()) => {
                ScriptLanguage::UnknownShebang
            }
            (None, Some(false)) => ScriptLanguage::Shell(ShellDialect::Bash),
            (None, Some(true)) => ScriptLanguage::Other,
            (None, None) => ScriptLanguage::UnknownSystem,
        }
    }

    pub(crate) fn of_shebang(shebang: Shebang<'_>) -> ScriptLanguage {
        if Rendering::has_hole(shebang.program) {
            return ScriptLanguage::UnknownShebang;
        }
        shebang.dialect().map_or(ScriptLanguage::Other, ScriptLanguage::Shell)
    }
}

impl ScriptText {
    /// What the script does with folders, if it is a shell script.
    pub(crate) fn accesses(&self) -> Vec<Access> {
        let texts = self.rendering.with_encoded();
        let texts: Vec<_> = texts.iter().map(|(text, encoded)| (&*text.text, *encoded)).collect();
        folders::accesses(&texts, Rendering::has_hole)
    }
}

impl ScriptView<'_> {
    /// Returns an address such as `coder_script.a[0]` or `coder_agent.main.startup_script`.
    pub(crate) fn address(&self) -> String {
        self.with_slot(self.instance_address())
    }

    /// Returns the address without instance keys.
    pub(crate) fn declared_address(&self) -> String {
        let Frame { evaluation, instance, .. } = &self.block.frame;
        let name = instance.as_ref().map(|it| it.declaration.name.to_string()).unwrap_or_default();
        self.with_slot(evaluation.configuration.tree.prefix(self.block.node()) + &name)
    }

    fn with_slot(&self, block: String) -> String {
        match self.slot {
            ScriptSlot::Resource => block,
            slot => format!("{block}.{}", slot.argument()),
        }
    }

    fn instance_address(&self) -> String {
        self.block.frame.instance.as_ref().map(|it| it.address()).unwrap_or_default()
    }

    /// The block's name, or for an agent's own script the argument's.
    pub(crate) fn span(&self) -> Span {
        let argument = self.block.block.body.attribute(self.slot.argument());
        let own = argument.filter(|_| self.slot != ScriptSlot::Resource);
        own.map_or_else(|| self.block.span.clone(), |it| it.name_span())
    }

    pub(crate) fn agent(&self) -> Known<Arc<str>> {
        match self.slot {
            ScriptSlot::Resource => {
                agent_of(self.block.frame.evaluation, &self.block.argument("agent_id"))
            }
            ScriptSlot::Startup | ScriptSlot::Shutdown => Ok(self.instance_address().into()),
        }
    }

    pub(crate) fn triggers(&self, basis: &mut Basis) -> Known<Triggers> {
        match self.slot {
            ScriptSlot::Resource => triggers_of(&self.block, basis),
            slot => Ok(Triggers {
                start: slot == ScriptSlot::Startup,
                stop: slot == ScriptSlot::Shutdown,
            }),
        }
    }

    /// Returns `None` if the text is null, or an agent's own script is empty. Coder then makes no
    /// script.
    pub(crate) fn text(&self) -> Option<ScriptText> {
        let argument = self.block.argument(self.slot.argument());
        let value = &argument.evaluated.value;
        let is_empty = matches!(&value.data, Data::String(text) if text.is_empty());
        if value.is_null() || is_empty && self.slot != ScriptSlot::Resource {
            return None;
        }
        let folder = self.block.frame.evaluation.configuration.folder();
        Some(ScriptText { rendering: Rendering::new(value, &argument.span, folder), argument })
    }
}
