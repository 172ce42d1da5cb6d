//! The module registry protocol: discovery, a package's versions, and a release's archive.

use std::{
    hash::Hash,
    sync::{Arc, OnceLock},
    thread,
    time::Duration,
};

use dashmap::DashMap;
use semver::Version;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value as Json;
use ureq::{
    Agent,
    http::{HeaderMap, StatusCode},
    tls::{RootCerts, TlsConfig},
};
use url::{Host, Origin, Url};

use super::{
    Setback, archive::MAX_PACKED_SIZE, configuration::CliConfiguration, location::Location,
};
use crate::model::{Package, parse_version};

/// The engines give a registry as long to answer.
const SILENCE_LIMIT: Duration = Duration::from_secs(10);
const REQUEST_LIMIT: Duration = Duration::from_secs(120);
const RETRY_DELAY: Duration = Duration::from_secs(1);
const MAX_REDIRECTS: usize = 10;

pub(super) struct Client {
    agent: Agent,
    configuration: CliConfiguration,
    /// Each host's base URL for modules.
    services: Memo<String, Url>,
    versions: Memo<Package, Arc<[Version]>>,
    /// The servers that did not answer. They get no second request, which would wait as long.
    unreachable: DashMap<Origin, Setback>,
}

/// If several threads ask at once, one makes the request and the others wait.
type Memo<K, V> = DashMap<K, Arc<OnceLock<Result<V, Setback>>>>;

fn remembered<K: Hash + Eq, V: Clone>(
    memo: &Memo<K, V>,
    key: K,
    ask: impl FnOnce() -> Result<V, Setback>,
) -> Result<V, Setback> {
    let answer = Arc::clone(&memo.entry(key).or_default());
    answer.get_or_init(ask).clone()
}

struct Answer {
    /// The URL after all redirects.
    url: Url,
    status: StatusCode,
    headers: HeaderMap,
    body: Vec<u8>,
}

impl Client {
    pub(super) fn of_user() -> Result<Client, Setback> {
        let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
        #[cfg(unix)]
        #[expect(deprecated, reason = "the other provider adds minutes of C to `cargo install`")]
        let tls =
            tls.unversioned_rustls_crypto_provider(rustls::crypto::ring::default_provider().into());
        #[cfg(windows)]
        let tls = tls.provider(ureq::tls::TlsProvider::NativeTls);
        let agent = Agent::config_builder()
            .tls_config(tls.build())
            .user_agent(concat!("coder-ls/", env!("CARGO_PKG_VERSION")))
            .http_status_as_error(false)
            // `ureq` would keep a token across a redirect to another port, so `get` follows them.
            .max_redirects(0)
            .timeout_resolve(Some(SILENCE_LIMIT))
            .timeout_connect(Some(SILENCE_LIMIT))
            .timeout_per_read(Some(SILENCE_LIMIT))
            .timeout_global(Some(REQUEST_LIMIT));
        Ok(Client {
            agent: agent.build().into(),
            configuration: CliConfiguration::of_user()?,
            services: Memo::default(),
            versions: Memo::default(),
            unreachable: DashMap::default(),
        })
    }

    /// Returns no version for a package that the registry does not know.
    pub(super) fn versions(&self, package: &Package) -> Result<Arc<[Version]>, Setback> {
        #[derive(Deserialize)]
        struct Versions {
            modules: Vec<Module>,
        }
        #[derive(Deserialize)]
        struct Module {
            versions: Vec<Release>,
        }
        #[derive(Deserialize)]
        struct Release {
            version: String,
        }

        remembered(&self.versions, package.clone(), || {
            let answer = self.ask(package, "versions")?;
            if answer.status == StatusCode::NOT_FOUND {
                return Ok(Arc::default());
            }
            let Versions { modules } = answer.successful(&package.host)?.json()?;
            let releases = &modules.first().ok_or_else(|| answer.nonsense())?.versions;
            // A version that is left out could be the one that a call names, and make a false error.
            let versions = releases.iter().map(|it| parse_version(&it.version));
            let all: Option<Arc<[_]>> = versions.collect();
            all.ok_or_else(|| Setback { needs_engine: true, ..answer.nonsense() })
        })
    }

    pub(super) fn location(
        &self,
        package: &Package,
        version: &Version,
    ) -> Result<Location, Setback> {
        /// OpenTofu also takes the location in the body.
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Body {
            location: Option<String>,
            use_registry_credentials: bool,
        }

        let answer = self.ask(package, &format!("{version}/download"))?;
        let body: Body = answer.successful(&package.host)?.json().unwrap_or_default();
        let text = answer.header("x-terraform-get").or(body.location.as_deref());
        let location = Location::parse(text.ok_or_else(|| answer.nonsense())?, &answer.url);
        let location = location.ok_or_else(|| {
            Setback::for_engine(format!(
                "`{}` does not serve it as a .tar.gz or .zip file",
                package.host
            ))
        })?;
        let is_own = location.url.origin() == self.service(&package.host)?.origin();
        Ok(Location { takes_token: body.use_registry_credentials && is_own, ..location })
    }

    pub(super) fn archive(
        &self,
        package: &Package,
        location: &Location,
    ) -> Result<Vec<u8>, Setback> {
        let token = self.configuration.token(&package.host).filter(|_| location.takes_token);
        let answer = self.get(&location.url, token)?;
        answer.successful(&package.host)?;
        Ok(answer.body)
    }

