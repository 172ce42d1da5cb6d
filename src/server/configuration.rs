//! The editor's settings. One that is wrong is reported once, and the others still count.

use std::{collections::BTreeSet, path::PathBuf, sync::Arc};

use serde_json::{Map, Value as Json, json};
use tower_lsp::lsp_types::{ConfigurationItem, MessageType};

use super::{documents::canonical, session::Session};
use crate::workspace::{Settings, lock};

const SECTION: &str = "coder-ls";
const TRUSTED: &str = "trusted";

type Section = Map<String, Json>;

#[derive(Default)]
pub(super) struct EditorSettings {
    options: Section,
    section: Option<Section>,
    reported: BTreeSet<String>,
    unreported: Vec<String>,
}

impl EditorSettings {
    pub(super) fn new(initialization_options: Option<Json>) -> EditorSettings {
        let options = initialization_options.unwrap_or_default();
        let options = options.get(SECTION).unwrap_or(&options).as_object().cloned();
        EditorSettings { options: options.unwrap_or_default(), ..EditorSettings::default() }
    }

    /// Relative paths start at the first workspace folder, and `templates` at each.
    pub(super) fn settings(&mut self, folders: &[PathBuf]) -> Settings {
        let mut valid = self.options.clone();
        valid.extend(self.section.clone().unwrap_or_default());
        valid.retain(|name, value| {
            // Lua cannot tell an empty map from an empty list, and a form cannot tell an empty text
            // from none.
            if name == TRUSTED || value.is_null() || value == "" || *value == json!([]) {
                return false;
            }
            let Err(error) = serde_json::from_value::<Settings>(json!({ name: value })) else {
                return true;
            };
            let complaint = format!("coder-ls ignores its setting `{name}`: {error}");
            if self.reported.insert(complaint.clone()) {
                self.unreported.push(complaint);
            }
            false
        });
        let settings: Settings = serde_json::from_value(valid.into()).unwrap_or_default();
        let here = [std::env::current_dir().unwrap_or_default()];
        let folders = if folders.is_empty() { &here } else { folders };
        let templates = folders.iter().flat_map(|it| settings.clone().anchored_at(it).templates);
        let templates = templates.map(|template| canonical(&template)).collect();
        Settings { templates, ..settings.anchored_at(&folders[0]) }
    }

    pub(super) fn is_trusted(&self) -> bool {
        let mut values =
            self.section.iter().chain([&self.options]).filter_map(|it| it.get(TRUSTED));
        values.find(|it| !it.is_null()).is_none_or(|it| it == true)
    }

    fn set_section(&mut self, section: Section) {
        // Initialization options that the first section repeats were a copy of it, and are dropped
        // when the section drops them.
        if self.section.is_none() {
            self.options.retain(|name, _| !section.contains_key(name));
        }
        self.section = Some(section);
    }
}

impl Session {
    /// Takes the section from a notification, or else asks for it.
    pub(super) async fn configuration_changed(self: &Arc<Self>, pushed: Json) {
        let section = match pushed.get(SECTION) {
            Some(section) => Some(section.clone()),
            None if self.capabilities.configuration => {
                self.reconfigure().await;
                let item = ConfigurationItem { scope_uri: None, section: Some(SECTION.into()) };
                self.client.configuration(vec![item]).await.ok().and_then(|mut it| it.pop())
            }
            None => is_bare_section(&pushed).then_some(pushed),
        };
        if let Some(section) = section {
            lock(&self.configuration).set_section(section.as_object().cloned().unwrap_or_default());
        }
        self.reconfigure().await;
    }

    pub(super) async fn reconfigure(&self) {
        let folders = lock(&self.documents).folders();
        let settings = lock(&self.configuration).settings(&folders);
        self.live.configure(folders, settings);
        // The workspace may have just become trusted.
        self.may_lack_modules.notify_one();
        let complaints = std::mem::take(&mut lock(&self.configuration).unreported);
        for complaint in complaints {
            self.client.show_message(MessageType::WARNING, complaint).await;
        }
    }
}

/// Whether the settings are this server's own section, and not the sections of other servers.
fn is_bare_section(settings: &Json) -> bool {
    let is_ours = |(name, value): (&String, &Json)| {
        name == TRUSTED || serde_json::from_value::<Settings>(json!({ name: value })).is_ok()
    };
    settings.as_object().is_some_and(|it| it.is_empty() || it.iter().any(is_ours))
}
