//! A whole listing, from pages that may shift while they are read.

use std::collections::HashSet;

use netsluice_api::Result;
use url::form_urlencoded;

use crate::api::Page;
use crate::row::Row;
use crate::{Product, fault};

const TRIES: usize = 3;
/// Bounds the work that a server can cause by always naming another page.
const MOST_DEVICES: usize = 1_000_000;

/// Fetches the page that starts at an offset.
pub type Fetch<'a> = &'a mut dyn FnMut(usize) -> Result<Page>;

enum Reading {
    Whole { rows: Vec<Row>, pages: usize },
    Torn(String),
}

/// Every device, each once. `known` are those of the last copy.
pub fn read_all(product: Product, known: &[Row], fetch: Fetch) -> Result<Vec<Row>> {
    let mut expected: HashSet<String> = known.iter().map(|row| row.id.clone()).collect();
    let mut flaw = String::new();
    for _ in 0..TRIES {
        match read_once(product, fetch)? {
            Reading::Torn(how) => flaw = how,
            Reading::Whole { rows, pages } => {
                // A deletion and an addition between two pages leave the count as it was, and
                // hide a third device. So a device is gone only if two readings miss it.
                let ids: HashSet<String> = rows.iter().map(|row| row.id.clone()).collect();
                if pages == 1 || ids.is_superset(&expected) {
                    return Ok(rows);
                }
                (expected, flaw) = (ids, "devices kept disappearing".to_owned());
            }
        }
    }
    Err(fault(format!("{} gave no whole list in {TRIES} tries: {flaw}", product.name())))
}

fn read_once(product: Product, fetch: Fetch) -> Result<Reading> {
    let (mut rows, mut ids) = (Vec::new(), HashSet::new());
    let (mut offset, mut pages, mut first_count) = (0, 0, None);
    loop {
        let page = fetch(offset)?;
        pages += 1;
        let count = *first_count.get_or_insert(page.count);
        if count > MOST_DEVICES {
            return Err(fault(format!("{} lists over {MOST_DEVICES} devices", product.name())));
        }
        if page.count != count {
            return Ok(Reading::Torn("the number of devices changed between pages".to_owned()));
        }
        for device in &page.results {
            let row = Row::read(product, device).ok_or_else(|| {
                fault(format!("the server's devices are not in the form of {}", product.name()))
            })?;
            if ids.insert(row.id.clone()) {
                rows.push(row);
            }
        }
        let next = page.next.map(|link| offset_of(&link).unwrap_or(offset + page.results.len()));
        match next {
            Some(next) if next > offset && next < count => offset = next,
            _ if rows.len() == count => return Ok(Reading::Whole { rows, pages }),
            _ => {
                let how = format!("its pages held {} of {count} devices", rows.len());
                return Ok(Reading::Torn(how));
            }
        }
    }
}

/// Nothing else is taken from a link. Behind a proxy it names a host that cannot be reached, and
/// it must not be able to send the token anywhere.
fn offset_of(link: &str) -> Option<usize> {
    let mut query = form_urlencoded::parse(link.split_once('?')?.1.as_bytes());
    query.find(|(key, _)| key == "offset")?.1.parse().ok()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn page(ids: &[u32], offset: usize, size: usize) -> Page {
        let device = |id| json!({"id": id, "primary_ip": null});
        Page {
            count: ids.len(),
            next: (offset + size < ids.len())
                .then(|| format!("http://inside:8080/?limit={size}&offset={}", offset + size)),
            results: ids.iter().skip(offset).take(size).map(device).collect(),
        }
    }

    #[test]
    fn an_edit_between_pages_loses_no_device_that_stays() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let (size, mut ids) = (random.usize(1..5), Vec::from_iter(0..random.u32(1..12)));
            let known = read_all(Product::NetBox, &[], &mut |at| Ok(page(&ids, at, size))).unwrap();
            assert_eq!(known.len(), ids.len());
            let mut until_edit = random.i32(1..5);
            let rows = read_all(Product::NetBox, &known, &mut |offset| {
                if until_edit == 0 && random.bool() {
                    ids.remove(random.usize(..ids.len()));
                }
                if until_edit == 0 && random.bool() {
                    ids.insert(random.usize(..=ids.len()), 100);
                }
                until_edit -= 1;
                Ok(page(&ids, offset, size))
            });
            let read: Vec<u32> = rows.unwrap().iter().map(|row| row.id.parse().unwrap()).collect();
            assert!(ids.iter().all(|id| *id == 100 || read.contains(id)), "{ids:?} {read:?}");
            assert_eq!(read.len(), HashSet::<&u32>::from_iter(&read).len());
        }
    }

    #[test]
    fn a_server_that_repeats_one_page_is_given_up() {
        let error =
            read_all(Product::NetBox, &[], &mut |_| Ok(page(&[1, 2, 3], 0, 2))).unwrap_err();
        assert!(error.message.contains("2 of 3 devices"), "{error}");
    }
}
