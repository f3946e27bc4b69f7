//! The `[changes.lines.replacing]` table of a driver. `docs/replace.md` describes it for driver authors.

use serde::Deserialize;

use crate::{Shape, WordSet};

/// What it takes to make a configuration as intended, with no second try.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ReplacingRules {
    /// Lines that give the marked name to something that others refer to. A kind may refer to its
    /// own and to those before it.
    pub definitions: Vec<Shape>,
    /// Lines that can be neither typed nor removed.
    pub fixed: Vec<Shape>,
    /// Lines with the members that a list always has.
    pub fixed_members: Vec<String>,
    /// Lines that the device shows by itself. They can be overwritten, but not removed.
    pub implied: Vec<Shape>,
    /// Defaults that the device does not show, unless a section around them has the line beside the shape.
    pub defaults_unless: Vec<(Shape, String)>,
    pub unshown: Vec<Unshown>,
    /// Headings that cannot be removed, so that their sections are emptied instead. A subinterface can.
    pub permanent: Vec<Shape>,
    /// Lines that must go before another of their kind is typed.
    pub removed_first: Vec<Shape>,
    /// Lines of which the device keeps no option when they are typed anew.
    pub overwritten_whole: Vec<Shape>,
    /// Lines that need another of their section, and so are typed after it and removed before it.
    pub secondary: Vec<Shape>,
    /// A line of such a shape cannot stand beside those that start with its marked words, so they go first.
    pub sole: Vec<Shape>,
    /// Removing such a line may take the section's other addresses in the marked one's subnet with
    /// it, although the device still shows them. So it goes before they come, in an undo too.
    pub take_their_subnet: Vec<Shape>,
    /// No two sections may have the marked address's network, so it leaves one before it goes to another.
    pub exclusive: Vec<Shape>,
    /// The device makes a line's section of `homes` if there is none.
    pub always_at_home: bool,
    /// An entry takes the place of the one with its number, where other devices refuse it.
    pub overwrites_entries: bool,
    /// Entries of which a removal takes the first that has the marked words, whatever its number.
    pub removed_by_words: Vec<Shape>,
    pub repairs: Vec<Repair>,
    /// For a list with such a name or heading, an entry that denies something.
    pub stand_ins: Vec<(Shape, String)>,
    /// Whole paths whose marked word names an entry of a list whose order matters.
    pub ordered_paths: Vec<Shape>,
    /// Keywords of whole paths that take one value.
    pub single_values: WordSet,
    /// Keywords of whole paths that are no path without the next word, though it is in lower case.
    pub named_lists: WordSet,
    /// In braces, what stands before a statement that is deactivated.
    pub inactive: Option<String>,
}

/// A line that each of some things has by default, and keeps when the default is turned off.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Unshown {
    /// The line that turns the default off.
    pub unless: String,
    /// Lines beside that one, which give the marked name to such a thing.
    pub each: Vec<Shape>,
    /// Lines by which a thing has its state from another.
    #[serde(default)]
    pub except: Vec<Shape>,
    pub section: String,
    /// `$` is the name.
    pub line: String,
}

/// Puts right what a device does by itself after a line.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Repair {
    /// With its verb. Its marked word is the `$` of the other two.
    pub after: Shape,
    /// A removal, which is typed in the same section.
    pub then: Option<String>,
    /// The intended lines, directly under a top-level heading, that are then typed again.
    pub retypes: Shape,
}
