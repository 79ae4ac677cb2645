"""A repository's commits as file systems."""

import errno
import io
import os
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import NamedTuple

from tangle_lang.base.errors import FileError
from tangle_lang.workspace.entries import FolderEntry, Status
from tangle_lang.workspace.file_systems import Disk
from tangle_lang.workspace.git import git, ignored_paths, names_in

_LINK_MODE = "120000"
_MOST_LINKS = 40
_READS_BEFORE_BATCH = 4
_BATCH_BYTES = 32 * 1024 * 1024
_DISK = Disk()


class _Blob(NamedTuple):
    id: str
    size: int
    is_link: bool
    repository: str


class Revision:
    """A repository as it was in a commit, as a file system under the paths that it has on disk.

    `folder` is any folder of the repository. A submodule that is checked out has the commit that
    the revision names. What git does not keep, such as the end of a link that leaves the
    repository, is read from the disk. Raises `FileError` if git has no such revision.
    """

    def __init__(self, revision: str, folder: str = ".") -> None:
        if revision.startswith("-"):
            raise FileError("a revision cannot start with `-`")
        self.root = _root_of(folder)
        self._blobs: dict[str, _Blob] = {}
        self._folders: dict[str, set[str]] = {self.root: set()}
        self._contents: dict[str, bytes] = {}
        self._git_folders: set[str] = set()
        try:
            self._add_tree(self.root, revision)
        except FileError as error:
            if git(self.root, "rev-parse", "--is-shallow-repository").strip() != b"true":
                raise
            advice = "run `git fetch --unshallow`, or in GitHub Actions set `fetch-depth: 0`"
            raise FileError(f"{error}; this clone is shallow, so {advice}") from None

    def _add_tree(self, repository: str, revision: str) -> None:
        """Index the files and folders of a commit, and those of its checked-out submodules."""
        self._git_folders.add(os.path.join(repository, ".git"))
        for line in names_in(git(repository, "ls-tree", "-r", "-t", "-l", "-z", revision)):
            details, _, name = line.partition("\t")
            mode, kind, object_id, size = details.split()
            path = os.path.normpath(os.path.join(repository, name))
            self._folders[os.path.dirname(path)].add(os.path.basename(path))
            if kind == "blob":
                self._blobs[path] = _Blob(object_id, int(size), mode == _LINK_MODE, repository)
                continue
            self._folders[path] = set()
            if kind == "commit" and os.path.exists(os.path.join(path, ".git")):
                try:
                    self._add_tree(path, object_id)
                except FileError:
                    advice = f"run `git -C {name} fetch`"
                    raise FileError(f"the submodule {name} lacks {object_id}; {advice}") from None

    def read(self, path: str, limit: int) -> bytes:
        """Read a file's bytes as of this revision, or from disk if git does not keep it."""
        real = self.real_path(path)
        if self._is_on_disk(path, real):
            return _DISK.read(real, limit)
        if not (blob := self._blobs.get(real)):
            raise _error(errno.EISDIR if real in self._folders else errno.ENOENT)
        return bytes(limit + 1) if blob.size > limit else self._content(blob)

    def entries(self, folder: str) -> list[FolderEntry]:
        """List a folder's entries as of this revision."""
        real = self.real_path(folder)
        if self._is_on_disk(folder, real):
            return _DISK.entries(real)
        if real not in self._folders:
            raise _error(errno.ENOENT)
        return [self._entry(os.path.join(real, name)) for name in self._folders[real]]

    def status(self, path: str) -> Status | None:
        """Return a path's kind and stamp as of this revision, or None if it is absent."""
        real = self.real_path(path)
        if real in self._folders or real in self._git_folders:
            return Status("folder", None)
        if real in self._blobs:
            return Status("file", self._blobs[real].id)
        return _DISK.status(real) if self._is_on_disk(path, real) else None

    def is_link(self, path: str) -> bool:
        """Tell whether a path is a symbolic link in this revision."""
        folder, name = os.path.split(os.path.abspath(path))
        blob = self._blobs.get(os.path.join(self.real_path(folder), name))
        return bool(blob and blob.is_link)

    def real_path(self, path: str) -> str:
        """Resolve a path through the symbolic links of this revision."""
        path = os.path.abspath(path)
        for _ in range(_MOST_LINKS):
            link = path = self._entered(path)
            while link not in self._blobs and link != os.path.dirname(link):
                link = os.path.dirname(link)
            if link not in self._blobs or not self._blobs[link].is_link:
                break
            target = os.fsdecode(self._content(self._blobs[link]))
            path = os.path.normpath(os.path.join(os.path.dirname(link), target) + path[len(link) :])
        return path

    def ignored(self, folder: str) -> Collection[str]:
        """Return no paths, since git ignores nothing in a commit."""
        return ()

    def _entry(self, path: str) -> FolderEntry:
        """Describe a path as an entry of its folder."""
        if not (path in self._blobs and self._blobs[path].is_link):
            return FolderEntry(os.path.basename(path), path in self._folders, False)
        status = self.status(path)
        return FolderEntry(os.path.basename(path), bool(status and status.kind == "folder"), True)

    def _entered(self, path: str) -> str:
        """Resolve the disk's links in a path until it enters the repository.

        The links inside may differ in the commit.
        """
        if _is_within(path, self.root):
            return path
        folder, name = os.path.split(path)
        path = os.path.join(self._entered(folder), name) if name else path
        return path if _is_within(path, self.root) else _DISK.real_path(path)

    def _is_on_disk(self, path: str, real: str) -> bool:
        """Tell whether to read a path from the disk, since git does not keep what it leads to."""
        if real in self._blobs or real in self._folders:
            return False
        if not _is_within(real, self.root):
            return True
        is_linked = real != self._entered(os.path.abspath(path))
        return is_linked and any(_is_within(real, each) for each in self._ignored_now)

    @cached_property
    def _ignored_now(self) -> set[str]:
        """Return the paths that git ignores in the working tree."""
        return ignored_paths(self.root)

    def _content(self, blob: _Blob) -> bytes:
        """Return a blob's bytes, fetching other YAML with it once several have been read."""
        if blob.id not in self._contents:
            is_searching = len(self._contents) >= _READS_BEFORE_BATCH
            self._fetch(
                blob.repository, [blob.id, *(self._companions(blob) if is_searching else ())]
            )
        return self._contents[blob.id]

    def _companions(self, blob: _Blob) -> Iterator[str]:
        """Choose other YAML to fetch along with a file, since each start of git costs time."""
        room = _BATCH_BYTES - blob.size
        for path, other in self._blobs.items():
            is_wanted = path.lower().endswith((".yml", ".yaml")) and other.id not in self._contents
            if is_wanted and other.repository == blob.repository and other.size <= room:
                room -= other.size
                yield other.id

    def _fetch(self, repository: str, ids: list[str]) -> None:
        """Read some objects from git into the cache, with one process."""
        replies = io.BytesIO(git(repository, "cat-file", "--batch", stdin="\n".join(ids).encode()))
        for object_id in ids:
            size = replies.readline().split()[-1]
            if not size.isdigit():
                raise FileError(f"git cannot find the object {object_id}")
            self._contents[object_id] = replies.read(int(size) + 1)[:-1]


