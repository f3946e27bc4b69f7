use std::process::ExitCode;

use netsluice_mcp::{Token, Tokens};

use crate::settings::{Settings, StateArgs};
use crate::{Result, output};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  netsluice token add night-shift --devices 'edge-*' --write")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    state: StateArgs,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Make a token and print it; it cannot be shown again
    Add {
        /// Goes into the audit log
        name: String,
        /// The devices that it may use: globs, or conditions that must all hold such as site=ams,role=edge; repeatable [default: all]
        #[arg(long, value_name = "A,B")]
        devices: Vec<String>,
        /// Let it make the changes that the policy allows
        #[arg(long)]
        write: bool,
    },
    /// List the named tokens
    List,
    /// Revoke a token, at once, and cancel its unfinished tasks
    Remove { name: String },
}

pub fn open(settings: &Settings) -> Result<Tokens> {
    let chosen = std::env::var("NETSLUICE_TOKEN")
        .ok()
        .map(|it| it.trim().to_owned())
        .filter(|it| !it.is_empty());
    Ok(Tokens::new(&settings.state, settings.store(), chosen)?)
}

pub async fn run(args: Args) -> Result {
    let tokens = open(&args.state.open()?)?;
    match args.action {
        Action::Add { name, devices, write } => {
            // Between conditions a comma means `and`, and splitting there would widen the scope.
            let entries =
                devices.iter().flat_map(|it| it.split(move |c| c == ',' && !it.contains('=')));
            let devices = entries.map(|entry| entry.trim().to_owned()).collect();
            output::print(&tokens.add(&Token { name, devices, may_write: write }).await?)?
        }
        Action::Remove { name } => tokens.remove(&name).await?,
        Action::List => {
            let row = |token: Token| {
                let has_conditions = token.devices.iter().any(|entry| entry.contains('='));
                let devices = token.devices.join(if has_conditions { " or " } else { "," });
                let devices = if token.devices.is_empty() { "*".to_owned() } else { devices };
                [token.name, if token.may_write { "write" } else { "read" }.to_owned(), devices]
            };
            output::print_table(
                ["name", "access", "devices"],
                tokens.list().await?.into_iter().map(row),
            )?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
