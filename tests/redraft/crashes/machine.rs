//! A model of a file system that promises only what POSIX does.
//!
//! A file's data is durable once the file is synced, and a directory's entries once the directory is. Until then each
//! change may be kept or lost, whatever becomes of the others, and data may be torn. A rename within one directory is
//! atomic; between two, each half is on its own, as in an exchange. The model knows nothing of Redraft.
//!
//! It also has what a file system with one journal adds: a flush makes every entry and mode durable, but only the data
//! that has been written out.

use std::{
    collections::BTreeMap,
    fs,
    os::unix::fs::{PermissionsExt, symlink},
    path::Path,
    rc::Rc,
};

const KIND: u32 = 0o170_000;
const FILE: u32 = 0o100_000;
const DIR: u32 = 0o040_000;
const LINK: u32 = 0o120_000;

/// Every path below a directory, with its kind, mode and content.
pub type Image = BTreeMap<String, (u32, Rc<Vec<u8>>)>;

pub fn read_image(home: &Path) -> Image {
    let (mut image, mut todo) = (Image::new(), vec![String::new()]);
    while let Some(dir) = todo.pop() {
        for entry in fs::read_dir(home.join(&dir)).unwrap().map(Result::unwrap) {
            let name = format!("{dir}{}", entry.file_name().to_str().unwrap());
            let (mode, content) = match entry.metadata().unwrap().permissions().mode() {
                mode if mode & KIND == DIR => (mode, Vec::new()),
                mode if mode & KIND == FILE => (mode, fs::read(entry.path()).unwrap()),
                _ => (LINK, fs::read_link(entry.path()).unwrap().into_os_string().into_encoded_bytes()),
            };
            todo.extend((mode & KIND == DIR).then(|| format!("{name}/")));
            image.insert(name, (mode, content.into()));
        }
    }
    image
}

pub fn write_image(home: &Path, image: &Image) {
    let old = read_image(home);
    let stays = |name: &String| old.get(name).zip(image.get(name)).is_some_and(|(a, b)| a == b || a.0 & b.0 & DIR != 0);
    for (name, (mode, _)) in old.iter().rev().filter(|(name, _)| !stays(name)) {
        if mode & KIND == DIR { fs::remove_dir(home.join(name)) } else { fs::remove_file(home.join(name)) }.unwrap();
    }
    for (name, (mode, content)) in image.iter().filter(|(name, node)| old.get(*name) != Some(node)) {
        let path = home.join(name);
        let set_mode = |()| fs::set_permissions(&path, fs::Permissions::from_mode(*mode));
        match mode & KIND {
            DIR => fs::create_dir_all(&path).and_then(set_mode),
            FILE => fs::write(&path, &**content).and_then(set_mode),
            _ => symlink(str::from_utf8(content).unwrap(), &path),
        }
        .unwrap();
    }
}

/// An effect that took place. Modes are the ones that the system gave, with the kind.
#[derive(Debug, Clone)]
pub enum Event {
    /// Makes the path if it is missing, and writes to it at an offset or at the end.
    Write(String, u32, Option<usize>, Vec<u8>),
    MakeDir(String, u32),
    Symlink(String, Vec<u8>),
    Link(String, String),
    Rename(String, String),
    Exchange(String, String),
    Remove(String),
    SetMode(String, u32),
    Sync(Vec<String>),
    WriteOut(Vec<String>),
    Flush,
}

#[derive(Clone, Default)]
struct Inode {
    mode: u32,
    data: Rc<Vec<u8>>,
    entries: Rc<BTreeMap<String, usize>>,
}

#[derive(Clone)]
enum Change {
    Data(usize, Rc<Vec<u8>>),
    Entries(Vec<(String, Option<usize>)>),
    Mode(u32),
}

/// What a power cut does to one unsynced change.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Kept,
    Lost,
    /// Half of the data arrived.
    Torn,
    /// The file grew, but the data never arrived.
    Blank,
}

impl Inode {
    fn apply(&mut self, change: &Change, fate: Fate) {
        match change {
            _ if fate == Fate::Lost => {}
            Change::Data(offset, bytes) => {
                let length = if fate == Fate::Torn { bytes.len() / 2 } else { bytes.len() };
                let data = Rc::make_mut(&mut self.data);
                data.resize(data.len().max(offset + length), 0);
                if fate != Fate::Blank {
                    data[*offset..offset + length].copy_from_slice(&bytes[..length]);
                }
            }
            Change::Entries(changes) => {
                for (name, inode) in changes {
                    let entries = Rc::make_mut(&mut self.entries);
                    entries.remove(name);
                    entries.extend(inode.map(|inode| (name.clone(), inode)));
                }
            }
            Change::Mode(mode) => self.mode = *mode,
        }
    }
}

/// What programs see, what the disk holds, and the changes in between. Inode 0 is the top directory.
#[derive(Clone)]
pub struct Machine {
    visible: Vec<Inode>,
    durable: Vec<Inode>,
    /// Each with its inode, and whether a flush would cover it.
    unsynced: Vec<(usize, Change, bool)>,
}

fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

