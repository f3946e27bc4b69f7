//! What is done to the devices of a source that other people can edit.

use std::collections::{BTreeSet, HashSet};

use crate::{Device, Endpoint, OsNames, Record};

const MOST_PLATFORMS_SHOWN: usize = 10;

/// Marks each endpoint that is at one of these records' addresses, as a jump host too.
pub(crate) fn pin_by_name(devices: &mut [Device], records: &[&Record]) {
    let placed: HashSet<(&str, &str)> =
        records.iter().filter_map(|it| Some((&*it.name, it.address.as_deref()?))).collect();
    let mark = |endpoint: &mut Endpoint| {
        endpoint.is_pinned_by_name = placed.contains(&(&*endpoint.label, &*endpoint.host));
    };
    for endpoint in devices.iter_mut().flat_map(Device::endpoints_mut) {
        endpoint.jump_hosts.iter_mut().for_each(mark);
        mark(endpoint);
    }
}

/// People name platforms as they please there, so one that no driver knows is detected instead.
/// Returns a warning that lists them.
pub(crate) fn drop_unknown_oses(
    devices: &mut [Device],
    records: &[&Record],
    names: &dyn OsNames,
) -> Option<String> {
    let given: HashSet<&str> = records.iter().filter_map(|it| it.os.as_deref()).collect();
    let lowered = given.into_iter().map(str::to_lowercase);
    let unknown: HashSet<String> = lowered.filter(|os| !names.is_known(os)).collect();
    let listed: HashSet<&str> = records.iter().map(|it| &*it.name).collect();
    let devices = devices.iter_mut().filter(|it| listed.contains(&*it.name));
    let dropped: BTreeSet<String> =
        devices.filter_map(|it| it.os.take_if(|os| unknown.contains(os))).collect();
    let more = if dropped.len() > MOST_PLATFORMS_SHOWN { ", ..." } else { "" };
    let shown = Vec::from_iter(dropped.into_iter().take(MOST_PLATFORMS_SHOWN)).join(", ");
    (!shown.is_empty())
        .then(|| format!("no driver knows these platforms, so they are detected: {shown}{more}"))
}
