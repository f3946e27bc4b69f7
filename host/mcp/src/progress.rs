use std::sync::Arc;

use netsluice_gate::ProgressSink;
use rmcp::RoleServer;
use rmcp::model::ProgressNotificationParam;
use rmcp::service::RequestContext;
use tokio::sync::mpsc;

/// Reports beyond this many unsent ones are dropped, so that a guest cannot flood the client.
const BACKLOG: usize = 16;

/// A sink for the request's progress, if the client asked for it, and the work of sending it.
/// The work ends once the sink is dropped and its reports are out.
pub fn channel(
    context: &RequestContext<RoleServer>,
) -> (Option<ProgressSink>, impl Future<Output = ()> + use<>) {
    let (sender, mut reports) = mpsc::channel(BACKLOG);
    let sink = context.meta.get_progress_token().map(|token| {
        Arc::new(move |done: u64, total: Option<u64>, message: &str| {
            let mut report = ProgressNotificationParam::new(token.clone(), done as f64);
            report.total = total.map(|total| total as f64);
            report.message = Some(message[..message.floor_char_boundary(500)].to_owned())
                .filter(|it| !it.is_empty());
            let _ = sender.try_send(report);
        }) as ProgressSink
    });
    let peer = context.peer.clone();
    let send = async move {
        while let Some(report) = reports.recv().await {
            let _ = peer.notify_progress(report).await;
        }
    };
    (sink, send)
}
