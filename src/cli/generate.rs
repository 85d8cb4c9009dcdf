//! `streetgrid generate`

use anyhow::Result;

use super::output_args::OutputArgs;
use super::{ExitStatus, terminal};
use crate::grading::sets::{Seed, generate};

/// Generate a test set that detects every known fault
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  streetgrid generate --out tests.jsonl\n  \
    streetgrid generate --format kattis --out streets")]
pub struct Args {
    /// Any non-empty text; the same seed generates the same set on every machine [default: random, printed on stderr]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    seed: Option<Seed>,

    /// Append N random cases to the scale group; a wrong solution's score may then depend on the seed
    #[arg(long, value_name = "N", default_value_t = 0)]
    count: u64,

    #[command(flatten)]
    output: OutputArgs,
}

impl Args {
    pub fn run(self) -> Result<ExitStatus> {
        self.output.validate()?;
        let is_random_seed = self.seed.is_none();
        let seed = self.seed.unwrap_or_else(Seed::draw);
        if is_random_seed {
            terminal::print_stderr(format_args!("seed: {}", seed.expose_secret()));
        }
        if is_random_seed && self.output.blind {
            terminal::print_warning(
                "--blind without --seed creates a new set with no answers; save the seed to \
                 grade it, or copy an existing set with `streetgrid convert SET --blind`",
            );
        }
        if seed.is_short() {
            terminal::print_warning(
                "the seed is short enough that students could guess it; omit --seed to use a \
                 random one",
            );
        }
        self.output.write_tests(generate(&seed, self.count))?;
        Ok(ExitStatus::Success)
    }
}
