import vcr

from ...support.proxies import toolwash
from ...support.rules import github_token, leaks
from ...support.samples import TOKEN
from ...support.wires import Anthropic, Use
from ..audit import files
from ..audit.files import written


def test_a_token_in_a_cassettes_header_and_query_is_reported_and_scrubbed(tmp_path):
    body, other = Anthropic().request([Use("lookup", {}, "paid")]), github_token(1)
    one = files.interaction(
        body, url=f"https://me:{other}@example.com/v1/messages?key={TOKEN}", headers={"x-api-key": [TOKEN]}
    )
    path = written(tmp_path, files.cassette_of([one]), "a.yaml")
    found = toolwash("audit", path)
    assert (found.returncode, "github-token" in found.stdout, leaks(TOKEN[4:], found.stdout)) == (1, True, False)

    assert toolwash("scrub", path, "--output", tmp_path / "out").returncode == 0
    copy = tmp_path / "out" / "a.yaml"
    assert not any(leaks(value[4:], copy.read_text()) for value in (TOKEN, other))
    with vcr.use_cassette(str(copy), record_mode="none") as cassette:
        assert cassette.requests[0].host == "example.com"
    assert toolwash("audit", copy).returncode == 0


def test_an_original_is_never_replaced(tmp_path):
    path = written(tmp_path, data := files.har(files.USES))
    done = toolwash("scrub", tmp_path, "--output", tmp_path)
    assert (done.returncode, path.read_bytes()) == (2, data)
    assert "would replace an original" in done.stderr


def test_earlier_copies_inside_the_folder_are_not_copied_again(tmp_path):
    written(tmp_path, files.har(files.USES))
    for _ in range(2):
        assert "Wrote 1 file " in toolwash("scrub", ".", "--output", "out", cwd=tmp_path).stdout
