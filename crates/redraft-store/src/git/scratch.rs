//! Temporary folders that go even if Redraft is killed, and the checkout in which a tree is tested.

use std::{
    fs,
    io::Write,
    path::Path,
    process::{Child, Command, Stdio},
};

use super::program::{Listener, Program};
use crate::{Git, Oid, RepoPath, Result, error::Context};

/// Waits until Redraft's end of the pipe closes, and removes `$0`. The last line that it was sent names a process group
/// to end first, or a hook that is still running and needs its index to put a person's work back.
const JANITOR: &str = r#"while read -r word id; do order=$word process=$id; done
case $order in
end) kill -s KILL -- "-$process" ;;
await) while kill -0 "$process"; do sleep 1; done; sleep 60 ;;
esac
chmod -R u+w "$0"; rm -rf "$0" || { sleep 1; rm -rf "$0"; }"#;

pub(super) struct Scratch {
    dir: tempfile::TempDir,
    janitor: Option<Child>,
}

/// Keeps a signal to Redraft's own group from reaching the process.
fn apart(command: &mut Command) {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    command.stdin(Stdio::null());
}

impl Scratch {
    pub fn new() -> Result<Self> {
        let dir = tempfile::Builder::new().prefix("redraft-").tempdir().doing("make a temporary directory")?;
        let mut janitor = Command::new("sh");
        apart(janitor.args(["-c", JANITOR]).arg(dir.path()).current_dir(std::env::temp_dir()));
        // Without a shell, the folder still goes when this is dropped.
        let janitor = janitor.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok();
        Ok(Self { dir, janitor })
    }

    pub fn tell(&self, order: std::fmt::Arguments<'_>) {
        self.janitor.iter().flat_map(|janitor| &janitor.stdin).for_each(|mut pipe| _ = writeln!(pipe, "{order}"));
    }

    pub fn path(&self) -> &Path {
        self.dir.path()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        self.janitor.iter_mut().for_each(|janitor| _ = janitor.wait());
    }
}

impl Git {
    /// Runs a shell command in the folder `dir` of a fresh checkout of `commit`. Gives whether it passed, and how it ended.
    ///
    /// The checkout is a repository of its own that borrows this one's objects, so nothing is registered here.
    pub fn check(
        &self,
        commit: Oid,
        dir: &RepoPath,
        command: &str,
        listener: Listener<'_>,
    ) -> Result<std::result::Result<String, String>> {
        const PURPOSE: &str = "check out what would land";
        let scratch = Scratch::new()?;
        let top = scratch.path().join(self.layout.top.file_name().unwrap_or("tree".as_ref()));
        let format = format!("--object-format={}", self.repo.object_hash());
        let init = Program::new("git", scratch.path(), PURPOSE).args([
            "-c",
            "init.defaultRefFormat=files",
            "init",
            "-q",
            "--template=",
        ]);
        init.args([&format]).args([&top]).run(b"")?;
        let (own, objects) = (top.join(".git"), self.layout.common_dir.join("objects"));
        fs::write(own.join("objects/info/alternates"), objects.as_os_str().as_encoded_bytes()).doing(PURPOSE)?;
        fs::write(own.join("HEAD"), format!("{commit}\n")).doing(PURPOSE)?;
        crate::error::optional(fs::copy(self.layout.common_dir.join("shallow"), own.join("shallow"))).doing(PURPOSE)?;
        // This repository's own filters write the files.
        let whole = ["-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false", "-c", "index.sparse=false"];
        let checkout = self.program(PURPOSE).index(&own.join("index")).args(whole).args(["--work-tree"]).args([&top]);
        checkout.args(["read-tree", "--reset", "-u", "--no-recurse-submodules", &commit.to_string()]).run(b"")?;

        let dir = Some(top.join(dir.to_path())).filter(|dir| dir.is_dir()).unwrap_or(top);
        let shell = Program::new("sh", &dir, "run the check").args(["-c", command]).with(apart);
        let (status, output) = shell.watch(listener, |id| scratch.tell(format_args!("end {id}")))?;
        Ok(if status.success() {
            Ok(output)
        } else {
            Err(format!("({status}){}{output}", if output.is_empty() { "" } else { ":\n" }))
        })
    }
}
