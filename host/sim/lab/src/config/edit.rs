//! Applies typed lines to a configuration made of indented sections.

use ring::digest;

use super::grammar::{GLOBAL, Rule, rules};
use super::tree::after_words;
use super::{Config, render, statements};
use crate::Platform;
use crate::network::parse_address;
use crate::pattern::{Args, Miss, abbreviates};

#[derive(Debug)]
pub enum Rejection {
    Syntax(Miss),
    /// The line is well formed, and the device says this instead of obeying.
    Refused(String),
}

impl From<Miss> for Rejection {
    fn from(miss: Miss) -> Self {
        Self::Syntax(miss)
    }
}

#[derive(Clone)]
struct Section {
    line: String,
    mode: &'static str,
    prompt: &'static str,
}

/// Text that runs over several lines, such as a banner.
#[derive(Clone)]
struct Block {
    node: Config,
    end: BlockEnd,
    prompt: Option<&'static str>,
}

#[derive(Clone, Copy)]
enum BlockEnd {
    Delimiter(char),
    Line(&'static str),
}

#[derive(Clone, Copy, PartialEq)]
enum Verb {
    Set,
    No,
    Default,
}

/// Where in a configuration the next line lands.
#[derive(Clone, Default)]
pub struct Cursor {
    sections: Vec<Section>,
    block: Option<Block>,
    /// The words given to `edit`, on platforms of `set` statements.
    pub prefix: Vec<String>,
}

impl Cursor {
    pub fn in_block(&self) -> bool {
        self.block.is_some()
    }

    /// What the prompt shows after `config`, or `None` where the device shows no prompt.
    pub fn prompt(&self) -> Option<&'static str> {
        match &self.block {
            Some(block) => block.prompt,
            None => Some(self.sections.last().map_or("", |section| section.prompt)),
        }
    }

    /// The line that opened the section being configured.
    pub fn innermost(&self) -> Option<&str> {
        self.sections.last().map(|section| section.line.as_str())
    }

    /// Leaves one section, and says whether there was one.
    pub fn leave(&mut self) -> bool {
        self.sections.pop().is_some()
    }

    /// Applies one line and returns what the device prints. A rejected line changes nothing.
    pub fn apply(
        &mut self,
        platform: Platform,
        config: &mut Config,
        line: &str,
    ) -> Result<String, Rejection> {
        if platform.uses_statements() {
            return statements::apply(platform, config, &self.prefix, line);
        }
        if self.in_block() {
            self.continue_block(platform, config, line, "\n");
            return Ok(String::new());
        }
        let first = line.split_whitespace().next().unwrap_or("!");
        if first.starts_with('!') {
            return Ok(String::new());
        }
        if matches!(first, "exit" | "exit-address-family") {
            self.leave();
            return Ok(String::new());
        }
        let plain = self.apply_as(Verb::Set, platform, config, line);
        let verb = match first {
            _ if !matches!(plain, Err(Rejection::Syntax(_))) => return plain,
            _ if first.eq_ignore_ascii_case("no") => Verb::No,
            _ if first.len() >= 3 && abbreviates(first, "default") => Verb::Default,
            _ => return plain,
        };
        // Blanking the verb keeps the offsets of the other words.
        self.apply_as(verb, platform, config, &line.replacen(first, &" ".repeat(first.len()), 1))
    }

    /// A line that its section does not know is tried in the sections around it.
    fn apply_as(
        &mut self,
        verb: Verb,
        platform: Platform,
        config: &mut Config,
        line: &str,
    ) -> Result<String, Rejection> {
        let mut miss = Miss::Invalid(0);
        for depth in (0..=self.sections.len()).rev() {
            let mode = self.sections[..depth].last().map_or(GLOBAL, |section| section.mode);
            match rules(platform, mode).find_start(line) {
                Ok((rule, args)) if args.complete || (verb != Verb::Set && args.identifies()) => {
                    self.sections.truncate(depth);
                    return match verb {
                        Verb::Set => self.set(platform, config, rule, &args),
                        _ => unset(verb, platform, self.section(config)?, rule, &args)
                            .map(|()| String::new()),
                    };
                }
                Ok(_) => miss = miss.max(Miss::Incomplete),
                Err(other) => miss = miss.max(other),
            }
        }
        Err(miss.into())
    }

