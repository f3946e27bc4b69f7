//! Other tools, the history, stored results, plugin storage and progress.

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use netsluice_api::manifest::Grant;
use netsluice_api::{ErrorCode, Result};
use netsluice_store::Shelf;

use super::{Access, Reply};
use crate::bindings::wit::{history, progress, results, storage, tools, types};
use crate::call::oversized;
use crate::sandbox::{Guest, apart};

const MAX_CALLS_AT_ONCE: usize = 20_000;
const MAX_PROGRESS_BYTES: usize = 400;
const MAX_STORAGE_BYTES: u64 = 512 << 20;
const MAX_STORAGE_KEY_BYTES: usize = 1024;

impl tools::Host for Guest {
    async fn call(
        &mut self,
        calls: Vec<tools::ToolCall>,
    ) -> wasmtime::Result<Vec<Result<String, types::Error>>> {
        let access = self.access()?;
        let total = calls.len();
        if total > MAX_CALLS_AT_ONCE {
            let error = ErrorCode::LimitExceeded
                .error(format!("{total} calls at once; the limit is {MAX_CALLS_AT_ONCE}"));
            return Err(error.into());
        }
        let start = |(place, call): (usize, tools::ToolCall)| {
            let access = access.clone();
            async move { (place, apart(access.call_nested(call.name, call.arguments)).await) }
        };
        let mut running: FuturesUnordered<_> = calls.into_iter().enumerate().map(start).collect();
        let mut finished = Vec::with_capacity(total);
        let mut room = self.memory_left();
        while let Some((place, result)) = running.next().await {
            // The results wait in the host's memory, which the guest's limit must bound too.
            let result = result.and_then(|json| {
                let full = || ErrorCode::LimitExceeded.error("the results together are too large");
                room = room.checked_sub(json.len() * 2).ok_or_else(full)?;
                Ok(json)
            });
            finished.push((place, result.map_err(Into::into)));
            if total > 1 && finished.len() % total.div_ceil(100) == 0 {
                access.caller.report_progress(finished.len() as u64, Some(total as u64), "");
            }
        }
        finished.sort_unstable_by_key(|(place, _)| *place);
        Ok(finished.into_iter().map(|(_, result)| result).collect())
    }
}

impl history::Host for Guest {
    async fn recent_calls(&mut self) -> Reply<Vec<String>> {
        self.serve(async |access| {
            access.require(Grant::History)?;
            access
                .runtime
                .gate
                .audit
                .recent_calls(access.caller.owner(), access.runtime.settings.history_length)
        })
        .await
    }
}

impl results::Host for Guest {
    async fn get(&mut self, id: String) -> Reply<String> {
        self.serve(async move |access| {
            access.require(Grant::Results)?;
            oversized::load(&access.runtime, &access.caller, &id)
        })
        .await
    }

    async fn max_bytes(&mut self) -> wasmtime::Result<u64> {
        let limit = self.access()?.runtime.settings.max_result_bytes;
        Ok(if limit == 0 { u64::MAX } else { limit as u64 })
    }
}

fn with_storage<T>(access: &Access, work: impl FnOnce(Shelf) -> Result<T>) -> Result<T> {
    access.require(Grant::Storage)?;
    work(
        access
            .runtime
            .gate
            .database
            .shelf(&format!("plugin/{}", access.caller.plugin), access.caller.owner()),
    )
}

impl storage::Host for Guest {
    async fn put(&mut self, key: String, value: String) -> Reply<()> {
        let put = move |shelf: Shelf| {
            if key.len() > MAX_STORAGE_KEY_BYTES {
                return Err(ErrorCode::LimitExceeded
                    .error(format!("a key is limited to {MAX_STORAGE_KEY_BYTES} bytes")));
            }
            if shelf.bytes()? + value.len() as u64 > MAX_STORAGE_BYTES {
                return Err(ErrorCode::LimitExceeded
                    .error(format!("a plugin may store {} MiB", MAX_STORAGE_BYTES >> 20)));
            }
            Ok(shelf.put_text(&key, &value)?)
        };
        self.serve(async move |access| with_storage(&access, put)).await
    }

    async fn get(&mut self, key: String) -> Reply<Option<String>> {
        self.serve(async move |access| with_storage(&access, |shelf| Ok(shelf.get_text(&key)?)))
            .await
    }

    async fn keys(&mut self, prefix: String) -> Reply<Vec<String>> {
        self.serve(async move |access| with_storage(&access, |shelf| Ok(shelf.keys(&prefix)?)))
            .await
    }
}

impl progress::Host for Guest {
    async fn report(
        &mut self,
        done: u64,
        total: Option<u64>,
        message: String,
    ) -> wasmtime::Result<()> {
        let Access { runtime, caller, .. } = self.access()?;
        caller.report_progress(done, total, &runtime.gate.guest_text(&message, MAX_PROGRESS_BYTES));
        Ok(())
    }
}
