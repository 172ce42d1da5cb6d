//! The attributes of resources and data sources, as far as they are known without a provider.
//!
//! The facts about Coder's types are those of its provider 2.20.

use std::rc::Rc;

use super::{
    Argument, BlockView, Evaluated, Evaluation, Instance,
    evaluation::{Referent, Slot},
};
use crate::{
    address::{ResourceAddress, ResourceMode},
    certainty::{Assumption, Existence, Known, Reason, Unknown},
    eval::{Data, Marks, Type, Value},
    order::Phase,
};

impl Evaluation<'_> {
    pub(super) fn resource_attribute(&self, instance: &Rc<Instance>, name: &str) -> Evaluated {
        let slot = Slot::Attribute { instance: instance.id, name: name.into() };
        self.memoized(slot, &instance.declaration, || {
            let Some(address) = instance.declaration.name.as_resource() else {
                unreachable!("a call has outputs, not attributes");
            };
            let lookup =
                Lookup { evaluation: self, instance, block: self.view(instance), address, name };
            let value = lookup.value().unwrap_or_else(|cause| Value::unknown(cause, Type::Dynamic));
            let ephemeral = address.mode == ResourceMode::Ephemeral;
            value.marked(Marks { ephemeral, ..Marks::default() })
        })
    }
}

struct Lookup<'a> {
    evaluation: &'a Evaluation<'a>,
    instance: &'a Rc<Instance>,
    block: BlockView<'a>,
    address: &'a ResourceAddress,
    name: &'a str,
}

impl Lookup<'_> {
    fn value(&self) -> Known<Value> {
        use ResourceMode::{Data, Managed};

        let type_name = self.address.type_name.as_str();
        let is_coder = self.instance.declaration.name.is_coder_block();
        let string = |reason| Value::unknown(self.unknown(reason), Type::String);
        let other_id = || {
            self.evaluation.handle(
                Referent::OtherId,
                self.unknown(Reason::AfterApply),
                Type::String,
            )
        };
        let sensitive = Marks { sensitive: true, ..Marks::default() };
        Ok(match (self.address.mode, type_name, self.name) {
            (Managed, "coder_agent", "id") | (Managed, "coder_devcontainer", "subagent_id") => {
                let agent = Referent::Agent(self.instance.address().into());
                self.evaluation.handle(agent, self.unknown(Reason::AfterApply), Type::String)
            }
            (Managed, "coder_agent", "token") => other_id().marked(sensitive),
            (Managed, "coder_agent", "init_script")
            | (Managed, "terraform_data" | "null_resource" | "random_id" | "random_pet", "id") => {
                other_id()
            }
            (Managed, _, "id") if is_coder => other_id(),
            (Managed, "terraform_data", "input" | "triggers_replace") => self.configured(),
            (Managed, "terraform_data", "output") => self.terraform_data_output()?,

            (Data, "coder_workspace", "transition") => {
                Value::string(&self.transition().to_string())
            }
            (Data, "coder_workspace", "start_count") => {
                Value::integer((self.transition() == Phase::Start).into())
            }
            (
                Data,
                "coder_workspace_owner",
                "oidc_access_token" | "session_token" | "ssh_private_key",
            )
            | (Data, "coder_external_auth", "access_token") => {
                string(Reason::DiffersBetweenWorkspaces).marked(sensitive)
            }
            (Data, "coder_workspace" | "coder_workspace_owner" | "coder_task", name) => {
                Value::unknown(self.unknown(Reason::DiffersBetweenWorkspaces), workspace_type(name))
            }
            (Data, "coder_provisioner", _) => string(Reason::DiffersBetweenProvisioners),
            (Data, "coder_parameter", "value") => {
                let value = self.evaluation.parameter_value(self.instance);
                value.unwrap_or_else(|cause| Value::unknown(cause, Type::String))
            }
            (Data, "coder_parameter", "optional") => {
                Value::bool(self.text(&self.block, "default")?.is_some())
            }
            (Data, "coder_parameter", "option") => self.options()?,
            (Data, "coder_workspace_preset", "id") => {
                Lookup { name: "name", block: self.block.clone(), ..*self }.value()?
            }
            _ if is_coder => self.coder_argument()?,
            _ => self.foreign_argument()?,
        })
    }

    fn unknown(&self, reason: Reason) -> Unknown {
        Unknown::new(
            reason,
            format!("{}.{}", self.address, self.name),
            Some(self.block.span.clone()),
        )
    }

    fn configured(&self) -> Value {
        self.evaluation.read(self.block.argument(self.name).evaluated)
    }

    fn text(&self, block: &BlockView<'_>, name: &str) -> Known<Option<std::sync::Arc<str>>> {
        let argument: Argument = block.argument(name);
        self.evaluation.rest_on(argument.basis());
        argument.text().map_err(|cause| cause.derived())
    }

    fn transition(&self) -> Phase {
        self.evaluation.assume(Assumption::Transition);
        self.evaluation.scenario.transition
    }

    /// It is left to apply whenever there is an input.
    fn terraform_data_output(&self) -> Known<Value> {
        let input = self.evaluation.read(self.block.argument("input").evaluated);
        match &input.data {
            Data::Null(_) => Ok(input),
            Data::Unknown(placeholder) => Err(placeholder.cause.clone()),
            _ => Err(self.unknown(Reason::AfterApply)),
        }
    }

    fn options(&self) -> Known<Value> {
        let mut options = Vec::new();
        for option in self.block.nested("option") {
            self.evaluation.rest_on(&option.basis);
            match &option.existence {
                Existence::Certain => {}
                Existence::Possible(cause) => return Err(cause.derived()),
                Existence::SwitchedOff => continue,
            }
            let field = |name: &str| match self.text(&option, name) {
                Ok(text) => (name.into(), Value::string(&text.unwrap_or_default())),
                Err(cause) => (name.into(), Value::unknown(cause, Type::String)),
            };
            options.push(Value::object(["description", "icon", "name", "value"].map(field)));
        }
        if options.is_empty() || self.block.damage().is_some() {
            return Err(self.unknown(Reason::NeedsProvider));
        }
        let list = Value::tuple(options).convert(&Type::List(Type::Dynamic.into()));
        list.map_err(|_| self.unknown(Reason::NeedsProvider))
    }

    fn coder_argument(&self) -> Known<Value> {
        let needs_provider = || self.unknown(Reason::NeedsProvider);
        let (ty, default) =
            coder_schema(&self.address.type_name, self.name).ok_or_else(needs_provider)?;
        let value = self.configured().convert(&ty).map_err(|_| needs_provider())?;
        let is_empty = match &value.data {
            Data::String(text) => text.is_empty(),
            Data::Map(_, entries) => entries.is_empty(),
            _ => false,
        };
        // A data source gives what is empty back as null, or not, by the provider's version.
        if is_empty && self.address.mode == ResourceMode::Data {
            return Err(needs_provider());
        }
        Ok(default.filter(|_| value.is_null()).unwrap_or(value))
    }

    /// Without the schema, the one sure thing is a string that converts to no other type.
    fn foreign_argument(&self) -> Known<Value> {
        let value = self.configured();
        let is_only_text = matches!(&value.data, Data::String(text) if !text.is_empty())
            && value.convert(&Type::Number).is_err()
            && value.convert(&Type::Bool).is_err();
        if is_only_text { Ok(value) } else { Err(self.unknown(Reason::NeedsProvider)) }
    }
}

