//! Hover on the `source` of a registry's module: its versions, and its page.

use super::{Answer, Context, markdown};
use crate::{
    build::{Download, RegistryCall},
    coder::registry,
    model::{Name, Package},
};

impl Context<'_> {
    pub(super) fn on_module_source(&self) -> Option<Answer> {
        let [block] = self.cursor.blocks[..] else { return None };
        let source = self.cursor.attribute.filter(|it| it.name.text == "source")?;
        let name = Name::of_block(block)?;
        let call = self.document.nodes().find_map(|it| it.registry_calls.get(&name))?;
        let (package, successor) = (&call.package, registry::successor_of(&call.source));
        let title = match page_of(successor.as_ref().unwrap_or(package)) {
            Some(page) => markdown::link(&package.to_string(), &page),
            None => markdown::code(&package.to_string()),
        };
        let newest = registry::newest_for(call).map(|it| format!(" The newest known is {it}."));
        let versions = in_use(call) + &newest.unwrap_or_default();
        Some((source.span.range, vec![title, versions]))
    }
}

fn in_use(call: &RegistryCall) -> String {
    match &call.download {
        Download::Installed(Some(version)) => {
            format!("Version {version} is in use, as the engine installed it.")
        }
        Download::Installed(None) => "The engine has installed it, and recorded no version.".into(),
        Download::Cached(version) => format!("Version {version} is in use."),
        Download::Missing => "It is not downloaded.".into(),
        Download::Unpublished => "The registry has no version that fits.".into(),
    }
}

/// The registry protocol has no pages, so only those of the public registries are known.
fn page_of(Package { host, namespace, name, system }: &Package) -> Option<String> {
    let page = match host.as_str() {
        registry::HOST => format!("{host}/modules/{namespace}/{name}"),
        "registry.terraform.io" => format!("{host}/modules/{namespace}/{name}/{system}"),
        "registry.opentofu.org" => {
            format!("search.opentofu.org/module/{namespace}/{name}/{system}/latest")
        }
        _ => return None,
    };
    Some(format!("https://{page}"))
}
