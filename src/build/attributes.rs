//! The attributes of resources and data sources, as far as they are known without a provider.
use std::{rc::Rc, sync::Arc};

use super::{
    BlockView, Evaluated, Evaluation, Instance, Run,
    evaluation::{Identifier, Referent, Slot},
};
use crate::{
    address::{ResourceAddress, ResourceMode},
    certainty::{Known, Reason, Unknown},
    eval::{self, Data, ErrorKind, Marks, Type, Value},
    text::near_miss,
};

impl Evaluation<'_> {
    pub(crate) fn resource_attribute(&self, instance: &Rc<Instance>, name: &str) -> Evaluated {
        let slot = Slot::Attribute { instance: instance.id, name: name.into() };
        self.memoized(slot, &instance.declaration, || {
            self.variance.add(instance.varies);
            let Some(address) = instance.declaration.name.as_resource() else {
                unreachable!("a call has outputs, not attributes");
            };
            let lookup = AttributeLookup {
                evaluation: self,
                instance,
                block: self.view(instance),
                address,
                name,
            };
            let ty = || {
                lookup.block.schema.and_then(|it| it.attribute_type(name)).unwrap_or(Type::Dynamic)
            };
            let value = lookup.value();
            let withheld = value.as_ref().err().filter(|it| it.is_withheld());
            let error = withheld.map(|it| Rc::new(eval::Error::withheld(it.clone())));
            let value = value.unwrap_or_else(|cause| Value::unknown(cause, ty()));
            let ephemeral = address.mode == ResourceMode::Ephemeral;
            Evaluated { error, ..value.marked(Marks { ephemeral, ..Marks::default() }).into() }
        })
    }

    /// Fails where the provider certainly has no such attribute.
    pub(super) fn require_attribute(&self, instance: &Instance, name: &str) -> eval::Result<()> {
        if self.platform.has_former_attribute(instance, name) {
            return Ok(());
        }
        let (module, declaration) = (self.declarations(&instance.module), &instance.declaration);
        let providers = self.configuration.providers();
        let Some(schema) = providers.schema_of(module, declaration).filter(|it| !it.lists(name))
        else {
            return Ok(());
        };
        let names = || schema.headings().map(|it| it.name.clone());
        if providers.of(module, declaration).is_some_and(|it| it.may_know_more)
            && near_miss(name, schema.headings().map(|it| it.name.as_str())).is_none()
        {
            return Ok(());
        }
        let entries = Arc::new(names().map(|name| (name, Value::null())).collect());
        let message = format!("a `{}` has no such attribute", schema.name);
        Err(eval::Error::of(ErrorKind::NoSuchKey { key: name.into(), entries }, message))
    }
}

/// One attribute of one instance.
pub(crate) struct AttributeLookup<'a> {
    pub(crate) evaluation: &'a Evaluation<'a>,
    pub(crate) instance: &'a Rc<Instance>,
    pub(crate) block: BlockView<'a>,
    pub(crate) address: &'a ResourceAddress,
    pub(crate) name: &'a str,
}

impl AttributeLookup<'_> {
    fn value(&self) -> Known<Value> {
        if self.evaluation.platform.is_validating() {
            return Err(self.unknown(Reason::NeedsProvider));
        }
        match Run::around(self.evaluation, self.instance) {
            Some(run) => run.attribute(self),
            None => self.provided(),
        }
    }

    /// Returns the value that the real provider gives.
    pub(super) fn provided(&self) -> Known<Value> {
        if let Some(value) = self.evaluation.platform.attribute(self) {
            return value;
        }
        let is_managed = self.address.mode == ResourceMode::Managed;
        match (self.address.type_name.as_str(), self.name) {
            ("terraform_data" | "null_resource" | "random_id" | "random_pet", "id")
                if is_managed =>
            {
                Ok(self.identifier())
            }
            ("terraform_data", "input" | "triggers_replace") if is_managed => Ok(self.configured()),
            ("terraform_data", "output") if is_managed => self.terraform_data_output(),
            _ => self.foreign_argument(),
        }
    }

    /// A string that the apply makes, and that can be traced back to this attribute.
    pub(crate) fn identifier(&self) -> Value {
        let (declaration, address) =
            (Arc::clone(&self.instance.declaration), self.instance.address().into());
        let identifier = Identifier { declaration, address, attribute: self.name.into() };
        let referent = Referent::Identifier(identifier.into());
        self.evaluation.handle(referent, self.unknown(Reason::AfterApply), Type::String)
    }

    pub(crate) fn unknown(&self, reason: Reason) -> Unknown {
        Unknown::new(
            reason,
            format!("{}.{}", self.address, self.name),
            Some(self.block.span.clone()),
        )
    }

    pub(crate) fn configured(&self) -> Value {
        self.evaluation.read(self.block.argument(self.name).evaluated)
    }

    /// `output` is unknown until apply whenever there is an `input`.
    fn terraform_data_output(&self) -> Known<Value> {
        let input = self.evaluation.read(self.block.argument("input").evaluated);
        match &input.data {
            Data::Null(_) => Ok(input),
            Data::Unknown(placeholder) => Err(placeholder.cause.clone()),
            _ => Err(self.unknown(Reason::AfterApply)),
        }
    }

    /// Without the schema, an argument's value is certain only if it is a string that converts to
    /// no other type.
    pub(super) fn foreign_argument(&self) -> Known<Value> {
        let value = self.configured();
        let is_only_text = matches!(&value.data, Data::String(text) if !text.is_empty())
            && value.convert(&Type::Number).is_err()
            && value.convert(&Type::Bool).is_err();
        if is_only_text { Ok(value) } else { Err(self.unknown(Reason::NeedsProvider)) }
    }
}
