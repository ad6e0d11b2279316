"""Tests the sign-in links, and the file that remembers them."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from grader.review.invitations import Invitations, sign_in_link
from grader.util.errors import SetupError


def test_a_link_signs_its_owner_in_again_and_again_and_after_a_restart(tmp_path):
    tokens = Invitations(tmp_path).invite(["ada", "raj"])
    session = Invitations(tmp_path).session_for(tokens["ada"])

    assert len(tokens["ada"]) >= 43
    assert Invitations(tmp_path).session_for(tokens["ada"]) == session
    assert Invitations(tmp_path).whose(session) == "ada"
    assert Invitations(tmp_path).invited() == {"ada", "raj"}
    assert sign_in_link("https://example.org/", "abc") == "https://example.org/sign-in/abc"


def test_the_file_is_private_and_holds_nothing_that_signs_anyone_in(tmp_path):
    invitations = Invitations(tmp_path)
    token = invitations.invite(["ada"])["ada"]
    session = invitations.session_for(token)
    text = invitations.path.read_text()
    stored = json.loads(text)["hashes"]["ada"]

    assert invitations.path.stat().st_mode & 0o777 == 0o600
    assert token not in text
    assert session not in text
    for wrong in (stored, token, "", "\ud800"):
        assert invitations.whose(wrong) is None
    for wrong in (stored, session, "", "\ud800"):
        assert invitations.session_for(wrong) is None


def test_a_running_server_ends_only_the_old_link_and_sessions_of_someone_invited_again(tmp_path):
    server = Invitations(tmp_path)
    assert server.invited() == set()
    old = Invitations(tmp_path).invite(["ada", "raj"])
    sessions = {id: server.session_for(token) for id, token in old.items()}

    new = Invitations(tmp_path).invite(["ada"])

    assert server.session_for(old["ada"]) is None
    assert server.whose(sessions["ada"]) is None
    assert server.whose(server.session_for(new["ada"])) == "ada"
    assert server.whose(sessions["raj"]) == "raj"
    server.path.unlink()
    assert server.whose(sessions["raj"]) is None


def test_an_old_link_still_works_if_the_new_one_could_not_be_delivered(tmp_path):
    invitations = Invitations(tmp_path)
    old = invitations.invite(["ada"])["ada"]

    def deliver(tokens):
        raise OSError("The disk is full")

    with pytest.raises(OSError, match="full"):
        invitations.invite(["ada"], deliver)
    assert invitations.session_for(old)


def test_invitations_made_at_the_same_time_are_all_kept(tmp_path):
    invitations = Invitations(tmp_path)
    ids = [f"s{number}" for number in range(12)]
    with ThreadPoolExecutor(4) as pool:
        tokens = list(pool.map(lambda id: invitations.invite([id])[id], ids))
    assert [invitations.whose(invitations.session_for(token)) for token in tokens] == ids


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"", "damaged"),
        (b"\xff{", "damaged"),
        (b"[]", "damaged"),
        (b'{"format": 1, "hashes": {"ada": []}}', "damaged"),
        (b'{"format": 2}', "later version"),
    ],
)
def test_a_file_that_can_not_be_understood_is_reported_and_kept(tmp_path, contents, message):
    invitations = Invitations(tmp_path)
    invitations.path.write_bytes(contents)
    with pytest.raises(SetupError, match=message):
        invitations.whose("anything")
    with pytest.raises(SetupError, match=message):
        invitations.invite(["ada"])
    assert invitations.path.read_bytes() == contents
