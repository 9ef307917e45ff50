"""Serves the folder STORE at MOUNT as a disk that ignores case and Unicode normalisation, and keeps spellings."""

import os
import sys
from functools import reduce
from unicodedata import normalize

os.environ["FUSE_LIBRARY_NAME"] = "fuse3"
import mfusepy

STORE, MOUNT = sys.argv[1:]


def step(folder, name):
    exact, wanted = os.path.join(folder, name), normalize("NFD", name.casefold())
    if os.path.lexists(exact) or not os.path.isdir(folder):
        return exact
    matches = [it for it in os.listdir(folder) if normalize("NFD", it.casefold()) == wanted]
    return os.path.join(folder, matches[0]) if matches else exact


def stored(path):
    return STORE + path if os.path.lexists(STORE + path) else reduce(step, path[1:].split("/"), STORE)


def on_path(call):
    return lambda _, path, *rest: call(stored(path), *rest)


class FoldingDisk(mfusepy.Operations):
    use_ns = True
    chmod, mkdir, open, readlink = map(on_path, (os.chmod, os.mkdir, os.open, os.readlink))
    chown, mknod, rmdir, unlink = map(on_path, (os.lchown, os.mknod, os.rmdir, os.unlink))

    def init_with_config(self, _, config):
        # Nothing may be remembered under one spelling, and a name's removal must not leave a stand-in.
        config.attr_timeout = config.entry_timeout = config.negative_timeout = 0
        config.hard_remove = config.use_ino = 1

    def getattr(self, path, handle=None):
        found = os.fstat(handle) if handle else os.lstat(stored(path))
        fields = {it: it for it in ("st_gid", "st_ino", "st_mode", "st_nlink", "st_size", "st_uid")}
        fields |= {it: it + "_ns" for it in ("st_atime", "st_ctime", "st_mtime")}
        return {key: getattr(found, source) for key, source in fields.items()}

    def readdir(self, path, _):
        return [(it.name, {"st_ino": it.inode(), "st_mode": 0}, 0) for it in os.scandir(stored(path))]

    def create(self, path, mode, flags=0):
        return os.open(stored(path), flags | os.O_CREAT, mode)

    def read(self, _, length, start, handle):
        return os.pread(handle, length, start)

    def write(self, _, content, start, handle):
        return os.pwrite(handle, content, start)

    def truncate(self, path, size, handle=None):
        os.truncate(handle or stored(path), size)

    def release(self, _, handle):
        os.close(handle)

    def utimens(self, path, times=None):
        now = (1 << 30) - 1  # UTIME_NOW
        os.utime(stored(path), follow_symlinks=False, **({"ns": times} if times and times[1] != now else {}))

    def link(self, new, old):
        os.link(stored(old), stored(new))

    def symlink(self, new, target):
        os.symlink(target, stored(new))

    def rename(self, old, new):
        source, target = stored(old), stored(new)
        os.rename(source, os.path.join(os.path.dirname(target), os.path.basename(new)) if source == target else target)


mfusepy.FUSE(FoldingDisk(), MOUNT, foreground=True, nothreads=True)
