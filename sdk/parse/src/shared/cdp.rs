//! Pieces of `show cdp neighbors detail`.

use std::iter::Peekable;

use crate::{Line, templates};

/// Takes the free text that follows `Version:`.
pub fn software_version<'a>(
    lines: &mut Peekable<impl Iterator<Item = Line<'a>>>,
) -> Option<String> {
    let endings = templates![
        "<advertisement version|Advertisement Version|Device ID>:{*}",
        "<Total cdp entries|----->{*}"
    ];
    let banner: Vec<_> = std::iter::from_fn(|| lines.next_if(|line| !line.fits(endings)))
        .map(|line| line.text)
        .collect();
    (!banner.is_empty()).then(|| banner.join("\n"))
}