impl Machine {
    /// A machine that has just started with `image` on its disk.
    pub fn boot(image: &Image) -> Self {
        let mut machine =
            Self { visible: vec![Inode::default()], durable: vec![Inode::default()], unsynced: Vec::new() };
        for (path, (mode, data)) in image {
            machine.make(path, *mode, data.clone());
        }
        Self { durable: machine.visible.clone(), visible: machine.visible, unsynced: Vec::new() }
    }

    fn find(&self, path: &str) -> Option<usize> {
        path.split_terminator('/').try_fold(0, |dir, name| self.visible[dir].entries.get(name).copied())
    }

    fn change(&mut self, inode: usize, change: Change) {
        self.visible[inode].apply(&change, Fate::Kept);
        let is_logged = !matches!(change, Change::Data(..));
        self.unsynced.push((inode, change, is_logged));
    }

    fn name(&mut self, path: &str, inode: Option<usize>) {
        let (dir, name) = split(path);
        self.change(self.find(dir).unwrap(), Change::Entries(vec![(name.into(), inode)]));
    }

    fn make(&mut self, path: &str, mode: u32, data: Rc<Vec<u8>>) -> usize {
        let (number, inode) = (self.visible.len(), Inode { mode, data, ..Inode::default() });
        self.visible.push(inode.clone());
        self.durable.push(inode);
        self.name(path, Some(number));
        number
    }

    pub fn apply(&mut self, event: &Event) {
        match event {
            Event::Write(path, mode, offset, bytes) => {
                let inode = self.find(path).unwrap_or_else(|| self.make(path, *mode, Rc::default()));
                let offset = offset.unwrap_or(self.visible[inode].data.len());
                self.change(inode, Change::Data(offset, bytes.clone().into()));
            }
            Event::MakeDir(path, mode) => drop(self.make(path, *mode, Rc::default())),
            Event::Symlink(path, target) => drop(self.make(path, LINK, target.clone().into())),
            Event::Link(from, to) => self.name(to, self.find(from)),
            Event::Rename(from, to) if split(from).0 == split(to).0 => {
                let entries = vec![(split(from).1.into(), None), (split(to).1.into(), self.find(from))];
                self.change(self.find(split(to).0).unwrap(), Change::Entries(entries));
            }
            Event::Rename(from, to) => {
                self.name(to, self.find(from));
                self.name(from, None);
            }
            Event::Exchange(one, other) => {
                let [first, second] = [one, other].map(|path| self.find(path));
                self.name(other, first);
                self.name(one, second);
            }
            Event::Remove(path) => self.name(path, None),
            Event::SetMode(path, mode) => self.change(self.find(path).unwrap(), Change::Mode(*mode)),
            Event::Sync(paths) => {
                for inode in paths.iter().filter_map(|path| self.find(path)).collect::<Vec<_>>() {
                    self.durable[inode] = self.visible[inode].clone();
                    self.unsynced.retain(|(changed, ..)| *changed != inode);
                }
            }
            Event::WriteOut(paths) => {
                let inodes: Vec<_> = paths.iter().filter_map(|path| self.find(path)).collect();
                self.unsynced.iter_mut().for_each(|(inode, _, is_out)| *is_out |= inodes.contains(inode));
            }
            Event::Flush => {
                for (inode, change, _) in self.unsynced.extract_if(.., |(.., is_out)| *is_out) {
                    self.durable[inode].apply(&change, Fate::Kept);
                }
            }
        }
    }

    pub fn after(&self, events: &[Event]) -> Self {
        let mut machine = self.clone();
        events.iter().for_each(|event| machine.apply(event));
        machine
    }

    /// Whether any of these files has data that is not written out.
    pub fn holds_back(&self, paths: &[String]) -> bool {
        let is_meant = |inode: usize| paths.iter().any(|path| self.find(path) == Some(inode));
        self.unsynced.iter().any(|(inode, _, is_out)| !is_out && is_meant(*inode))
    }

    /// How many changes a power cut would put at risk.
    pub fn at_risk(&self) -> usize {
        self.unsynced.len()
    }

    /// What programs see, and so what a kill leaves.
    pub fn image(&self) -> Image {
        flatten(&self.visible)
    }

    /// What a power cut leaves, given the fate of each change at risk.
    pub fn cut(&self, fate: impl Fn(usize) -> Fate) -> Image {
        let mut inodes = self.durable.clone();
        for (index, (inode, change, _)) in self.unsynced.iter().enumerate() {
            inodes[*inode].apply(change, fate(index));
        }
        flatten(&inodes)
    }
}

fn flatten(inodes: &[Inode]) -> Image {
    let (mut image, mut todo) = (Image::new(), vec![(String::new(), 0)]);
    while let Some((prefix, dir)) = todo.pop() {
        for (name, &number) in inodes[dir].entries.iter() {
            let inode = &inodes[number];
            image.insert(format!("{prefix}{name}"), (inode.mode, inode.data.clone()));
            todo.extend((inode.mode & KIND == DIR).then(|| (format!("{prefix}{name}/"), number)));
        }
    }
    image
}
