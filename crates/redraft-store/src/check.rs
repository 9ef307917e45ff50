//! Looks for damage in all that is stored, and says how to mend it. Apart from recovery, it changes nothing.

mod steps;

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use crate::{
    Error, ErrorKind, Git, Remedy, Result, STATE_FILES, Store, Warnings, layout::list_names, lock::wait_for, printable,
    store::STATE_DIRS,
};

/// A lock that goes away within this time was in use.
const LOCK_PATIENCE: Duration = Duration::from_secs(1);

/// Something that is wrong.
#[derive(Debug, Clone)]
pub struct Problem {
    /// The part that it is in: `journal`, `state`, `ref`, `step_log`, `object`, `private_store` or `lock`.
    pub part: &'static str,
    /// What is wrong.
    pub message: String,
    /// How to mend it.
    pub hint: String,
    /// A shell command that does as the hint says.
    pub command: Option<String>,
}

/// What a check covered and found.
#[derive(Debug, Default)]
pub struct Checked {
    /// How many sessions it looked at.
    pub sessions: u64,
    /// How many steps it looked at.
    pub steps: u64,
    /// What is wrong.
    pub problems: Vec<Problem>,
}

impl Checked {
    fn add(&mut self, part: &'static str, message: String, hint: &str, command: Option<String>) {
        self.problems.push(Problem { part, message, hint: hint.into(), command });
    }

    /// Only plain damage takes `hint` and `command`. Other errors, such as a newer format, know their own remedy.
    fn add_error(&mut self, part: &'static str, error: Error, hint: &str, command: Option<String>) {
        let message = error.message.trim_end_matches("; nothing was changed").into();
        if error.remedy == Some(Remedy::Doctor) {
            self.add(part, message, hint, command);
        } else {
            self.add(part, message, &error.hint, None);
        }
    }
}

/// The failure, if it tells of damage. A missing program tells of none, and ends the check.
fn damage<T>(result: Result<T>) -> Result<Option<Error>> {
    match result {
        Err(error) if error.kind == ErrorKind::MissingProgram => Err(error),
        other => Ok(other.err()),
    }
}

