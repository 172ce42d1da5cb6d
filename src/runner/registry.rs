//! Fills the module cache from registries that serve archives. No engine runs.

mod archive;
mod client;
mod configuration;
#[cfg(fuzzing)]
pub(crate) mod invariants;
mod location;

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, LazyLock, mpsc},
    thread,
    time::{Duration, Instant},
};

use itertools::Itertools;

use self::client::Client;
use super::{Failure, Progress};
use crate::{
    build::{Download, RegistryCall, Wish},
    coder::Root,
    model::Constraint,
    workspace::ModuleCache,
};

const MAX_PARALLEL_DOWNLOADS: usize = 8;
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Why a module was not downloaded. The message never holds a token or a URL's query.
#[derive(Debug, Clone)]
pub(super) struct Setback {
    pub(super) message: String,
    /// Whether an engine may still succeed, since it has Git and more sources of credentials.
    pub(super) needs_engine: bool,
}

impl Setback {
    fn new(message: impl Into<String>) -> Setback {
        Setback { message: message.into(), needs_engine: false }
    }

    pub(super) fn for_engine(message: impl Into<String>) -> Setback {
        Setback { needs_engine: true, ..Setback::new(message) }
    }
}

type Outcome = Result<(), Setback>;

/// The registries during one command. It asks each question once, however many templates have it.
pub(crate) struct Registries {
    /// The engines' configuration is read only if there is something to download.
    client: Arc<LazyLock<Result<Client, Setback>>>,
    outcomes: RefCell<BTreeMap<Wish, Outcome>>,
    /// The only host that may be asked, or `None` for any.
    host: Option<String>,
}

impl Registries {
    pub(crate) fn any() -> Registries {
        let client = Arc::new(LazyLock::new(Client::of_user as fn() -> _));
        Registries { client, outcomes: RefCell::default(), host: None }
    }

    pub(crate) fn only(host: &str) -> Registries {
        Registries { host: Some(host.to_owned()), ..Registries::any() }
    }

    /// Downloads what a root calls, then what that calls, and returns the root as it then loads.
    pub(super) fn complete(
        &self,
        load: impl Fn() -> Result<Root, Failure>,
        run: &Progress<'_>,
        time_limit: Duration,
    ) -> Result<Root, Failure> {
        let started = Instant::now();
        let may_go_on = || run.may_go_on("the download", started, time_limit);
        loop {
            let root = load()?;
            let calls = root.tree.registry_calls().map(|(.., call)| call);
            let wishes: BTreeSet<_> =
                calls.filter(|it| self.is_due(it)).map(RegistryCall::wish).collect();
            if wishes.is_empty() {
                return Ok(root);
            }
            let wishes = wishes.into_iter().collect_vec();
            let packages = wishes.chunk_by(|a, b| a.0 == b.0).collect_vec();
            for batch in packages.chunks(MAX_PARALLEL_DOWNLOADS) {
                self.download_all(batch, run, &may_go_on)?;
            }
        }
    }

    /// Tells why the last attempt at a call failed.
    pub(super) fn setback(&self, call: &RegistryCall) -> Option<Setback> {
        self.outcomes.borrow().get(&call.wish())?.clone().err()
    }

    fn is_due(&self, call: &RegistryCall) -> bool {
        !matches!(call.download, Download::Installed(_))
            && self.host.as_ref().is_none_or(|host| *host == call.package.host)
            && !self.outcomes.borrow().contains_key(&call.wish())
    }

    /// A request cannot be interrupted, so a cancelled run leaves its threads to end by themselves.
    fn download_all(
        &self,
        packages: &[&[Wish]],
        run: &Progress<'_>,
        may_go_on: &dyn Fn() -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let cache = ModuleCache::of_user().ok_or_else(Failure::no_cache_folder)?;
        let (sender, outcomes) = mpsc::channel();
        for wishes in packages {
            (run.report)(&format!("Getting {}", wishes[0].0));
            let crashed = Err(Setback::new("a bug in coder-ls ended the download"));
            self.outcomes
                .borrow_mut()
                .extend(wishes.iter().map(|it| (it.clone(), crashed.clone())));
            let (client, cache, sender) = (Arc::clone(&self.client), cache.clone(), sender.clone());
            let wishes = wishes.to_vec();
            thread::Builder::new().spawn(move || {
                for wish in wishes {
                    let client = (**client).as_ref().map_err(Setback::clone);
                    let outcome = client.and_then(|client| download(client, &cache, &wish));
                    drop(sender.send((wish, outcome)));
                }
            })?;
        }
        drop(sender);
        loop {
            may_go_on()?;
            match outcomes.recv_timeout(POLL_INTERVAL) {
                Ok((wish, outcome)) => drop(self.outcomes.borrow_mut().insert(wish, outcome)),
                Err(mpsc::RecvTimeoutError::Timeout) => {}
                Err(mpsc::RecvTimeoutError::Disconnected) => return Ok(()),
            }
        }
    }
}

fn download(client: &Client, cache: &ModuleCache, (package, constraint): &Wish) -> Outcome {
    let bounds = Constraint::parse(constraint).ok_or_else(|| {
        Setback::for_engine(format!("coder-ls cannot read the version `{constraint}`"))
    })?;
    let versions = client.versions(package)?;
    cache
        .store_listing(package, &versions, constraint)
        .map_err(|error| Setback::new(Failure::cannot_write(&cache.folder, &error).message))?;
    let version = bounds.pick(&versions).ok_or_else(|| {
        Setback::new(match versions.iter().max_by_key(|it| (it.pre.is_empty(), *it)) {
            None => format!("`{}` has no module `{package}`", package.host),
            Some(newest) => {
                format!("no version of `{package}` fits `{constraint}`; the newest is {newest}")
            }
        })
    })?;
    if cache.keep(package, version) {
        return Ok(());
    }
    let location = client.location(package, version)?;
    let bytes = client.archive(package, &location)?;
    let unpack = |top: &_| {
        archive::unpack(&bytes, location.format, top)?;
        archive::find_folder(top, &location.subfolder)
    };
    cache
        .store_release(package, version, unpack)
        .map_err(|error| Setback::new(format!("cannot unpack `{package}` {version}: {error}")))
}
