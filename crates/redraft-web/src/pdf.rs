//! Prints a page with Chromium.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    process::{Child, Command, ExitStatus, Stdio},
    thread,
    time::{Duration, Instant},
};

use redraft::{Code, Error, Result, Workspace};

use crate::{
    loopback::{Hosts, Server},
    preview::{self, files, missing::Missing},
    setting,
};

const PROGRAM_VARIABLE: &str = "REDRAFT_CHROMIUM";
const TIMEOUT_VARIABLE: &str = "REDRAFT_PDF_TIMEOUT";
const TIMEOUT_SECONDS: u64 = 60;
const PROGRAMS: [&str; 7] =
    ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "microsoft-edge", "msedge"];
/// Where the installers for macOS and Windows put a browser, below one of the [`install_folders`].
const INSTALLED: [&str; 6] = [
    "Google Chrome.app/Contents/MacOS/Google Chrome",
    "Chromium.app/Contents/MacOS/Chromium",
    "Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
    "Google/Chrome/Application/chrome.exe",
    "Chromium/Application/chrome.exe",
    "Microsoft/Edge/Application/msedge.exe",
];
const FLAGS: [&str; 12] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--disable-dev-shm-usage",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-pdf-header-footer",
    // Scripts get this many milliseconds of the page's own clock, which skips ahead while the page is idle.
    "--virtual-time-budget=5000",
    // Neither loopback nor WebRTC may go round the proxy.
    "--proxy-bypass-list=<-loopback>",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
];

/// The page at `path`, which starts from the root, as a PDF; and what it asked for that did not load.
///
/// A private preview serves it, and is also the browser's proxy for every address. So the page can load what a
/// preview would serve, and nothing else.
pub fn print(workspace: &Workspace, path: &str) -> Result<(Vec<u8>, Vec<String>)> {
    files::read(workspace, path)?;
    let (program, timeout) = (program()?, timeout()?);
    let missing = Missing::default();
    let server = Server::start(0, Hosts::Own, missing.router(workspace))?;
    let failed = |cause: String| {
        let hint = format!("Check that {} runs, or set {PROGRAM_VARIABLE} to another Chromium.", program.display());
        Error::new(Code::Io, format!("Chromium made no PDF, and nothing was changed: {cause}"), hint)
    };
    let scratch = tempfile::tempdir().map_err(|error| failed(error.to_string()))?;
    let (pdf, log) = (scratch.path().join("page.pdf"), scratch.path().join("log"));
    let run = || {
        let mut command = Command::new(&program);
        command.args(FLAGS).args(is_root(scratch.path()).then_some("--no-sandbox"));
        command.arg(format!("--user-data-dir={}", scratch.path().join("profile").display()));
        command.arg(format!("--print-to-pdf={}", pdf.display()));
        command.arg(format!("--proxy-server={}", server.origin())).arg(preview::url(&server.origin(), path));
        // What a killed browser leaves behind then goes with the scratch directory.
        command.env("TMPDIR", scratch.path());
        wait(command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(File::create(&log)?).spawn()?, timeout)
    };
    let Some(status) = run().map_err(|error| failed(error.to_string()))? else {
        remove_when_quiet(scratch.path());
        let message = format!("Chromium was stopped after {} s, and nothing was changed", timeout.as_secs());
        return Err(Error::new(
            Code::Io,
            message,
            format!("Look for a script that never ends, or raise {TIMEOUT_VARIABLE}."),
        ));
    };
    let printed = fs::read(&pdf).ok().filter(|bytes| status.success() && bytes.starts_with(b"%PDF-"));
    printed.map(|pdf| (pdf, missing.names())).ok_or_else(|| {
        let log = fs::read(&log).unwrap_or_default();
        let log = String::from_utf8_lossy(&log);
        let cause = log.lines().find(|line| line.contains("FATAL")).or(log.lines().last());
        failed(format!("{status}; {:.300}", cause.unwrap_or("it gave no reason")))
    })
}

fn program() -> Result<PathBuf> {
    let named = setting(PROGRAM_VARIABLE);
    let found = match &named {
        Some(name) => which::which(name).ok(),
        None => {
            let installed = INSTALLED.iter().flat_map(|path| install_folders().map(move |folder| folder.join(path)));
            PROGRAMS.iter().map(PathBuf::from).chain(installed).find_map(|name| which::which(name).ok())
        }
    };
    found.ok_or_else(|| {
        let message = match named {
            Some(name) => format!("{PROGRAM_VARIABLE} names {name:?}, which is not a program"),
            None => "a PDF is printed by Chromium, and there is none on PATH".into(),
        };
        Error::new(
            Code::MissingProgram,
            message,
            format!("Install Chromium, Chrome or Edge, or set {PROGRAM_VARIABLE} to its path."),
        )
    })
}

fn install_folders() -> impl Iterator<Item = PathBuf> {
    let of_windows = ["ProgramFiles", "ProgramFiles(x86)", "LocalAppData"].into_iter().filter_map(setting);
    let of_macos = std::env::home_dir().into_iter().chain(["/".into()]).map(|top| top.join("Applications"));
    of_windows.map(PathBuf::from).chain(of_macos)
}

fn timeout() -> Result<Duration> {
    let seconds = setting(TIMEOUT_VARIABLE).map_or(Some(TIMEOUT_SECONDS), |text| text.to_str()?.parse().ok());
    seconds.filter(|&seconds| seconds > 0).map(Duration::from_secs).ok_or_else(|| {
        Error::new(
            Code::InvalidInput,
            format!("{TIMEOUT_VARIABLE} is not a number of seconds"),
            "Give 1 or more, or unset it.",
        )
    })
}

/// Whether root owns a directory that this process made. Chromium's sandbox does not start as root.
#[cfg(unix)]
fn is_root(own_dir: &Path) -> bool {
    own_dir.metadata().is_ok_and(|metadata| std::os::unix::fs::MetadataExt::uid(&metadata) == 0)
}

#[cfg(not(unix))]
fn is_root(_: &Path) -> bool {
    false
}

/// `None` if the browser had to be killed. Its other processes end with it.
fn wait(mut child: Child, timeout: Duration) -> io::Result<Option<ExitStatus>> {
    let started = Instant::now();
    while started.elapsed() < timeout {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        thread::sleep(Duration::from_millis(20));
    }
    child.kill()?;
    child.wait().map(|_| None)
}

/// A killed browser's other processes go on writing to its profile for a moment.
fn remove_when_quiet(dir: &Path) {
    for _ in 0..10 {
        thread::sleep(Duration::from_millis(200));
        if fs::remove_dir_all(dir).is_ok() {
            return;
        }
    }
}
