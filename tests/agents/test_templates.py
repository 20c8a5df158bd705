def test_every_template_and_preset_makes_an_agent(api):
    templates = api.get("/api/templates").json()["templates"]
    assert len(templates) == 7
    for template in templates:
        agent = api.post(f"/api/templates/{template['id']}/use").json()["agent"]
        assert agent["status"] == "draft"
        for field in ("name", "instructions", "tools", "action_prompts", "model_config", "mcp_servers"):
            assert agent[field] == template[field]
    for preset in api.get("/api/agents/presets").json()["presets"]:
        fields = {"name": preset["name"], "preset_type": preset["id"], "tools": preset["suggested_tools"]}
        assert api.post("/api/agents", json={"agent": fields}).status_code == 201


def test_each_tenant_counts_its_own_uses(any_api, new_tenant):
    url = "/api/templates/data-analyst"
    named = any_api.post(f"{url}/use", json={"name": "Sales"}).json()["agent"]
    changed = any_api.post(f"{url}/use", json={"agent": {"model": "o3"}}).json()["agent"]
    assert (named["slug"], changed["model"], changed["model_config"]) == ("sales", "o3", {"temperature": 0.3})
    assert any_api.post(f"{url}/use", json={"agent": {"tools": ["slack"]}}).status_code == 422
    assert [http.get(url).json()["template"]["usage_count"] for http in (any_api, new_tenant(any_api.database))] == [
        2,
        0,
    ]


def test_templates_are_filtered(api):
    def slugs(**params):
        return [each["slug"] for each in api.get("/api/templates", params=params).json()["templates"]]

    assert slugs(category="development") == ["code-assistant", "devops-assistant"]
    assert slugs(category="development", featured=True) == ["code-assistant"]
    assert api.get("/api/templates/nothing").status_code == api.post("/api/templates/nothing/use").status_code == 404
