//! Answers JSON lines, `{document, chain}` or `{before, after, options}`, for `compare_with_genie.py`.

use std::error::Error;
use std::io::stdin;

use serde_json::{Value, json};

fn main() -> Result<(), Box<dyn Error>> {
    for line in stdin().lines() {
        let case: Value = serde_json::from_str(&line?)?;
        let answer = match case["chain"].as_str() {
            Some(chain) => netsluice_query::dq(&case["document"], chain),
            None => {
                let options = serde_json::from_value(case["options"].clone())?;
                netsluice_query::diff(&case["before"], &case["after"], &options)
                    .map(|diff| json!(diff))
            }
        };
        println!(
            "{}",
            answer.map_or_else(
                |error| json!({"error": error.message}),
                |value| json!({"value": value})
            )
        );
    }
    Ok(())
}
