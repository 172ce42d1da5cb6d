//! A scope with one of each kind of input.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
};

use crate::{certainty::Reason, eval::*, syntax};

/// Besides its `locals`, it has `unknown`, `text` (an unknown string), `token` (known after apply),
/// `secret`, `fleeting` (ephemeral), `agent` (a handle, whose `id` is one too) and `none` (`[]`).
pub(in crate::eval) struct World {
    dialect: Dialect,
    pub(in crate::eval) budget: Budget,
    pub(in crate::eval) locals: BTreeMap<String, String>,
    pub(in crate::eval) values: RefCell<BTreeMap<String, Value>>,
    pub(in crate::eval) files: BTreeMap<&'static str, &'static str>,
    /// Whether an undeclared name was used, which the engines refuse before they evaluate anything.
    pub(in crate::eval) saw_undeclared: Cell<bool>,
}

impl World {
    pub(in crate::eval) fn new(dialect: Dialect) -> World {
        let unknown = |reason, ty| Value::unknown(Unknown::new(reason, "input", None), ty);
        let marked = |marks| Value::string("1").marked(marks);
        let values = [
            ("unknown", unknown(Reason::NeedsProvider, Type::Dynamic)),
            ("text", unknown(Reason::DiffersBetweenWorkspaces, Type::String)),
            ("token", unknown(Reason::AfterApply, Type::String)),
            ("secret", marked(Marks { sensitive: true, ..Marks::default() })),
            ("fleeting", marked(Marks { ephemeral: true, ..Marks::default() })),
            ("agent", handle(0, Type::Dynamic)),
            ("none", Value::tuple([])),
        ];
        let values = RefCell::new(values.into_iter().map(|(name, it)| (name.into(), it)).collect());
        let files = BTreeMap::from([
            ("a.txt", "hello\n"),
            ("bare.tftpl", "${a}"),
            ("dir/b.sh", "${name}!"),
            ("dir/deep/c.sh", "%{ for x in list }${x},%{ endfor }"),
            ("outer.tftpl", r#"<${templatefile("dir/b.sh", { name = 1 })}>"#),
            ("self.tftpl", r#"${templatefile("self.tftpl", {})}${templatefile("self.tftpl", {})}"#),
        ]);
        World {
            dialect,
            budget: Budget::default(),
            locals: BTreeMap::new(),
            values,
            files,
            saw_undeclared: Cell::new(false),
        }
    }

    pub(in crate::eval) fn evaluate(&self, text: &str) -> Result<Value> {
        let (expr, errors) = syntax::parse_expression(text);
        assert_eq!(errors, [], "{text}");
        evaluate(&expr, &Source::new("test.tf", text), self)
    }
}

fn handle(number: u32, ty: Type) -> Value {
    let cause = Unknown::new(Reason::AfterApply, "agent", None);
    Data::Unknown(Placeholder { cause, ty, handle: Some(Handle(number)) }).into()
}

impl Scope for World {
    fn lookup(&self, root: &Ident, _: &[Step], _: &Arc<Source>) -> Result<(Value, usize)> {
        if let Some(value) = self.values.borrow().get(&*root.text) {
            return Ok((value.clone(), 0));
        }
        let Some(text) = self.locals.get(&*root.text) else {
            self.saw_undeclared.set(true);
            return Ok((self.values.borrow()["unknown"].clone(), 0));
        };
        let value = self.evaluate(text)?;
        self.values.borrow_mut().insert(root.text.to_string(), value.clone());
        Ok((value, 0))
    }

    fn attribute(&self, _: Handle, name: &str, _: &Span) -> Result<Value> {
        match name {
            "id" => Ok(handle(1, Type::String)),
            "os" => Ok(Value::string("linux")),
            _ => Err(Error::new("no such attribute")),
        }
    }

    fn read_file(&self, path: &str, _: &Span) -> Known<Option<Arc<[u8]>>> {
        Ok(self.files.get(path).map(|text| text.as_bytes().into()))
    }

    fn list_files(&self, folder: &str, _: &Span) -> Known<Vec<String>> {
        let prefix = if folder == "." { String::new() } else { format!("{folder}/") };
        Ok(self
            .files
            .keys()
            .filter_map(|path| path.strip_prefix(&prefix))
            .map(String::from)
            .collect())
    }

    fn dialect(&self) -> Dialect {
        self.dialect
    }

    fn budget(&self) -> &Budget {
        &self.budget
    }
}
