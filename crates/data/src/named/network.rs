//! The way out of this machine: its proxy, the authorities that it trusts, and how long to wait.

use std::collections::HashMap;
use std::env;
use std::time::Duration;

use nonvac_core::reading::Parsed;
use ureq::http::Uri;
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, Proxy, ProxyProtocol};

pub(super) struct Network {
    /// The environment's variables whose names end in `_proxy`, in either case.
    pub proxies: HashMap<String, String>,
    /// How long a connection may be silent.
    pub stall: Duration,
    /// The wait before another attempt, which doubles while they get no further.
    pub first_pause: Duration,
    pub report_every: Duration,
}

impl Network {
    pub fn from_environment() -> Self {
        let variables =
            env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        Self {
            proxies: variables.filter(|(name, _)| name.to_lowercase().ends_with("_proxy")).collect(),
            stall: Duration::from_secs(30),
            first_pause: Duration::from_millis(250),
            report_every: Duration::from_secs(5),
        }
    }

    /// An agent for `uri`, and words on its proxy to add to an error.
    pub fn agent(&self, uri: &Uri) -> Parsed<(Agent, String)> {
        let (name, proxy) = self.proxy_for(uri)?.unzip();
        let is_http = |proxy: &Proxy| matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https);
        let tunnels_plain_http = uri.scheme_str() == Some("http") && proxy.as_ref().is_some_and(is_http);
        let advice = if tunnels_plain_http { ", and many proxies only pass https:// addresses" } else { "" };
        let route = name.map_or(String::new(), |name| format!(" (through the proxy in {name}{advice})"));
        let stall = Some(self.stall);
        #[allow(deprecated, reason = "ring is not post-quantum, but these files are public and have checksums")]
        let ciphers = rustls::crypto::ring::default_provider();
        let config = Agent::config_builder()
            .proxy(proxy)
            .tls_config(
                TlsConfig::builder()
                    .unversioned_rustls_crypto_provider(ciphers.into())
                    .root_certs(trusted_roots()?)
                    .build(),
            )
            .timeout_resolve(stall)
            .timeout_connect(stall)
            .timeout_per_write(stall)
            .timeout_per_read(stall);
        Ok((config.build().new_agent(), route))
    }

    /// The first of a variable's two spellings that is set, and its value.
    fn variable(&self, name: &str) -> Option<(&str, &str)> {
        let spellings = [name.to_owned(), name.to_uppercase()];
        let mut found = spellings.into_iter().filter_map(|name| self.proxies.get_key_value(&name));
        found.find(|(_, value)| !value.is_empty()).map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// The scheme's own variable comes first, as in curl. Its value may hold a password, so errors only name it.
    fn proxy_for(&self, uri: &Uri) -> Parsed<Option<(&str, Proxy)>> {
        let mut names = ["https_proxy", "all_proxy", "http_proxy"];
        if uri.scheme_str() == Some("http") {
            names.reverse();
        }
        let set = names.into_iter().find_map(|name| self.variable(name));
        let Some((name, address)) = set.filter(|_| !self.is_exempt(uri)) else { return Ok(None) };
        let unusable = |_| format!("{name} is not the address of an HTTP or SOCKS proxy");
        Ok(Some((name, Proxy::new(address).map_err(unusable)?)))
    }

    fn is_exempt(&self, uri: &Uri) -> bool {
        let hosts = self.variable("no_proxy").into_iter().flat_map(|(_, list)| list.split(',')).map(str::trim);
        // A listed domain includes those below it.
        let patterns = hosts.filter(|host| !host.is_empty()).flat_map(|host| [host.to_owned(), format!(".{host}")]);
        let matcher = patterns.fold(Proxy::builder(ProxyProtocol::Http), |builder, host| builder.no_proxy(&host));
        matches!(uri.host(), Some("localhost" | "127.0.0.1" | "[::1]"))
            || matcher.build().is_ok_and(|matcher| matcher.is_no_proxy(uri))
    }
}

/// Those in `SSL_CERT_FILE` and `SSL_CERT_DIR`, else the system's, else Mozilla's.
fn trusted_roots() -> Parsed<RootCerts> {
    let found = rustls_native_certs::load_native_certs();
    if !found.certs.is_empty() {
        return Ok(found.certs.iter().map(|root| Certificate::from_der(root).to_owned()).into());
    }
    match ["SSL_CERT_FILE", "SSL_CERT_DIR"].iter().find(|name| env::var_os(name).is_some_and(|set| !set.is_empty())) {
        Some(name) => Err(format!("{name} is set, but no certificate can be read from it")),
        None => Ok(RootCerts::WebPki),
    }
}
