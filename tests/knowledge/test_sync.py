from io import StringIO
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command

from tests.knowledge.conftest import search, sources, statuses
from tests.support.knowledge import add_documents
from tests.support.provider import outage
from tools.knowledge import bases, documents
from tools.knowledge import sync as syncing


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "docs/hr").mkdir(parents=True)
    for name, text in {"a.md": "Hotels", "hr/b.txt": "Trains", "logo.png": "", ".hidden.md": "No"}.items():
        (tmp_path / "docs" / name).write_text(text)
    return tmp_path / "docs"


@pytest.fixture
def sync(owner, folder):
    def run(*options, base="handbook"):
        output = StringIO()
        try:
            call_command("sync_docs", str(folder), "--base", base, *options, stdout=output, stderr=output)
        except CommandError as error:
            output.write(f"FAILED: {error}")
        return output.getvalue()

    return run


def test_a_folder_is_mirrored_and_a_plan_changes_nothing(owner, folder, sync):
    assert "2 added, 0 changed, 0 unchanged, 0 re-embed, 0 removed" in sync("--plan")
    assert not bases.of(owner.tenant_id).exists()
    assert sync("--base-url", "https://example.com/docs/").splitlines() == [
        "added     a.md",
        "added     hr/b.txt",
        "Skipped, as other kinds of file: logo.png",
        "2 added, 0 changed, 0 unchanged, 0 re-embed, 0 removed",
        "handbook has 2 documents and 2 passages, 0 of them embedded.",
    ]
    base = bases.find(owner.tenant_id, "handbook")
    assert search(owner, base, "train").results[0].url == "https://example.com/docs/hr/b.txt"
    assert "0 added, 0 changed, 2 unchanged" in sync(base=" HandBook ")

    add_documents(owner, base, {"uploaded.md": "Boats"})
    (folder / "a.md").write_text("Planes")
    for pattern in "hr", "hr/", "./hr/*", "*.txt", "**/b.txt":
        assert "1 changed, 0 unchanged, 0 re-embed, 1 removed" in sync("--plan", "--exclude", pattern)
    assert sources(owner, base, "train") == ["hr/b.txt"]
    sync("--exclude", "hr")
    assert statuses(base) == {"a.md": "READY", "uploaded.md": "READY"}
    assert (sources(owner, base, "plane"), sources(owner, base, "hotel train")) == (["a.md"], [])


def test_what_cannot_be_scanned_or_read_fails_the_sync_and_deletes_nothing(owner, folder, sync, tmp_path):
    sync()
    base = bases.find(owner.tenant_id, "handbook")
    assert "has no readable file" in sync("--exclude", "*")
    assert "no login, query or fragment" in sync("--base-url", "javascript:alert(1)")
    (folder / "hr").rename(tmp_path / "moved")
    (folder / "hr").symlink_to(tmp_path / "moved")
    (folder / "a.md").unlink()
    (folder / "a.md").symlink_to("nowhere")
    (folder / "latin.txt").write_bytes(b"caf\xe9")
    (folder / "odd\udcff\x1b.md").write_text("Odd")
    (folder / "new.md").write_text("Boats")
    for _each_time in range(2):
        printed = sync()
        assert "hr: This link is not followed" in printed
        assert "a.md: No such file or directory" in printed
        assert "latin.txt: Line 1 is not UTF-8" in printed
        assert r"odd\udcff\x1b.md" in printed
        assert printed.endswith("FAILED: Not everything could be read. Problems: 4.")
    assert statuses(base) == {
        "a.md": "READY",
        "hr/b.txt": "READY",
        "latin.txt": "UNREADABLE",
        "new.md": "READY",
    }
    folder.rename(tmp_path / "gone")
    assert "is not a folder" in sync()


def test_the_next_sync_embeds_what_a_failure_or_another_model_left(sync, provider, embedding_model):
    sync()
    provider.embed_reply(*outage())
    printed = sync("--model", "vectors")
    assert "2 re-embed" in printed
    assert "1 of them embedded" in printed
    assert "FAILED" in printed
    assert sync().splitlines()[-2:] == [
        "0 added, 0 changed, 1 unchanged, 1 re-embed, 0 removed",
        "handbook has 2 documents and 2 passages, 2 of them embedded.",
    ]
    embedding_model.provider_model = "vectors-2"
    embedding_model.save()
    assert "2 re-embed" in sync("--plan")
    assert sync().endswith("2 of them embedded.\n")


def test_a_synced_file_that_is_then_uploaded_as_it_is_outlives_the_folders_copy(owner, folder, sync):
    sync()
    base = bases.find(owner.tenant_id, "handbook")
    add_documents(owner, base, {"a.md": "Hotels"})
    (folder / "a.md").unlink()
    sync()
    assert "a.md" in statuses(base)


@pytest.mark.parametrize("change", [Path.unlink, lambda file: file.write_text("Planes")])
def test_a_document_that_is_uploaded_while_a_sync_runs_is_kept(owner, folder, sync, monkeypatch, change):
    sync()
    base, apply = bases.find(owner.tenant_id, "handbook"), syncing.apply
    change(folder / "a.md")

    def overtaken(*arguments):
        add_documents(owner, base, {"a.md": "Boats"})
        apply(*arguments)

    monkeypatch.setattr(syncing, "apply", overtaken)
    sync()
    assert sources(owner, base, "boat") == ["a.md"]


def test_a_file_never_replaces_an_upload_of_its_name(owner, folder, sync):
    sync()
    base = bases.find(owner.tenant_id, "handbook")
    add_documents(owner, base, {"boats.md": "Boats"})
    (folder / "boats.md").write_text("Planes")
    (folder / "a.md").write_text("Hostels")

    for printed in sync("--plan"), sync():
        assert "boats.md: An uploaded document has this name" in printed
        assert "0 added, 1 changed" in printed and "FAILED" in printed
    assert (sources(owner, base, "boat"), sources(owner, base, "hostel")) == (["boats.md"], ["a.md"])

    documents.delete(base.documents.get(source="boats.md"))
    assert "FAILED" not in sync()
    assert sources(owner, base, "plane") == ["boats.md"]