    fn section<'a>(&self, config: &'a mut Config) -> Result<&'a mut Config, Rejection> {
        let section =
            self.sections.iter().try_fold(config, |node, section| node.child_mut(&section.line));
        section.ok_or_else(|| {
            Rejection::Refused("% The section being configured no longer exists".to_owned())
        })
    }

    fn set(
        &mut self,
        platform: Platform,
        config: &mut Config,
        rule: &Rule,
        args: &Args,
    ) -> Result<String, Rejection> {
        self.check(platform, config, rule, args)?;
        let mut node = Config::new(args.key(), args.line(), rule.rank);
        if let Some(line) = rule.attribute("prints") {
            (node.key, node.line) = (line.to_owned(), line.to_owned());
        }
        if rule.is("banner") {
            return Ok(self.start_banner(platform, config, node, args.value(0)));
        }
        if let Some(end) = rule.attribute("until") {
            self.block =
                Some(Block { node, end: BlockEnd::Line(end), prompt: rule.attribute("prompt") });
            return Ok(if end == "EOF" {
                "Enter TEXT message. Type 'EOF' on its own line to end.\n"
            } else {
                ""
            }
            .to_owned());
        }
        let section = self.section(config)?;
        if let Some(scheme) = rule.attribute("hashed") {
            node.line = hash_secret(&node.line, scheme);
        }
        if rule.is("numbered") {
            if section.children.iter().any(|entry| is_entry(entry, &node.line)) {
                return Ok(String::new());
            }
            let last =
                section.children.iter().filter_map(|entry| entry.key.parse::<u64>().ok()).max();
            let number = last.unwrap_or(0) + 10;
            // The rule before this one takes the same entries with their numbers.
            node =
                Config::new(number.to_string(), format!("{number} {}", node.line), rule.rank - 1);
        }
        if rule.is("default") {
            section.children.retain(|child| child.key != node.key);
            return Ok(String::new());
        }
        let line = section.set(node, rule.is("ordered")).line.clone();
        if let Some(mode) = rule.attribute("enters") {
            self.sections.push(Section {
                line,
                mode,
                prompt: rule.attribute("prompt").unwrap_or(mode),
            });
        }
        Ok(String::new())
    }

    /// The refusals that depend on more than syntax.
    fn check(
        &self,
        platform: Platform,
        config: &Config,
        rule: &Rule,
        args: &Args,
    ) -> Result<(), Rejection> {
        let refuse = |text| Err(Rejection::Refused(text));
        let line = args.line();
        match rule.attribute("check") {
            Some("exists") => {
                let port = args.value(0).split('.').next().unwrap_or_default();
                if is_physical(port) && platform.port_named(port).is_none() {
                    return Err(Miss::Invalid("interface ".len()).into());
                }
            }
            Some("one-process") => {
                if let Some(running) =
                    config.value("router bgp").filter(|running| *running != args.value(0))
                {
                    return refuse(format!("BGP is already running; AS is {running}"));
                }
            }
            Some("address") => {
                let Some(address) = parse_address(line.splitn(3, ' ').last().unwrap_or_default())
                else {
                    return refuse(format!(
                        "Bad mask {} for address {}",
                        args.value(1),
                        args.value(0)
                    ));
                };
                let own = self.sections.first().and_then(|section| config.child(&section.line));
                let vrf = |interface: &Config| interface.value("vrf").map(str::to_owned);
                for (name, other) in config.all("interface") {
                    let is_rival =
                        own.is_some_and(|own| own.line != other.line && vrf(own) == vrf(other));
                    let mut taken =
                        other.all("ip address").filter_map(|(text, _)| parse_address(text));
                    if is_rival && taken.any(|net| net.contains(&address) || address.contains(&net))
                    {
                        return refuse(format!("% {} overlaps with {name}", address.network()));
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// The first character is the delimiter, so a typed `^C` is the delimiter `^` and the text `C`.
    fn start_banner(
        &mut self,
        platform: Platform,
        config: &mut Config,
        mut node: Config,
        text: &str,
    ) -> String {
        let mut characters = text.chars();
        let delimiter = characters.next().unwrap_or(render::DELIMITER);
        node.line = format!("{} {}", node.key, stored_delimiter(platform, delimiter));
        self.block = Some(Block { node, end: BlockEnd::Delimiter(delimiter), prompt: None });
        self.continue_block(platform, config, characters.as_str(), "");
        if self.in_block() {
            format!("Enter TEXT message.  End with the character '{delimiter}'.\n")
        } else {
            String::new()
        }
    }

    fn continue_block(
        &mut self,
        platform: Platform,
        config: &mut Config,
        line: &str,
        separator: &str,
    ) {
        let Some(mut block) = self.block.take() else { return };
        let last = match block.end {
            BlockEnd::Delimiter(end) => line
                .split_once(end)
                .map(|(text, _)| format!("{text}{}", stored_delimiter(platform, end))),
            BlockEnd::Line(end) => (line.trim() == end).then(|| line.to_owned()),
        };
        block.node.line.extend([separator, last.as_deref().unwrap_or(line)]);
        if last.is_none() {
            self.block = Some(block);
        } else if let Ok(section) = self.section(config) {
            section.set(block.node, false);
        }
    }
}

fn stored_delimiter(platform: Platform, typed: char) -> char {
    if platform.is_ios() { render::DELIMITER } else { typed }
}

fn is_physical(name: &str) -> bool {
    !name.contains('.')
        && ["Gig", "Eth", "Mgmt", "mgmt", "Management"].iter().any(|kind| name.starts_with(kind))
}

fn is_entry(entry: &Config, text: &str) -> bool {
    after_words(&entry.line, &entry.key) == Some(text)
}

fn unset(
    verb: Verb,
    platform: Platform,
    section: &mut Config,
    rule: &Rule,
    args: &Args,
) -> Result<(), Rejection> {
    let (key, line) = (args.key(), args.line());
    if rule.attribute("check") == Some("exists") {
        let physical = is_physical(args.value(0));
        if verb == Verb::Default || (physical && platform == Platform::Iosxr) {
            section.child_mut(&line).ok_or(Miss::Invalid(0))?.children.clear();
            return Ok(());
        } else if physical {
            return Err(Rejection::Refused(
                "% Removal of physical interfaces is not permitted".to_owned(),
            ));
        }
    }
    if rule.is("numbered") {
        section.children.retain(|entry| !is_entry(entry, &line));
    } else if let Some(words) = rule.attribute("removes") {
        let subject = format!("{words} {}", args.value(0));
        section.remove(&subject);
        // A neighbour's lines in address families go with it. A VRF's neighbours are others.
        let families = section.children.iter_mut().filter(|inner| !inner.line.contains(" vrf "));
        families.for_each(|family| _ = family.remove(&subject));
    } else if args.complete {
        section.children.retain(|child| child.key != key);
    } else {
        section.remove(&line);
    }
    if verb == Verb::No && (rule.is("default") || rule.is("shown-off")) {
        section.set(Config::new(key.clone(), format!("no {key}"), rule.rank), false);
    }
    Ok(())
}

/// Replaces a secret typed in the clear, as devices do.
fn hash_secret(line: &str, scheme: &str) -> String {
    let Some((head, secret)) = line.split_once("secret ") else { return line.to_owned() };
    let clear = match secret.split_once(' ') {
        Some(("0", clear)) => clear,
        Some(_) => return line.to_owned(),
        None => secret,
    };
    let hash = hex::encode(digest::digest(&digest::SHA256, clear.as_bytes()));
    format!("{head}secret {scheme}{}${}", &hash[..14], &hash[14..57])
}

/// Applies a saved file on top of `config`. Fails with the first line that is not accepted.
pub fn load(platform: Platform, mut config: Config, text: &str) -> Result<Config, String> {
    let mut cursor = Cursor::default();
    for line in text.lines() {
        if !cursor.in_block() {
            if ["", "end"].contains(&line.trim())
                || line.starts_with("Building conf")
                || line.starts_with("Current conf")
            {
                continue;
            }
            let indent = line.len() - line.trim_start().len();
            cursor.sections.truncate(indent.div_ceil(render::indent(platform)));
        }
        cursor.apply(platform, &mut config, line).map_err(|_| line.to_owned())?;
    }
    Ok(config)
}
