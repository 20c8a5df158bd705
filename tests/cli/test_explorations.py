import json
import re
import shlex

from tests.support.explorations import own_evaluation
from tests.support.processes import REPOSITORY

EXAMPLES = dict(re.findall(r"```(\w+)\n(.*?)```", (REPOSITORY / "docs/explorations.md").read_text(), re.DOTALL))


def test_the_docs_example_is_submitted_however_it_was_saved(logged_in, api, tmp_path, monkeypatch):
    own_evaluation(api)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "candidates.yml").write_bytes(EXAMPLES["yaml"].replace("\n", "\r\n").encode("utf-8-sig"))
    submitted, listed = (logged_in(*shlex.split(line)[1:]).stdout for line in EXAMPLES["sh"].splitlines())
    assert re.search(r"1 +needs_tool +find_orders +Which of my orders", submitted)
    id = re.search(r"Review them at http\S+/explorations/(\w+)", submitted)[1]
    assert re.search(rf"{id} .* external +review +1 +0 +0", listed)

    more = json.dumps({"candidates": ["Hello"]}).encode("utf-16")
    added = logged_in("explorations", "submit", "-", "--exploration", id, "--json", stdin=more)
    assert json.loads(added.stdout)["candidates"][0]["id"] == 2
    refused = logged_in("explorations", "submit", "-", "--exploration", id, stdin=b"prompt: Hello")
    assert (refused.returncode, "must hold a list" in refused.stderr) == (2, True)
