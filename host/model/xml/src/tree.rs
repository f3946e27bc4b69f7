use std::fmt;

use quick_xml::escape::{escape, partial_escape};
use serde::{Deserialize, Serialize};

use crate::BASE;

/// It always has the prefix `xml`, and may have no other.
const XML: &str = "http://www.w3.org/XML/1998/namespace";

/// An element to be sent or kept. Displaying it gives XML, in which text always stays text.
/// With `{:#}`, each element has a line of its own.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tree {
    pub namespace: String,
    pub name: String,
    /// Qualified names and values, prefix declarations among them.
    pub attributes: Vec<(String, String)>,
    pub text: String,
    pub children: Vec<Tree>,
}

impl Tree {
    pub fn new(namespace: &str, name: &str) -> Self {
        Self { namespace: namespace.to_owned(), name: name.to_owned(), ..Self::default() }
    }

    /// An element of the NETCONF protocol itself.
    pub fn base(name: &str) -> Self {
        Self::new(BASE, name)
    }

    pub fn with_text(mut self, text: &str) -> Self {
        text.clone_into(&mut self.text);
        self
    }

    pub fn with(self, child: Self) -> Self {
        self.with_all([child])
    }

    pub fn with_all(mut self, children: impl IntoIterator<Item = Self>) -> Self {
        self.children.extend(children);
        self
    }

    /// Adds a leaf in this element's namespace.
    pub fn with_leaf(self, name: &str, text: &str) -> Self {
        let leaf = Self::new(&self.namespace, name).with_text(text);
        self.with(leaf)
    }

    pub fn with_attribute(mut self, name: &str, value: &str) -> Self {
        match self.attributes.iter_mut().find(|(other, _)| other == name) {
            Some((_, old)) => value.clone_into(old),
            None => self.attributes.push((name.to_owned(), value.to_owned())),
        }
        self
    }

    /// Adds an attribute in a namespace, which may be empty, and declares a prefix for that.
    pub fn with_attribute_in(self, namespace: &str, name: &str, value: &str) -> Self {
        match namespace {
            "" => self.with_attribute(name, value),
            XML => self.with_attribute(&format!("xml:{name}"), value),
            _ => {
                let fits = |it: &String| self.namespace_of(it).is_none_or(|it| it == namespace);
                let prefix =
                    (0..).map(|number| format!("a{number}")).find(fits).unwrap_or_default();
                self.with_prefix(&prefix, namespace)
                    .with_attribute(&format!("{prefix}:{name}"), value)
            }
        }
    }

    pub fn with_prefix(self, prefix: &str, namespace: &str) -> Self {
        self.with_attribute(&format!("xmlns:{prefix}"), namespace)
    }

    /// Marks the element with an `edit-config` operation.
    pub fn with_operation(self, operation: &str) -> Self {
        self.with_prefix("xc", BASE).with_attribute("xc:operation", operation)
    }

    pub fn child(&self, name: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.name == name)
    }

    /// What a prefix declared on this element stands for.
    pub fn namespace_of(&self, prefix: &str) -> Option<&str> {
        let declaration =
            self.attributes.iter().find(|(name, _)| name.strip_prefix("xmlns:") == Some(prefix));
        declaration.map(|(_, namespace)| namespace.as_str())
    }

    fn write(&self, inherited: &str, depth: usize, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<{}", self.name)?;
        if self.namespace != inherited {
            write!(f, r#" xmlns="{}""#, escape(&self.namespace))?;
        }
        for (name, value) in &self.attributes {
            write!(f, r#" {name}="{}""#, escape(value))?;
        }
        if self.text.is_empty() && self.children.is_empty() {
            return f.write_str("/>");
        }
        write!(f, ">{}", partial_escape(&self.text))?;
        let is_indented = f.alternate() && self.text.is_empty();
        for child in &self.children {
            if is_indented {
                write!(f, "\n{}", "  ".repeat(depth + 1))?;
            }
            child.write(&self.namespace, depth + 1, f)?;
        }
        if is_indented {
            write!(f, "\n{}", "  ".repeat(depth))?;
        }
        write!(f, "</{}>", self.name)
    }
}

impl fmt::Display for Tree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write("", 0, f)
    }
}

/// Whether XML 1.0 has a way to write every character of `text`.
pub fn can_carry(text: &str) -> bool {
    text.chars()
        .all(|letter| matches!(letter, '\t' | '\n' | '\r' | ' '..='\u{fffd}' | '\u{10000}'..))
}
