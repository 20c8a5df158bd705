import pytest

from pilothouse import KeysOnly

TENANTS = {"tenant_resolver": lambda user: "red"}


def create_key(http, **headers):
    return http.post("/api/api_keys", json={"name": "new"}, headers=headers)


def as_key(reply):
    return {"Authorization": f"Bearer {reply.json()['api_key']['token']}"}


def permissions(http, headers=None):
    return http.get("/api/console", headers=headers).json()["permissions"]


def broken(*_):
    raise LookupError("the roles table is gone")


async def later():
    return False


def test_with_no_checker_everyone_may_do_all_but_run_commands(team):
    http = team()
    assert create_key(http, **{"x-user": "member"}).status_code == 201
    assert len(permissions(http)) == 14
    assert "run_commands" not in permissions(http)


def test_the_checker_gets_the_user_the_action_and_the_unsaved_record(team, users):
    asked = []
    http = team(permission_checker=lambda *question: asked.append(question) or question[0].admin, **TENANTS)
    refusal = create_key(http, **{"x-user": "member"})
    [(user, action, subject)] = asked
    assert (refusal.status_code, refusal.json()["code"]) == (403, "forbidden")
    assert (user, action, subject.name, subject.tenant_id) == (users["member"], "manage_api_keys", "new", "red")
    assert http.get("/api/api_keys", headers={"x-user": "member"}).json() == {"api_keys": []}

    key_id = create_key(http).json()["api_key"]["id"]
    assert http.delete(f"/api/api_keys/{key_id}", headers={"x-user": "member"}).status_code == 403
    assert asked[-1][2].id == key_id
    assert http.delete(f"/api/api_keys/{key_id}").status_code == 204


@pytest.mark.filterwarnings("ignore:coroutine .* was never awaited")
@pytest.mark.parametrize(
    ("checker", "tenants", "status"),
    [
        (lambda *_: "yes", {}, 201),
        (lambda *_: False, {}, 403),
        (lambda *_: None, {}, 201),
        (lambda *_: None, TENANTS, 403),
        (lambda *_: later(), {}, 403),
    ],
)
def test_what_each_answer_means(team, checker, tenants, status):
    assert create_key(team(permission_checker=checker, **tenants)).status_code == status


def test_a_person_needs_permission_to_leave_a_score(team):
    http = team(permission_checker=lambda user, action, subject: action != "edit_evaluations" or user.admin)
    thumb = {"url": "/api/traces/5b8aa5a2/scores", "json": {"name": "feedback", "value": 1}}
    assert [http.post(**thumb, headers=who).status_code for who in ({"x-user": "member"}, {})] == [403, 201]


def test_a_checker_that_raises_denies_and_is_logged(team, caplog):
    assert create_key(team(permission_checker=broken)).status_code == 403
    assert "the roles table is gone" in caplog.text


def test_among_tenants_nobody_in_particular_is_denied_unasked(hosted):
    asked = []
    http = hosted(auth=lambda request: True, permission_checker=lambda *each: asked.append(each) or True, **TENANTS)
    assert (create_key(http).status_code, asked) == (403, [])


def test_tenants_with_no_checker_get_a_warning_at_start(team, caplog):
    team(**TENANTS)
    assert "no permission_checker" in caplog.text


@pytest.mark.parametrize(("answer", "granted"), [(None, False), (True, True)])
def test_run_commands_needs_an_outright_yes(team, answer, granted):
    assert ("run_commands" in permissions(team(permission_checker=lambda *_: answer))) is granted


def test_an_unknown_action_is_a_mistake_and_not_an_answer(new_console):
    with pytest.raises(ValueError, match="not a permission action"):
        new_console(auth=KeysOnly()).platform.own_caller().require("launch_rockets")


def test_a_key_and_the_keys_that_it_makes_have_no_more_than_their_creator(team):
    http = team(permission_checker=lambda user, action, _: user.admin or action == "manage_api_keys", **TENANTS)
    members_key = as_key(create_key(http, **{"x-user": "member"}))
    its_key = as_key(create_key(http, **members_key))
    for key in (members_key, its_key):
        assert permissions(http, key) == ["manage_api_keys"]
        assert http.delete("/api/traces", params={"all": True}, headers=key).status_code == 403


def test_with_an_actor_resolver_a_key_follows_its_creator(team, users):
    by_id = {str(user.id): user for user in users.values()}
    http = team(
        permission_checker=lambda user, *_: user.admin, actor_resolver=by_id.get, tenant_resolver=lambda user: user.team
    )
    key = as_key(create_key(http))
    assert create_key(http, **key).status_code == 201
    users["admin"].admin = False
    assert create_key(http, **key).status_code == 403
    users["admin"].team = "blue"
    assert http.get("/api/traces", headers=key).status_code == 401
    users["admin"].team = "red"
    del by_id["1"]
    assert http.get("/api/traces", headers=key).status_code == 401
