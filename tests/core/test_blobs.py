from urllib.parse import quote

import pytest

from pilothouse import LocalOnly
from pilothouse.core.blobs import blob_response, open_blobs
from pilothouse.core.errors import Misconfigured, NotFound, Overloaded
from pilothouse.core.settings import load_settings
from tests.support.s3 import KEY_ID, SECRET, S3Server


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    server = S3Server(tmp_path_factory.mktemp("s3"))
    yield server
    server.stop()


@pytest.fixture(params=["folder", pytest.param("s3", marks=pytest.mark.slow)])
def blobs(request, tmp_path):
    url = request.getfixturevalue("s3").new_bucket() if request.param == "s3" else (tmp_path / "a b").as_uri()
    return open_blobs(load_settings(blob_url=url))


def test_a_blob_belongs_to_its_tenant(blobs):
    blobs.put("red", "traces/a/photo.png", b"replaced")
    blobs.put("red", "traces/a/photo.png", b"\x00picture")
    blobs.delete_prefix("blue", "traces")
    assert blobs.get("red", "traces/a/photo.png") == b"\x00picture"
    for tenant in ("blue", "RED", "blue/../red"):
        with pytest.raises(NotFound):
            blobs.get(tenant, "traces/a/photo.png")


def test_a_prefix_covers_whole_parts_of_a_key(blobs):
    for key in ("traces/a/1", "traces/ab/1", "single"):
        blobs.put("red", key, b"x")
    blobs.delete_prefix("red", "traces/a/")
    blobs.delete_prefix("red", "single")
    assert blobs.get("red", "traces/ab/1") == b"x"
    for key in ("traces/a/1", "single", "traces", "traces/ab/1/deeper"):
        with pytest.raises(NotFound):
            blobs.get("red", key)


def test_keys_are_listed_with_their_sizes_and_a_store_can_be_copied(blobs, tmp_path):
    for key, data in {"traces/a/1": b"12", "traces/ab/1": b"", "single": b"123"}.items():
        blobs.put("red", key, data)
    blobs.put("blue", "single", b"1")
    assert dict(blobs.under("red")) == {"traces/a/1": 2, "traces/ab/1": 0, "single": 3}
    assert dict(blobs.under("red", "traces/a")) == {"traces/a/1": 2}
    assert not [*blobs.under("green"), *blobs.under("red", "nothing")]

    copy = open_blobs(load_settings(data_dir=tmp_path / "copy"))
    for path, _ in blobs.store.walk():
        copy.store.write(path, blobs.store.read(path))
    assert (dict(copy.under("red")), copy.get("blue", "single")) == (dict(blobs.under("red")), b"1")


@pytest.mark.slow
def test_a_bucket_lists_and_deletes_past_one_page(s3, monkeypatch):
    monkeypatch.setattr("pilothouse.core.s3.KEYS_AT_ONCE", 3)
    blobs = open_blobs(load_settings(blob_url=s3.new_bucket()))
    for number in range(10):
        blobs.put("red", f"many/{number}", b"x")
    assert len(set(blobs.under("red"))) == 10
    blobs.delete_prefix("red", "many")
    assert not list(blobs.under("red"))


@pytest.mark.slow
def test_a_store_that_refuses_is_not_taken_for_a_missing_file(s3):
    blobs = open_blobs(load_settings(blob_url=s3.new_bucket().replace("5521", "0000")))
    for use in (lambda: blobs.put("red", "a", b"x"), lambda: blobs.get("red", "a")):
        with pytest.raises(Overloaded, match="SignatureDoesNotMatch"):
            use()


def test_a_bad_blob_url_is_explained_and_its_secret_is_masked(new_console):
    bad = ["gs://bucket", "s3://", "s3://id:hunter2/x@bucket", "s3://hunter2@bucket", "s3://bucket?secret=hunter2"]
    for url in [*bad, "s3://bucket?endpoint=hunter2", "file://relative/hunter2", "/hunter2"]:
        with pytest.raises(Misconfigured, match="blob_url") as refusal:
            open_blobs(load_settings(blob_url=url))
        assert "hunter2" not in refusal.value.message
    console = new_console(auth=LocalOnly(), blob_url=f"s3://{KEY_ID}:{quote(SECRET, safe='')}@bucket")
    assert SECRET not in console.platform.vault.common_scrubber.scrub(f"It is {SECRET}.")


@pytest.mark.parametrize("key", ["", "..", "../x", "/x", "a//b", "a\\b", "a\x00", "x" * 300])
def test_a_key_cannot_leave_its_folder(blobs, key):
    with pytest.raises(NotFound):
        blobs.get("red", key)
    with pytest.raises(ValueError, match="not a blob key"):
        blobs.put("red", key, b"x")
    with pytest.raises(ValueError, match="not a blob key"):
        blobs.delete_prefix("red", key)


@pytest.mark.parametrize(
    ("claimed", "served", "disposition"),
    [
        ("Image/PNG; name=x", "image/png", "inline"),
        ("image/svg+xml", "image/svg+xml", "attachment"),
        ("text/html\r\nSet-Cookie: a=b", "application/octet-stream", "attachment"),
    ],
)
def test_a_blob_is_served_as_inert_content(claimed, served, disposition):
    headers = blob_response(b"x", claimed).headers
    assert (headers["content-type"], headers["content-disposition"]) == (served, disposition)
    assert headers["content-security-policy"].startswith("sandbox;")
    assert headers["x-content-type-options"] == "nosniff"