/// `text` as one word of a POSIX shell.
fn word(text: impl AsRef<Path>) -> String {
    let text = text.as_ref().to_string_lossy();
    let is_plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/._-".contains(&byte));
    if is_plain { text.into() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

fn shown(path: &Path) -> String {
    printable(path.as_os_str().as_encoded_bytes())
}

fn set_aside(path: &Path) -> Option<String> {
    Some(format!("mv {} {}", word(path), word(path.with_added_extension("damaged"))))
}

impl Store {
    /// Recovers if it can, and then checks everything, whether or not it could.
    pub fn check(&self, warnings: &Warnings) -> Result<Checked> {
        let mut found = Checked::default();
        if !self.has_repository() {
            return Ok(found);
        }
        let git = match self.git() {
            Ok(git) => git,
            Err(error) => {
                found.add_error("state", error, "Mend the repository until `git status` works.", None);
                return Ok(found);
            }
        };
        // Looking at a repository that Redraft never wrote to should leave no trace in it.
        let locked = match self.layout().state_dir().exists().then(|| self.lock_without_recovery(warnings)).transpose()
        {
            Err(error) if error.kind == ErrorKind::Busy => return Err(error),
            Err(error) => {
                found.add_error("state", error, "Make Redraft's directory writable by you.", None);
                None
            }
            Ok(locked) => locked,
        };
        if let Some(locked) = &locked {
            if let Some(error) = damage(locked.recover())? {
                let hint = "Mend the cause and any other finding first. If this one stays, give the change up. The \
                            command moves its record and all that it had saved to Redraft's `rescued` folder. Then \
                            look over the files that the record names: they may be half changed.";
                let slot = self.journal().ok().and_then(|journal| journal.open);
                found.add_error("journal", error, hint, slot.map(|slot| self.giving_up(slot)));
            }
            self.check_state(&mut found);
        }
        if let Some(error) = damage(git.head())? {
            found.add_error("ref", error, "Mend HEAD or its branch until `git status` works.", None);
        }
        self.check_sessions(&git, &mut found);
        if let Err(error) = self.check_git_locks(&mut found) {
            found.add_error("lock", error, "Mend the work tree's `.git` file with `git worktree repair`.", None);
        }
        Ok(found)
    }

    /// The command that sets an open record aside with its staged files, which may hold someone's save.
    fn giving_up(&self, slot: &str) -> String {
        let name = format!("rescued/change-{:08x}", fastrand::u32(..));
        let [aside, staging, slot] = [&name, "staging", slot].map(|name| word(self.state_path(name)));
        // The first release's one slot is also the sign that there is a store, so an empty one takes its place.
        format!("(umask 077 && mkdir -p {aside} && mv {staging} {slot} {aside} && mkdir {staging} && : > {slot})")
    }

    fn check_state(&self, found: &mut Checked) {
        #[cfg(unix)]
        {
            use std::os::unix::fs::PermissionsExt;
            let dir = self.layout().state_dir();
            if dir.metadata().is_ok_and(|metadata| metadata.permissions().mode() & 0o077 != 0) && self.has_modes() {
                let message = format!("{} may hold secrets, and is open to other users", shown(&dir));
                found.add("private_store", message, "Close it to them.", Some(format!("chmod 700 {}", word(&dir))));
            }
        }
        for dir in STATE_DIRS.map(|name| self.state_path(name)).iter().filter(|dir| !dir.exists()) {
            let command = format!("mkdir -m 700 {}", word(dir));
            found.add("state", format!("{} is missing", shown(dir)), "Make it again.", Some(command));
        }
        for (row, without_it) in STATE_FILES.iter().filter_map(|row| Some((row, row.without_it?))) {
            // A name with a dot in `observing/` is a list that format 1 kept.
            for name in self.files_of(row).into_iter().flatten().filter(|name| !name.ends_with(".meanwhile")) {
                if let Err(error) = self.read_json::<serde_json::Value>(&name) {
                    let command = format!("rm {}", word(self.state_path(&name)));
                    found.add_error("state", error, &format!("Delete it. {without_it}"), Some(command));
                }
            }
        }
        for name in self.list_state("rescued").into_iter().flatten() {
            let path = self.state_path("rescued").join(name);
            let what = match path.is_dir() {
                true => "holds an interrupted change that was given up",
                false => "is a save that another one replaced during an edit",
            };
            let message = format!("{} {what}", shown(&path));
            found.add("state", message, "Take what you need from it, and delete it.", None);
        }
    }

    fn check_sessions(&self, git: &Git, found: &mut Checked) {
        match self.session_names(git) {
            Ok(names) => steps::check(self, git, &names, found),
            Err(error) => found.add_error("ref", error, "Mend the refs until `git for-each-ref` works.", None),
        }
    }

    /// Looks at the locks that can stand in Redraft's way.
    fn check_git_locks(&self, found: &mut Checked) -> Result<()> {
        let common = &self.layout().common_dir;
        let mut locks = vec![common.join("packed-refs.lock"), common.join("reftable/tables.list.lock")];
        locks.extend(self.layout().all_trees()?.iter().map(|tree| tree.git_dir.join("index.lock")));
        let mut todo = vec![common.join("refs/shadow"), common.join("refs/heads")];
        while let Some(dir) = todo.pop() {
            let (dirs, files): (Vec<PathBuf>, _) =
                list_names(&dir)?.iter().map(|name| dir.join(name)).partition(|path| path.is_dir());
            todo.extend(dirs.into_iter().filter(|dir| !dir.is_symlink()));
            locks.extend(files.into_iter().filter(|file| file.extension().is_some_and(|ending| ending == "lock")));
        }
        wait_for(LOCK_PATIENCE, || {
            locks.retain(|lock| lock.exists());
            Ok(locks.is_empty())
        })?;
        for lock in locks {
            let hint = "If a Git command is running, let it end. If none is, one has crashed: delete the lock.";
            found.add(
                "lock",
                format!("Git's lock {} is held", shown(&lock)),
                hint,
                Some(format!("rm {}", word(&lock))),
            );
        }
        Ok(())
    }
}
