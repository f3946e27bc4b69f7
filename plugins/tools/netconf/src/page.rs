//! Long lists come a page at a time, each small enough to be returned whole.

use netsluice_sdk::host::netconf::Window;
use netsluice_sdk::host::results;
use serde::Serialize;

/// For the keys around the list.
const RESERVED_BYTES: usize = 600;

pub struct Pager {
    offset: u64,
    room: usize,
    taken: u64,
}

/// Present in a result that was cut.
#[derive(Serialize)]
pub struct More {
    truncated: bool,
    next_offset: u64,
    note: String,
}

impl Pager {
    /// `echoed` is the caller's text that the result repeats.
    pub fn new(offset: u64, echoed: &[&str]) -> Self {
        let overhead = RESERVED_BYTES + 2 * echoed.iter().map(|text| text.len()).sum::<usize>();
        Self { offset, room: results::max_bytes().saturating_sub(overhead), taken: 0 }
    }

    /// As many rows as could fit, if none is smaller than `row_bytes`.
    pub fn window(&self, row_bytes: usize) -> Window {
        Window {
            offset: self.offset,
            limit: u32::try_from(self.room / row_bytes + 1).unwrap_or(u32::MAX),
        }
    }

    /// Counts a row if there is room for it. The first always fits, so that paging makes progress.
    pub fn fits(&mut self, row: &impl Serialize) -> bool {
        let bytes = serde_json::to_vec(row).map_or(0, |json| json.len() + 1);
        let fits = bytes <= self.room || self.taken == 0;
        self.room = self.room.saturating_sub(bytes);
        self.taken += u64::from(fits);
        fits
    }

    pub fn more(&self, total: u64) -> Option<More> {
        let next_offset = self.offset.saturating_add(self.taken);
        let note = format!(
            "{} of {total} shown. Narrow the request, or repeat it with offset={next_offset}.",
            self.taken
        );
        (next_offset < total).then_some(More { truncated: true, next_offset, note })
    }
}
