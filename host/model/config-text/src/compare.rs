//! The form in which two configurations are compared, and a tree as text.

use netsluice_platform::{Style, any_matches};

use crate::{ConfigNode, Dialect, keyword};

impl Dialect<'_> {
    /// Two trees with the same canonical form configure a device alike.
    pub fn canonical(&self, nodes: Vec<ConfigNode>) -> Vec<ConfigNode> {
        self.sorted(self.unsalted(nodes), "")
    }

    /// The tree without the parts of secrets that differ at every reading.
    pub fn unsalted(&self, nodes: Vec<ConfigNode>) -> Vec<ConfigNode> {
        if self.rules.salted.is_empty() {
            return nodes;
        }
        let steady = |node: ConfigNode| match self.rules.unsalted(&node.line) {
            Some(steady) => ConfigNode::new(steady.to_owned(), Vec::new()),
            None => ConfigNode { children: self.unsalted(node.children), ..node },
        };
        nodes.into_iter().map(steady).collect()
    }

    /// What a node is told from its neighbours by.
    pub(crate) fn identity<'n>(&self, node: &'n ConfigNode) -> (&'n str, &'n [String]) {
        self.rules.unsalted(&node.line).map_or((&node.line, &node.body), |steady| (steady, &[]))
    }

    pub(crate) fn is_ordered_table(&self, heading: &str) -> bool {
        any_matches(&self.rules.ordered_tables, heading)
    }

    /// Devices print some lines in the order that they were typed, although it means nothing.
    fn sorted(&self, mut nodes: Vec<ConfigNode>, heading: &str) -> Vec<ConfigNode> {
        if nodes.len() > 1 && !self.is_ordered_table(heading) {
            nodes.sort_by_cached_key(|node| match self.rules.list_of(&node.line) {
                Some(list) => (true, list.to_owned()),
                None => (false, node.line.clone()),
            });
        }
        for node in nodes.iter_mut().filter(|node| !node.children.is_empty()) {
            node.children = self.sorted(std::mem::take(&mut node.children), &node.line);
        }
        nodes
    }

    pub fn render(&self, nodes: &[ConfigNode]) -> String {
        let mut text = String::new();
        self.add_to(&mut text, nodes, "");
        text
    }

    fn add_to(&self, text: &mut String, nodes: &[ConfigNode], indent: &str) {
        let has_closers = self.syntax.style == Style::Keyword;
        let deeper = format!("{indent}{}", if has_closers { "    " } else { " " });
        for node in nodes {
            text.extend([indent, &node.line, "\n"]);
            text.extend(node.body.iter().flat_map(|line| [line, "\n"]));
            if !node.children.is_empty() {
                self.add_to(text, &node.children, &deeper);
            }
            if has_closers && keyword::is_heading(self.syntax, &node.line) {
                text.extend([indent, &self.closer(&node.line), "\n"]);
            }
        }
    }

    /// The line that closes a keyword-delimited block or entry.
    pub fn closer(&self, heading: &str) -> String {
        keyword::closer(self.syntax, heading)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{indented, nodes};

    #[test]
    fn order_counts_only_where_it_has_a_meaning() {
        let canonical = |text: &str| indented().canonical(nodes(text));
        assert_eq!(
            canonical("ntp server a\nntp server b"),
            canonical("ntp server b\nntp server a")
        );
        assert_ne!(
            canonical("ip access-list standard A\n permit any\n deny any"),
            canonical("ip access-list standard A\n deny any\n permit any")
        );
        assert_eq!(
            canonical("access-list 1 deny any\naccess-list 2 deny any"),
            canonical("access-list 2 deny any\naccess-list 1 deny any")
        );
    }
}