class Checkout(Disk):
    """The disk, with the files that a sparse checkout leaves out read from the last commit."""

    def __init__(self, root: str) -> None:
        listed = names_in(git(root, "ls-files", "-t", "-z"))
        skipped = (os.path.join(root, line[2:]) for line in listed if line.startswith("S "))
        self._absent: set[str] = set()
        for path in map(os.path.normpath, skipped):
            while path not in self._absent and not os.path.lexists(path):
                self._absent.add(path)
                path = os.path.dirname(path)
        self._root = root
        self._thinned = set(map(os.path.dirname, self._absent))

    @property
    def is_sparse(self) -> bool:
        """Tell whether a sparse checkout leaves any tracked paths off the disk."""
        return bool(self._absent)

    def read(self, path: str, limit: int) -> bytes:
        """Read a file from disk, or from HEAD if a sparse checkout leaves it out."""
        return (self._head if self._is_absent(path) else _DISK).read(path, limit)

    def entries(self, folder: str) -> list[FolderEntry]:
        """List a folder's entries, including those that a sparse checkout leaves out."""
        real = self.real_path(folder)
        kept = self._head.entries(real) if real in self._thinned else []
        absent = [each for each in kept if os.path.join(real, each.name) in self._absent]
        return absent if real in self._absent else [*super().entries(folder), *absent]

    def status(self, path: str) -> Status | None:
        """Return a path's status on disk, or in HEAD if a sparse checkout leaves it out."""
        return (self._head if self._is_absent(path) else _DISK).status(path)

    def _is_absent(self, path: str) -> bool:
        """Tell whether a sparse checkout leaves a path off the disk."""
        return self.real_path(path) in self._absent

    @cached_property
    def _head(self) -> Revision:
        """Return the last commit as a file system."""
        return Revision("HEAD", self._root)


def _root_of(folder: str) -> str:
    """Find a folder's repository. One that a link leads out of still counts."""
    try:
        climb = os.fsdecode(git(folder, "rev-parse", "--show-cdup")).strip()
    except FileError:
        path = os.path.abspath(folder)
        if path == os.path.realpath(path):
            raise
        return _root_of(os.path.dirname(path))
    return os.path.normpath(os.path.join(os.path.realpath(folder), climb))


def _is_within(path: str, folder: str) -> bool:
    """Tell whether a path is a folder or lies inside it."""
    return path == folder or path.startswith(os.path.join(folder, ""))


def _error(code: int) -> OSError:
    """Make the `OSError` for an error number."""
    return OSError(code, os.strerror(code))
