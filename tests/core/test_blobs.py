import pytest

from pilothouse.core.blobs import FolderBlobs, blob_response
from pilothouse.core.errors import NotFound


@pytest.fixture
def blobs(tmp_path):
    return FolderBlobs(tmp_path / "blobs")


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
