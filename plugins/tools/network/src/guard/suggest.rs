//! The shortest `expect_loss` that would cover what was lost.

use std::collections::BTreeMap;

use super::compare::Case;
use super::cover::Cover;
use super::declared::{Declared, MAX_ENTRIES, OURSELVES, Target, peer_of};
use super::losses::{Loss, What};
use super::reading::Readings;
use super::routes::summarised;

/// Past this many of a kind on one device, a glob or a wider prefix stands for them.
const MAX_OF_A_KIND: usize = 8;

/// It starts with what is declared already. There is none if the caller cannot declare all of it.
pub fn declarations(case: &Case, losses: &[Loss], after: &Readings) -> Option<Vec<Declared>> {
    let mut declared = case.declared.clone();
    let is_visible = |it: &Loss| case.sight.sees(it.device);
    // These drop packets in silence, and so may be why a session is lost.
    let is_trap = |it: &&Loss| matches!(it.what, What::Prefixes { fate, .. } if fate.is_trap());
    for loss in losses.iter().filter(is_trap).filter(|it| case.watch.changes(it.device)) {
        let [_, open] = Cover::new(case, &declared, losses, after).split(loss);
        let list = open.map_or(Vec::new(), |it| it.prefixes().to_vec());
        let short = summarised(list, MAX_OF_A_KIND).into_iter();
        declared.extend(short.map(|it| Declared::new(loss.device, Target::Prefix(it))));
    }
    while declared.len() < MAX_ENTRIES {
        let cover = Cover::new(case, &declared, losses, after);
        let whole = losses.iter().filter(|it| it.prefixes().is_empty() && it.excuse.is_none());
        let open: Vec<_> =
            whole.filter(|it| is_visible(it) && cover.split(it)[1].is_some()).collect();
        let Some(first) = open.iter().min_by_key(|it| (it.rank(), !case.watch.changes(it.device)))
        else {
            break;
        };
        let alike = open.iter().filter(|it| it.device == first.device && it.rank() == first.rank());
        let target = target(case, first, alike.count() > MAX_OF_A_KIND)?;
        let next = Declared::new(first.device, target);
        declared.push(next);
    }
    // A prefix is declared where the change loses it, and only failing that where it is missed.
    for pass in 0..3 {
        let (cover, mut lists) =
            (Cover::new(case, &declared, losses, after), BTreeMap::<_, Vec<_>>::new());
        for loss in losses.iter().filter(|it| pass > 0 || case.watch.changes(it.device)) {
            let [_, Some(Loss { what: What::Prefixes { vrf, list, .. }, .. })] = cover.split(loss)
            else {
                continue;
            };
            for prefix in list {
                let source = (pass == 1).then(|| cover.source(loss.device, &vrf, prefix)).flatten();
                if let Some(device) =
                    source.or((pass != 1 && is_visible(loss)).then_some(loss.device))
                {
                    lists.entry(device).or_default().push(prefix);
                }
            }
        }
        let mut more = Vec::new();
        for (device, list) in lists {
            let short = summarised(list, MAX_OF_A_KIND).into_iter();
            more.extend(short.map(|it| Declared::new(device, Target::Prefix(it))));
        }
        declared.extend(more);
    }
    let cover = Cover::new(case, &declared, losses, after);
    let is_whole = losses.iter().all(|it| it.excuse.is_some() || cover.split(it)[1].is_none());
    drop(cover);
    (is_whole && declared.len() <= MAX_ENTRIES).then_some(declared)
}

fn target(case: &Case, loss: &Loss, has_many: bool) -> Option<Target> {
    Some(match loss.what {
        What::Link(port) => Target::Interface(port.name.clone()),
        What::Session(_) if has_many => Target::Peer("*".to_owned()),
        What::Session(session) => match peer_of(session, case.sight) {
            Some(peer) => Target::Peer(peer.to_owned()),
            None => Target::Interface(session.interface.clone()?),
        },
        What::Access => Target::Peer(OURSELVES.to_owned()),
        What::Prefixes { .. } => return None,
    })
}
