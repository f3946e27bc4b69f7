use std::sync::Arc;

use netsluice_gate::Identity;
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use tokio_util::sync::CancellationToken;

use crate::handler::Handler;
use crate::{ServeError, Server};

impl Server {
    /// Serves one client until it hangs up or `stop` is cancelled, then waits for running work.
    pub async fn serve_stdio(self: Arc<Self>, stop: CancellationToken) -> Result<(), ServeError> {
        let handler = Handler::new(self.clone(), Arc::new(Identity::local()));
        match handler.serve_with_ct(rmcp::transport::io::stdio_pipes(), stop.child_token()).await {
            Ok(running) => drop(running.waiting().await),
            Err(ServerInitializeError::ConnectionClosed(_) | ServerInitializeError::Cancelled) => {}
            Err(error) => return Err(ServeError::Stdio(error.into())),
        }
        self.drain().await;
        Ok(())
    }
}