    fn ask(&self, package: &Package, question: &str) -> Result<Answer, Setback> {
        let Package { host, namespace, name, system } = package;
        let mut url = self.service(host)?;
        let base = url.path().trim_end_matches('/');
        url.set_path(&format!("{base}/{namespace}/{name}/{system}/{question}"));
        self.get(&url, self.configuration.token(host))
    }

    fn service(&self, host: &str) -> Result<Url, Setback> {
        remembered(&self.services, host.to_owned(), || {
            let no_registry = || Setback::new(format!("`{host}` is not a registry of modules"));
            let mut base = Url::parse(&format!("https://{host}/.well-known/terraform.json"))
                .map_err(|_| no_registry())?;
            let services = match self.configuration.services(host) {
                Some(services) => services.clone(),
                None => {
                    let answer = self.get(&base, self.configuration.token(host))?;
                    if answer.status == StatusCode::NOT_FOUND {
                        return Err(no_registry());
                    }
                    base = answer.url.clone();
                    answer.successful(host)?.json::<Json>()?
                }
            };
            let url = services["modules.v1"].as_str().and_then(|it| base.join(it).ok());
            url.filter(|it| matches!(it.scheme(), "http" | "https")).ok_or_else(no_registry)
        })
    }

    /// The token goes only to the scheme, host and port of `first`.
    fn get(&self, first: &Url, token: Option<&str>) -> Result<Answer, Setback> {
        let mut url = first.clone();
        for _ in 0..=MAX_REDIRECTS {
            let token = token.filter(|_| url.origin() == first.origin());
            let mut answer = self.request(&url, token)?;
            if answer.status == StatusCode::TOO_MANY_REQUESTS || answer.status.is_server_error() {
                thread::sleep(RETRY_DELAY);
                answer = self.request(&url, token)?;
            }
            let Some(next) = answer.header("location").filter(|_| answer.status.is_redirection())
            else {
                return Ok(answer);
            };
            url = url.join(next).map_err(|_| answer.nonsense())?;
        }
        Err(Setback::new(format!("`{}` redirects without end", shown(first))))
    }

    fn request(&self, url: &Url, token: Option<&str>) -> Result<Answer, Setback> {
        if let Some(earlier) = self.unreachable.get(&url.origin()) {
            return Err(earlier.clone());
        }
        let mut request = self.agent.get(url.as_str());
        if let Some(token) = token {
            request = request.header("authorization", format!("Bearer {}", token.trim()));
        }
        if is_loopback(url) {
            // The engines use no proxy for this machine either.
            request = request.config().proxy(None).build();
        }
        let response = request.call().map_err(|error| {
            let origin = url.origin();
            let setback = Setback::new(format!(
                "cannot reach `{}`: {}",
                origin.ascii_serialization(),
                reason(&error)
            ));
            self.unreachable.insert(origin, setback.clone());
            setback
        })?;
        let (head, body) = response.into_parts();
        let body =
            body.into_with_config().limit(MAX_PACKED_SIZE).read_to_vec().map_err(|error| {
                Setback::new(format!("the download of `{}` failed: {}", shown(url), reason(&error)))
            })?;
        Ok(Answer { url: url.clone(), status: head.status, headers: head.headers, body })
    }
}

impl Answer {
    fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    fn successful(&self, registry: &str) -> Result<&Answer, Setback> {
        let refusal = format!("`{}` answers {}", shown(&self.url), self.status);
        Err(match self.status {
            status if status.is_success() => return Ok(self),
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
                let variable = registry.replace('-', "__").replace('.', "_");
                Setback::for_engine(format!(
                    "{refusal}; check the token for `{registry}`, in `TF_TOKEN_{variable}` or a `credentials` block"
                ))
            }
            StatusCode::TOO_MANY_REQUESTS => Setback::new(format!("{refusal}; try again later")),
            // The engines differ in how they spell a version such as `v1.0` in this URL.
            StatusCode::NOT_FOUND => Setback::for_engine(refusal),
            _ => Setback::new(refusal),
        })
    }

    fn json<T: DeserializeOwned>(&self) -> Result<T, Setback> {
        serde_json::from_slice(&self.body).map_err(|_| self.nonsense())
    }

    fn nonsense(&self) -> Setback {
        Setback::new(format!(
            "the answer of `{}` does not follow the registry protocol",
            shown(&self.url)
        ))
    }
}

/// A URL's user and query may be credentials.
fn shown(url: &Url) -> String {
    url.origin().ascii_serialization() + url.path()
}

fn reason(error: &ureq::Error) -> String {
    match error {
        ureq::Error::Timeout(_) => "it took too long".to_owned(),
        ureq::Error::BodyExceedsLimit(limit) => format!("it is over {} MiB", limit >> 20),
        ureq::Error::Io(error) if error.kind() == std::io::ErrorKind::UnexpectedEof => {
            "it was cut short".to_owned()
        }
        ureq::Error::Io(error) => error.to_string(),
        // These two would quote the URL or a header.
        ureq::Error::BadUri(_) | ureq::Error::Http(_) => {
            "its URL or token cannot be sent".to_owned()
        }
        other => other.to_string(),
    }
}

fn is_loopback(url: &Url) -> bool {
    url.host().is_some_and(|host| match host {
        Host::Domain(name) => name == "localhost",
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.is_loopback(),
    })
}
