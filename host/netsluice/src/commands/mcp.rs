use std::process::ExitCode;

use netsluice_mcp::Server;

use crate::host::{Host, HostArgs};
use crate::{Result, process};

pub async fn run(args: HostArgs) -> Result {
    let host = Host::start(&HostArgs { is_served: true, ..args }).await?;
    host.keep_current();
    let served = Server::new(host.runtime.clone(), host.settings.tasks)
        .serve_stdio(process::stop_signal()?)
        .await;
    host.stop().await;
    served?;
    Ok(ExitCode::SUCCESS)
}
