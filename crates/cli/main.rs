//! The `redraft` binary.

fn main() {
    redraft_cli::main(std::env::args_os().skip(1))
}
