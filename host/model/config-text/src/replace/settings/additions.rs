//! What makes a wanted line or section, and when it is typed.

use netsluice_api::Result;

use super::Level;
use crate::replace::text::sections_in;
use crate::replace::turns::{Turn, Unit};
use crate::replace::{Correction, CorrectionKind};
use crate::{ConfigNode, Line, with_body};

impl Level<'_> {
    pub(super) fn addition<'n>(
        &self,
        node: &'n ConfigNode,
        own: Option<&ConfigNode>,
        overwritten: Option<&ConfigNode>,
    ) -> Result<Unit<'n>> {
        let corrections = match own {
            Some(own) => self.below(&own.line, Some(&own.children), &node.children)?,
            None => {
                let mut corrections = self.making(node, CorrectionKind::Setting)?;
                if let (Some(first), Some(old)) = (corrections.first_mut(), overwritten) {
                    first.instead_of = Some(old.line.clone());
                }
                corrections
            }
        };
        let definition = self.dialect.definition(&self.heading, &node.line);
        let turn = match &definition {
            Some((rank, _)) => Turn::Defining(*rank),
            None if own.is_some() || !node.children.is_empty() => Turn::Setting,
            None if self.is_default(&node.line) => Turn::Enabling,
            None if self.fits(&self.dialect.rules.replacing.secondary, &node.line) => Turn::Tidying,
            None if self.takes_others(&node.line) => Turn::Resetting,
            None => Turn::Setting,
        };
        Ok(Unit { turn, name: definition.map(|it| it.1), nodes: vec![node], corrections })
    }

    /// A new line, or a new section with all that is in it.
    pub fn making(&self, node: &ConfigNode, kind: CorrectionKind) -> Result<Vec<Correction>> {
        let (syntax, line) = (self.dialect.syntax, with_body(&node.line, &node.body));
        if node.children.is_empty() {
            let typed = Line::new(syntax, &node.line);
            let opens =
                sections_in(syntax, &self.parents).place(syntax, &typed, 0, 0).opens_section;
            let is_heading = opens && node.body.is_empty();
            return Ok(vec![
                self.correction(line, if is_heading { CorrectionKind::Heading } else { kind }),
            ]);
        }
        let mut corrections = self.below(&node.line, None, &node.children)?;
        if corrections.is_empty() && !self.fits(&self.dialect.rules.transient, &node.line) {
            corrections.push(self.correction(line, CorrectionKind::Heading));
        }
        Ok(corrections)
    }
}
