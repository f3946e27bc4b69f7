//! Messages survive framing, and a stream has one meaning however it is split.
#![no_main]

use std::time::Duration;

use netsluice_fuzz::block_on;
use netsluice_netconf::framing::{Decoder, Framing};
use tokio::io::AsyncWriteExt;

const LIMIT: usize = 256;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let size = bytes.len() % 7 + 1;
    for framing in [Framing::Delimited, Framing::Chunked] {
        let messages = decode(framing, bytes, usize::from(u16::MAX));
        assert_eq!(decode(framing, bytes, size), messages);
        assert!(messages.iter().all(|message| message.len() <= LIMIT));
    }
    if (1..=LIMIT).contains(&bytes.len()) {
        let mut stream = Vec::new();
        Framing::Chunked.encode_in_chunks(bytes, size, &mut stream);
        Framing::Chunked.encode(bytes, &mut stream);
        assert_eq!(decode(Framing::Chunked, &stream, size + 1), [bytes, bytes]);
    }
});

/// The messages before the first error, when no read gives more than `size` bytes.
fn decode(framing: Framing, stream: &[u8], size: usize) -> Vec<Vec<u8>> {
    let (mut near, mut far) = tokio::io::duplex(size);
    let stream = stream.to_vec();
    block_on(async {
        tokio::spawn(async move { far.write_all(&stream).await });
        let (mut decoder, mut messages) = (Decoder::new(LIMIT), Vec::new());
        decoder.framing = framing;
        while let Ok(message) = decoder.read(&mut near, Duration::from_secs(1)).await {
            messages.push(message);
        }
        messages
    })
}