fn workspace_type(attribute: &str) -> Type {
    match attribute {
        "access_port" | "prebuild_count" => Type::Number,
        "is_prebuild" | "is_prebuild_claim" | "enabled" => Type::Bool,
        "groups" => Type::List(Type::String.into()),
        "id" | "name" | "full_name" | "email" | "access_url" | "prompt" | "login_type"
        | "ssh_public_key" | "template_id" | "template_name" | "template_version" => Type::String,
        _ => Type::Dynamic,
    }
}

/// The type of an argument, and its default if that is not null.
fn coder_schema(type_name: &str, argument: &str) -> Option<(Type, Option<Value>)> {
    let text = |default| (Type::String, Some(Value::string(default)));
    Some(match (type_name, argument) {
        ("coder_workspace_preset", "default")
        | ("coder_script", "run_on_start" | "run_on_stop" | "start_blocks_login")
        | ("coder_app", "external" | "hidden")
        | ("coder_parameter", "mutable" | "ephemeral") => (Type::Bool, Some(Value::bool(false))),
        ("coder_app", "subdomain") | ("coder_metadata", "hide") => (Type::Bool, None),
        ("coder_script", "timeout") => (Type::Number, Some(Value::integer(0))),
        ("coder_agent", "connection_timeout") => (Type::Number, Some(Value::integer(120))),
        (_, "order" | "daily_cost") => (Type::Number, None),
        (_, "env" | "parameters" | "tags") => (Type::Map(Type::String.into()), None),
        ("coder_agent", "auth") => text("token"),
        ("coder_agent", "startup_script_behavior") => text("non-blocking"),
        ("coder_app", "share") => text("owner"),
        ("coder_app", "open_in") => text("slim-window"),
        ("coder_env", "merge_strategy") => text("replace"),
        ("coder_parameter", "type") => text("string"),
        ("coder_agent", "os" | "arch" | "dir" | "startup_script" | "shutdown_script")
        | ("coder_script", "script" | "cron" | "log_path")
        | ("coder_app", "slug" | "url" | "command" | "group" | "tooltip")
        | ("coder_env", "value")
        | ("coder_parameter", "default")
        | ("coder_devcontainer", "workspace_folder" | "config_path")
        | ("coder_external_auth", "id")
        | (_, "agent_id" | "name" | "display_name" | "description" | "icon") => {
            (Type::String, None)
        }
        _ => return None,
    })
}
