//! Turns a line into keystrokes that the device will take as exactly that line.

use netsluice_api::{ErrorCode, Result};

use netsluice_platform::session::{HelpKeys, SessionProfile};

pub(crate) const CTRL_C: u8 = 0x03;
pub(crate) const DELETE: u8 = 0x7f;
pub(crate) const CTRL_U: u8 = 0x15;
const CTRL_V: u8 = 0x16;

/// A command, with Enter.
pub(crate) fn command(line: &str, profile: &SessionProfile) -> Result<Vec<u8>> {
    check(line, &['\t'])?;
    let mut keys = Vec::with_capacity(line.len() + 1);
    let (mut quoted, mut escaped) = (false, false);
    for byte in line.bytes() {
        match (byte, profile.help_keys) {
            (b'?' | b'\t', HelpKeys::CtrlV) => keys.push(CTRL_V),
            (b'?', HelpKeys::Plain) => {}
            (b'?', HelpKeys::Quoted) if quoted => {}
            (b'?' | b'\t', _) => {
                let key = if byte == b'?' { "`?`" } else { "a tab" };
                let reason = format!(
                    "this platform would act on {key} instead of taking it as text; nothing was sent"
                );
                return Err(ErrorCode::InvalidArgument.error(reason));
            }
            (b'"', _) if !escaped => quoted = !quoted,
            _ => {}
        }
        escaped = byte == b'\\' && !escaped;
        keys.push(byte);
    }
    keys.extend(profile.enter());
    Ok(keys)
}

/// A line of free text, such as a banner's, with Enter. Ctrl-C is a common delimiter there.
pub(crate) fn text(line: &str, profile: &SessionProfile) -> Result<Vec<u8>> {
    check(line, &['\t', CTRL_C.into()])?;
    Ok([line.as_bytes(), profile.enter()].concat())
}

/// Refuses control characters, which would end or edit the line.
pub(crate) fn check(line: &str, allowed: &[char]) -> Result<()> {
    match line.chars().find(|c| c.is_control() && !allowed.contains(c)) {
        Some(control) => Err(ErrorCode::InvalidArgument.error(format!(
            "a line holds the control character U+{:04X}; nothing was sent",
            u32::from(control)
        ))),
        None => Ok(()),
    }
}
