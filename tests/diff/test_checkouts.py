"""`diff --base` in repositories with submodules, sparse checkouts and linked folders."""

import json
import subprocess

import pytest

from support import run, workflow


def git(folder, *arguments):
    settings = ["user.name=t", "user.email=t@example.com", "commit.gpgsign=false"]
    options = [part for each in [*settings, "protocol.file.allow=always"] for part in ("-c", each)]
    subprocess.run(["git", *options, *arguments], cwd=folder, check=True, capture_output=True)


def nap(path, seconds=60):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(workflow(f"name: {path.stem}\ndo: [wait.timer: {{ seconds: {seconds} }}]\n"))


def commit(folder):
    for arguments in (["init"], ["add", "."], ["commit", "-m", "next"]):
        git(folder, *arguments)


def changes(folder, *paths, base="HEAD"):
    done = run("diff", "--base", base, "--format", "json", *paths, cwd=folder)
    assert done.returncode == 0, done.stderr + done.stdout
    return {each["file"]: each["status"] for each in json.loads(done.stdout)["files"]}


@pytest.fixture
def app(tmp_path):
    nap(tmp_path / "app/own/a.yml")
    nap(tmp_path / "app/deep/er/b.yml")
    commit(tmp_path / "app")
    return tmp_path / "app"


def test_a_submodule_differs_only_where_it_changed(app, tmp_path):
    nap(tmp_path / "lib/one.yml")
    nap(tmp_path / "lib/two.yml")
    commit(tmp_path / "lib")
    git(app, "submodule", "add", "../lib", "lib")
    commit(app)
    assert changes(app) == {}
    nap(app / "lib/two.yml", 5)
    commit(app / "lib")
    assert changes(app) == {"lib/two.yml": "changed"}
    git(app, "submodule", "deinit", "--force", "lib")
    assert changes(app) == {}


def test_files_outside_a_sparse_checkout_are_as_committed(app):
    nap(app / "deep/er/b.yml", 5)
    commit(app)
    git(app, "sparse-checkout", "set", "own")
    assert not (app / "deep").exists()
    assert changes(app) == {}
    assert changes(app, base="HEAD~") == {"deep/er/b.yml": "changed"}
    (app / "own/a.yml").unlink()
    assert changes(app) == {"own/a.yml": "removed"}


@pytest.mark.parametrize("is_absolute", [False, True])
def test_a_linked_folder_of_the_repository(app, is_absolute):
    (app / "link").symlink_to(app / "deep/er" if is_absolute else "deep/er")
    commit(app)
    assert changes(app, "link") == {}
    nap(app / "deep/er/b.yml", 5)
    assert changes(app, "link") == {"link/b.yml": "changed"}


def test_a_repository_that_is_named_through_a_link(app, tmp_path):
    (tmp_path / "alias").symlink_to(app)
    nap(app / "own/a.yml", 5)
    assert changes(tmp_path, "alias/own") == {"alias/own/a.yml": "changed"}


@pytest.mark.parametrize("target", ["../shared", "ignored"])
def test_a_link_to_what_git_does_not_keep_is_no_change(app, target):
    nap(app / target / "c.yml")
    (app / ".gitignore").write_text("ignored\n")
    (app / ".tangle").mkdir()
    (app / ".tangle/workflows").symlink_to(f"../{target}")
    commit(app)
    assert changes(app) == changes(app, ".tangle/workflows") == {}


@pytest.mark.parametrize("path", ["link/b.yml", "link.yml"])
def test_a_file_of_a_commit_is_read_through_its_links(app, path):
    (app / "link").symlink_to("deep/er")
    (app / "link.yml").symlink_to("deep/er/b.yml")
    commit(app)
    nap(app / "deep/er/b.yml", 5)
    assert "succeeded after 1m " in run("run", f"HEAD:{path}", cwd=app).stdout


def test_a_shallow_clone_is_named_as_the_cause(app, tmp_path):
    nap(app / "own/a.yml", 5)
    commit(app)
    git(tmp_path, "clone", "--depth", "1", app.as_uri(), "shallow")
    done = run("diff", "--base", "HEAD~", cwd=tmp_path / "shallow")
    assert (done.returncode, "`git fetch --unshallow`" in done.stderr) == (2, True)
    assert "shallow" not in run("diff", "--base", "nowhere", cwd=app).stderr
