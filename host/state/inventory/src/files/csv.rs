//! A table with a row for each device, as a spreadsheet saves it.

use std::net::IpAddr;
use std::path::Path;

use netsluice_api::Result;

use super::fields::{self, attempt};
use super::reader::Reader;
use crate::document::folder_of;
use crate::merged::credential;
use crate::tree::{Entries, Field, Node};
use crate::{Record, fault, within};

const DELIMITERS: [char; 4] = [',', ';', '\t', '|'];
const MAX_COLUMNS: usize = 1024;
/// How many are looked at for a warning.
const MAX_COMMENTS: usize = 1000;
/// What a spreadsheet saves for a formula that failed, which includes a password that starts with `=`.
const FORMULA_ERRORS: [&str; 8] =
    ["#N/A", "#NAME?", "#REF!", "#VALUE!", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!"];

/// Each column's headings, its own first. A later one counts only if no earlier one is there.
const COLUMNS: [&[&str]; 14] = [
    &["name", "device", "device_name", "hostname"],
    &["address", "ip", "ip_address", "host", "mgmt_ip", "management_ip", "hostname"],
    &["port", "ssh_port"],
    &["os", "device_type", "network_os", "platform"],
    &["username", "user"],
    &["password"],
    &["enable_password", "secret"],
    &["key_file"],
    &["protocol"],
    &["proxy_jump"],
    &["role"],
    &["site"],
    &["tags", "groups"],
    &["model"],
];

pub(super) fn read(path: &Path, reader: &mut Reader) -> Result<Vec<Record>> {
    let text = reader.text(path)?;
    let (mut rows, header) = open(&text)?;
    let columns = columns(&header, reader)?;
    let mut devices = Vec::new();
    while let Some(cells) = rows.next()? {
        let place = format!("line {}", rows.first_line);
        let record = row(&cells, &header, &columns, folder_of(path), reader);
        let mut record = record.map_err(|error| within(&place, error))?;
        record.fault = record.fault.map(|fault| format!("{} {place}: {fault}", path.display()));
        reader.count_tags(record.tags.len())?;
        devices.push(record);
        super::check_device_count(devices.len())?;
    }
    // A spreadsheet does not quote a first cell that starts with `#`.
    for (line, _) in rows.comments.iter().filter(|(_, cells)| *cells >= header.len()) {
        reader.warnings.add(format!(
            "line {line} looks like a device, but starts with `#` and is skipped; quote the cell to have it read"
        ));
    }
    Ok(devices)
}

pub(super) fn has_header(text: &str) -> bool {
    open(text).is_ok_and(|(_, header)| header.len() > 1)
}

/// The delimiter is the one with which the first row names the most columns.
fn open(text: &str) -> Result<(Rows<'_>, Vec<String>)> {
    let candidates = DELIMITERS.into_iter().rev().filter_map(|delimiter| {
        let mut rows = Rows { rest: text, delimiter, line: 1, first_line: 1, comments: Vec::new() };
        // Excel's way to name the delimiter.
        if text.starts_with("sep=") {
            rows.skip_line();
        }
        // A first column of row numbers, headed `#`.
        rows.rest =
            rows.rest.strip_prefix('#').filter(|it| it.starts_with(delimiter)).unwrap_or(rows.rest);
        let header: Vec<String> = rows.next().ok()??.iter().map(|cell| heading(cell)).collect();
        Some((rows, header))
    });
    let known = |header: &[String], columns: &[&[&str]]| {
        header.iter().filter(|it| columns.iter().any(|names| names.contains(&it.as_str()))).count()
    };
    candidates
        .filter(|(_, header)| known(header, &COLUMNS[..2]) > 0)
        .max_by_key(|(_, header)| known(header, &COLUMNS))
        .ok_or_else(|| fault("the first row must name the columns, such as name,address,os"))
}

fn heading(cell: &str) -> String {
    cell.trim().to_lowercase().replace([' ', '-'], "_")
}

/// For each column that is there, its own name and its position.
fn columns(header: &[String], reader: &mut Reader) -> Result<Vec<(&'static str, usize)>> {
    let position = |name: &&str| header.iter().position(|heading| heading == *name);
    let found = |names: &&[&'static str]| Some((names[0], names.iter().find_map(position)?));
    let columns: Vec<_> = COLUMNS.iter().filter_map(found).collect();
    let mut has_unread = false;
    for (at, heading) in header.iter().enumerate() {
        if columns.iter().any(|&(_, own)| own != at && header[own] == *heading) {
            return Err(fault(format!("two columns are named `{heading}`")));
        }
        if !heading.is_empty() && !columns.iter().any(|&(_, own)| own == at) {
            has_unread = true;
            reader.warnings.add(format!("the column `{}` is not read", heading.escape_debug()));
        }
    }
    // One of those may be it, under a heading that we do not know.
    let has = |name: &str| columns.iter().any(|&(own, _)| own == name);
    match ["name", "address"].into_iter().find(|name| !has(name)) {
        Some(missing) if has_unread => Err(fault(format!(
            "no column is named `{missing}`; name one so, or remove the columns that are not read"
        ))),
        _ => Ok(columns),
    }
}

fn row(
    cells: &[String],
    header: &[String],
    columns: &[(&str, usize)],
    folder: &Path,
    reader: &mut Reader,
) -> Result<Record> {
    let named = header.iter().rposition(|heading| !heading.is_empty()).map_or(0, |last| last + 1);
    if cells.len() < named || cells[named..].iter().any(|cell| !cell.is_empty()) {
        return Err(fault(format!(
            "the row has {} cells, and the first row names {named}; quote a cell that holds the delimiter",
            cells.len()
        )));
    }
    if columns.iter().all(|&(_, at)| heading(&cells[at]) == header[at]) {
        return Err(fault("the row of headings is repeated"));
    }
    let filled = columns.iter().filter(|&&(_, at)| !cells[at].is_empty());
    let values: Entries =
        filled.map(|&(name, at)| (name.into(), Node::text(&*cells[at]))).collect();
    let get = |key| values.get(key).map_or(Field::UNSET, |node| Field { key, node });
    let has_column = |name| columns.iter().any(|&(own, _)| own == name);

    let name = fields::label(get(if has_column("name") { "name" } else { "address" }))?;
    let mut record = Record::new(name.ok_or_else(|| fault("the device has no name"))?);
    let damaged = columns.iter().find(|&&(_, at)| is_damaged(&cells[at]));
    let fault = &mut damaged.map(|(name, _)| {
        format!("`{name}` holds a spreadsheet's error or rounded number; format the column as text")
    });
    record.address = attempt(fault, fields::address(get("address")));
    // People use each of `host` and `hostname` for either.
    let is_ip = |text: &str| text.parse::<IpAddr>().is_ok();
    if is_ip(&record.name)
        && record.address.as_deref().is_some_and(|address| !is_ip(address))
        && columns.iter().any(|&(_, at)| header[at] == "host")
    {
        fault.get_or_insert(
            "its name and address look swapped; head the columns `name` and `address`".to_owned(),
        );
    }
    if has_column("address") && !get("address").is_set() {
        reader.warnings.add(format!("{} has no address, so its name is dialled", record.name));
    }
    record.port = attempt(fault, get("port").parse("a number from 1 to 65535", port));
    record.os = attempt(fault, fields::label(get("os")));
    record.role = attempt(fault, fields::label(get("role")));
    record.site = attempt(fault, fields::label(get("site")));
    record.model = attempt(fault, fields::label(get("model")));
    attempt(fault, fields::add_tags(&mut record, get("tags"), reader));
    let access = &mut record.access;
    [access.username, access.password, access.enable_password] =
        ["username", "password", "enable_password"]
            .map(|key| credential(get(key).node.clone(), reader.environment));
    access.key_file = fields::file(get("key_file"), folder);
    let protocol = get("protocol").parse("ssh or telnet", |text| {
        ["ssh", "telnet"].into_iter().find(|it| it.eq_ignore_ascii_case(text))
    });
    access.cli.extend(attempt(fault, protocol).map(|it| ("protocol".into(), Node::text(it))));
    if let Some(hops) = attempt(fault, get("proxy_jump").text()) {
        access.cli.insert("ssh_options".into(), Node::text(shell_words::join(["-J", hops])));
    }
    fields::imply_protocol(&mut record, get("os").text()?);
    record.fault = fault.take();
    Ok(record)
}

/// A spreadsheet saves a long number as it shows it, such as 1.23457E+11.
fn is_damaged(cell: &str) -> bool {
    let is_rounded = cell.contains("E+") && cell.replace(',', ".").parse::<f64>().is_ok();
    is_rounded || FORMULA_ERRORS.contains(&cell)
}

/// pandas writes 22.0 in a column that has gaps.
fn port(text: &str) -> Option<u16> {
    crate::ssh_words::parse_port(text.strip_suffix(".0").unwrap_or(text))
}

/// RFC 4180, but strict where a lenient reader would swallow rows: a quote must be closed, and end its cell.
struct Rows<'a> {
    rest: &'a str,
    delimiter: char,
    line: usize,
    /// Of the row that was read last.
    first_line: usize,
    /// The line of each comment that holds the delimiter, and how many cells it would have.
    comments: Vec<(usize, usize)>,
}

impl Rows<'_> {
    /// The next row that is neither empty nor a comment. Cells are trimmed, unless they are quoted.
    fn next(&mut self) -> Result<Option<Vec<String>>> {
        while !self.rest.is_empty() {
            if self.rest.starts_with('#') {
                let comment = self.rest.lines().next().unwrap_or_default();
                if comment.contains(self.delimiter) && self.comments.len() < MAX_COMMENTS {
                    self.comments.push((self.line, comment.split(self.delimiter).count()));
                }
                self.skip_line();
                continue;
            }
            self.first_line = self.line;
            let cells = self.row().map_err(|it| within(format!("line {}", self.first_line), it))?;
            if cells.iter().any(|cell| !cell.trim().is_empty()) {
                return Ok(Some(cells));
            }
        }
        Ok(None)
    }

    fn row(&mut self) -> Result<Vec<String>> {
        let mut cells = vec![self.cell()?];
        while let Some(rest) = self.rest.strip_prefix(self.delimiter) {
            if cells.len() == MAX_COLUMNS {
                return Err(fault(format!("there are more than {MAX_COLUMNS} columns")));
            }
            self.rest = rest;
            cells.push(self.cell()?);
        }
        if !self.rest.is_empty() && !self.rest.starts_with('\n') {
            return Err(fault("text follows a closing quote; double a quote inside a cell"));
        }
        self.skip_line();
        Ok(cells)
    }

    fn cell(&mut self) -> Result<String> {
        let Some(mut quoted) = self.rest.trim_start_matches(' ').strip_prefix('"') else {
            let end = self.rest.find([self.delimiter, '\n']).unwrap_or(self.rest.len());
            let cell;
            (cell, self.rest) = self.rest.split_at(end);
            return Ok(cell.trim().to_owned());
        };
        let mut cell = String::new();
        loop {
            let (part, after) =
                quoted.split_once('"').ok_or_else(|| fault("a quote is never closed"))?;
            cell.push_str(part);
            let Some(more) = after.strip_prefix('"') else {
                self.rest = after.trim_start_matches(' ');
                self.line += cell.matches('\n').count();
                return Ok(cell);
            };
            cell.push('"');
            quoted = more;
        }
    }

    fn skip_line(&mut self) {
        self.rest = self.rest.split_once('\n').map_or("", |(_, rest)| rest);
        self.line += 1;
    }
}
