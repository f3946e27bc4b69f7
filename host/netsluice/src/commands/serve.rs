use std::net::{SocketAddr, ToSocketAddrs};
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use netsluice_inventory::Environment;
use netsluice_mcp::{Authentication, HttpSettings, Listener, Server};

use crate::host::{Host, HostArgs};
use crate::settings::Settings;
use crate::{Result, process};

const SHORTEST_TOKEN: usize = 16;
const POLL_INTERVALS: RangeInclusive<Duration> = Duration::from_secs(1)..=Duration::from_hours(24);

#[derive(clap::Args)]
#[command(
    after_help = "The bearer token is $NETSLUICE_TOKEN, or else generated and kept; `netsluice client-config` prints it.

Examples:
  netsluice serve --testbed testbed.yaml
  netsluice serve --listen 0.0.0.0:8443 --allowed-host noc.example.net --tls-cert cert.pem --tls-key key.pem"
)]
pub struct Args {
    /// [default: 127.0.0.1:8080, or $PYATS_MCP_HTTP_HOST and $PYATS_MCP_HTTP_PORT]
    #[arg(long, value_name = "ADDRESS:PORT")]
    listen: Option<String>,
    /// A further name that clients use for this server, as behind a proxy; repeatable
    #[arg(
        long,
        value_name = "NAME[:PORT]",
        env = "NETSLUICE_ALLOWED_HOSTS",
        value_delimiter = ','
    )]
    allowed_host: Vec<String>,
    /// Ask for no token; works on loopback only
    #[arg(long)]
    no_auth: bool,
    /// A PEM certificate chain
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// Its PEM private key
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Read every device's facts at this interval, such as 5m, so that there is a history
    #[arg(long, value_name = "INTERVAL", value_parser = interval)]
    poll: Option<Duration>,
    #[command(flatten)]
    host: HostArgs,
}

pub async fn run(args: Args) -> Result {
    let host = Host::start(&HostArgs { is_shared: true, is_served: true, ..args.host }).await?;
    if args.poll.is_some() && !host.runtime.gate.has("testbed") {
        return Err("--poll needs a testbed or an inventory".into());
    }
    let address = address(args.listen.as_deref(), &host.settings)?;
    let authentication = match args.no_auth {
        true => Authentication::None,
        false => {
            let tokens = super::token::open(&host.settings)?;
            check_default_token(tokens.default_secret(), address, &host.settings.environment)?;
            Authentication::Bearer(tokens)
        }
    };
    let stateful = match host.settings.http_mode.as_deref() {
        None | Some("stateful") => true,
        Some("stateless") => false,
        Some(other) => {
            return Err(format!(
                "PYATS_MCP_TRANSPORT_MODE is `{other}`; use stateful or stateless"
            )
            .into());
        }
    };
    let tls = args.tls_cert.zip(args.tls_key);
    if tls.is_none() && !address.ip().is_loopback() {
        tracing::warn!("without TLS here or in a proxy, tokens cross the network in clear");
    }
    let settings =
        HttpSettings { address, allowed_hosts: args.allowed_host, authentication, tls, stateful };
    let listener = Listener::bind(settings).await?;
    let stop = process::stop_signal()?;
    tracing::info!(url = listener.url(), "serving");
    host.keep_current();
    let polling = args.poll.map(|every| tokio::spawn(host.runtime.collector.clone().poll(every)));
    listener.serve(Server::new(host.runtime.clone(), host.settings.tasks), stop).await;
    polling.inspect(|task| task.abort());
    host.stop().await;
    Ok(ExitCode::SUCCESS)
}

fn interval(text: &str) -> std::result::Result<Duration, String> {
    let interval = text.parse::<jiff::SignedDuration>().ok().and_then(|it| it.try_into().ok());
    let usable = interval.filter(|it| POLL_INTERVALS.contains(it));
    usable.ok_or_else(|| "write a span from 1s to 24h, such as 5m".to_owned())
}

fn check_default_token(secret: &str, address: SocketAddr, environment: &Environment) -> Result<()> {
    if environment.setting("NETSLUICE_TOKEN").is_some_and(|set| set.trim() != secret) {
        tracing::warn!("NETSLUICE_TOKEN in a .env file is ignored; set it in the real environment");
    }
    if secret.len() < SHORTEST_TOKEN {
        let problem = format!(
            "NETSLUICE_TOKEN has fewer than {SHORTEST_TOKEN} characters, so it could be guessed; \
             lengthen it, or unset it to have one generated"
        );
        if !address.ip().is_loopback() {
            return Err(problem.into());
        }
        tracing::warn!("{problem}");
    }
    Ok(())
}

pub fn address(listen: Option<&str>, settings: &Settings) -> Result<SocketAddr> {
    let host = settings.http_host.as_str();
    let found = match listen {
        Some(listen) => listen.to_socket_addrs(),
        None => (host, settings.http_port).to_socket_addrs(),
    };
    let unusable = |cause: &dyn ToString| {
        format!("cannot listen on `{}`: {}", listen.unwrap_or(host), cause.to_string())
    };
    Ok(found
        .map_err(|cause| unusable(&cause))?
        .next()
        .ok_or_else(|| unusable(&"it has no address"))?)
}
