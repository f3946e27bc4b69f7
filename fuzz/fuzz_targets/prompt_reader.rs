//! Whatever a device in memory prints, and wherever it pauses, the command is typed once and nothing else is run.
//! Plain text comes back as it was printed.
#![no_main]

use std::time::Duration;

use netsluice_fuzz::{DRIVERS, block_on};
use netsluice_inventory::{CliConnection, CliProtocol, Endpoint};
use netsluice_terminal::{Limits, Origin, Pace, SendHook, Session, render};
use netsluice_transport::Unguarded;
use tokio::io::{self, AsyncReadExt, AsyncWriteExt, DuplexStream};
use tokio::time::sleep;

const COMMAND: &str = "show users";
const LIMITS: Limits = Limits { timeout: Duration::from_secs(600), max_bytes: 1 << 20 };
const PROMPTS: [(&str, &str); 4] =
    [("ios", "r1#"), ("iosxr", "RP/0/RP0/CPU0:r1#"), ("junos", "u@r1> "), ("nxos", "r1# ")];

// In the input, these stand for what the device does.
const SHORT_PAUSE: u8 = 1;
const LONG_PAUSE: u8 = 2;

libfuzzer_sys::fuzz_target!(|output: &[u8]| {
    for (os, prompt) in PROMPTS {
        let (reply, typed) = block_on(converse(os, prompt, output));
        let typed = String::from_utf8(typed).unwrap();
        let after = typed.split_once(COMMAND).unwrap().1.replace("no", "");
        assert!(after.chars().all(|key| " \r\nnq\x03\x7f".contains(key)), "{os}: {typed:?}");
        assert!(!reply.iter().flatten().any(|byte| b"\x1b\r\x08".contains(byte)), "{os}");

        let printed = render(&without_pauses(output));
        let is_plain =
            output.iter().all(|byte| byte.is_ascii_alphanumeric() || b"\x01\n ./#>".contains(byte));
        if is_plain && !printed.windows(2).any(|pair| pair == b"r1") {
            assert_eq!(reply.unwrap().trim_ascii_end(), printed.trim_ascii_end(), "{os}");
        }
    }
});

fn without_pauses(output: &[u8]) -> Vec<u8> {
    output.iter().copied().filter(|byte| ![SHORT_PAUSE, LONG_PAUSE].contains(byte)).collect()
}

/// The command's output, if there was no error, and all that was typed.
async fn converse(os: &str, prompt: &'static str, output: &[u8]) -> (Option<Vec<u8>>, Vec<u8>) {
    let (near, far) = io::duplex(1 << 20);
    let output = output.to_vec();
    let device = tokio::spawn(async move {
        let mut typed = Vec::new();
        let _hung_up = serve(far, prompt, &output, &mut typed).await;
        typed
    });
    let connection = CliConnection {
        protocol: CliProtocol::Telnet,
        endpoint: Endpoint::new("r1", 23),
        login_username: None,
        login_password: Some("never asked for".into()),
        enable_password: None,
        learn_os: false,
        skip_setup: true,
        init_exec_commands: None,
        accept_banner: false,
        stored: Default::default(),
        console: None,
    };
    let profile = DRIVERS.iter().find(|(name, _)| *name == os).unwrap().1.session.clone();
    let opening =
        Session::over(Box::new(near), &Unguarded, &connection, profile, &AllowAll, Pace::default());
    let reply = opening.await.unwrap().run(COMMAND, LIMITS).await;
    (reply.ok().map(|reply| reply.bytes), device.await.unwrap())
}

async fn serve(
    mut stream: DuplexStream,
    prompt: &str,
    output: &[u8],
    typed: &mut Vec<u8>,
) -> io::Result<()> {
    stream.write_all(prompt.as_bytes()).await?;
    loop {
        let key = stream.read_u8().await?;
        let is_command = typed.ends_with(COMMAND.as_bytes());
        typed.push(key);
        if !b"\r\n".contains(&key) {
            stream.write_u8(key).await?;
            continue;
        }
        if is_command {
            stream.write_all(b"\r\n").await?;
            for piece in output.split_inclusive(|byte| [SHORT_PAUSE, LONG_PAUSE].contains(byte)) {
                stream.write_all(&without_pauses(piece)).await?;
                sleep(Duration::from_millis(if piece.ends_with(&[LONG_PAUSE]) { 3000 } else { 5 }))
                    .await;
            }
        }
        stream.write_all(format!("\r\n{prompt}").as_bytes()).await?;
    }
}

struct AllowAll;

impl SendHook for AllowAll {
    fn before_send(&self, _: &str, _: Origin) -> netsluice_api::Result<()> {
        Ok(())
    }
}
