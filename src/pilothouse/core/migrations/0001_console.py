"""The console's tables. Each step is skipped if it was done, so this can run again."""

from typing import Any, NamedTuple

import sqlalchemy as sa
from alembic import op
from sqlalchemy import PrimaryKeyConstraint as Key
from sqlalchemy import UniqueConstraint as Unique

revision = "0001"
down_revision = None

PREFIX = "pilothouse_"


class Kind(NamedTuple):
    type: sa.types.TypeEngine[Any]
    nullable: bool = False
    default: sa.ColumnElement[Any] | None = None


TEXT, JSON, BYTES = Kind(sa.Text()), Kind(sa.JSON()), Kind(sa.LargeBinary())
INTEGER, BIGINT, DOUBLE = Kind(sa.Integer()), Kind(sa.BigInteger()), Kind(sa.Double())
BOOLEAN, DATE, INSTANT = Kind(sa.Boolean()), Kind(sa.Date()), Kind(sa.DateTime(timezone=True))
# A key that is never given out twice. Only a column declared INTEGER is SQLite's own row id.
SERIAL = Kind(sa.BigInteger().with_variant(sa.Integer(), "sqlite"))


def optional(kind: Kind) -> Kind:
    return kind._replace(nullable=True)


def refers(column: str, parent: str, on_delete: str = "CASCADE") -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint([column], [f"{PREFIX}{parent}.id"], ondelete=on_delete)


def table(name: str, /, *constraints: sa.Constraint, **kinds: Kind) -> None:
    columns = [
        sa.Column(column, kind.type, nullable=kind.nullable, server_default=kind.default)
        for column, kind in {"tenant_id": TEXT, **kinds}.items()
    ]
    is_serial = kinds.get("id") is SERIAL
    op.create_table(PREFIX + name, *columns, *constraints, sqlite_autoincrement=is_serial, if_not_exists=True)


def index(table: str, name: str, columns: str, **options: Any) -> None:
    op.create_index(f"ix_{PREFIX}{table}_{name}", PREFIX + table, columns.split(), if_not_exists=True, **options)


def upgrade() -> None:
    add_core()
    add_access()
    add_agents()
    add_ingest()
    add_runs()
    add_browsers()
    add_evaluations()
    add_live_scoring()
    add_catalogs()
    add_github()
    add_sandboxes()
    add_projects()
    add_alerts()
    add_upkeep()


def add_core() -> None:
    table(
        "events", Key("tenant_id", "number"), number=BIGINT, type=TEXT, subject_id=optional(TEXT), status=optional(TEXT)
    )
    table(
        "jobs",
        Key("id"),
        id=TEXT,
        name=TEXT,
        arguments=JSON,
        due_at=optional(INSTANT),
        worker=optional(TEXT),
        starts=INTEGER,
    )
    index("jobs", "due_at", "due_at")
    table("subscriptions", Key("tenant_id", "type", "channel_id"), type=TEXT, channel_id=TEXT)


def add_access() -> None:
    table(
        "api_keys",
        Key("id"),
        Unique("digest"),
        id=TEXT,
        name=TEXT,
        digest=TEXT,
        masked_token=TEXT,
        scopes=JSON,
        actions=JSON,
        creator_id=optional(TEXT),
        created_at=INSTANT,
        last_used_at=optional(INSTANT),
    )
    index("api_keys", "tenant", "tenant_id")
    table("vault_keys", Key("tenant_id"), salt=BYTES, proof=BYTES)
    table("secrets", Key("tenant_id", "name"), name=TEXT, host=optional(TEXT), sealed=BYTES, updated_at=INSTANT)
    table(
        "audit_events",
        Key("tenant_id", "id"),
        id=TEXT,
        created_at=INSTANT,
        operation=TEXT,
        actions=TEXT,
        outcome=TEXT,
        door=TEXT,
        address=optional(TEXT),
        actor_id=optional(TEXT),
        actor_name=optional(TEXT),
        key_id=optional(TEXT),
        key_name=optional(TEXT),
        target_type=optional(TEXT),
        target_id=optional(TEXT),
        target_name=optional(TEXT),
        detail=optional(TEXT),
    )
    table(
        "members",
        Key("id"),
        Unique("email"),
        Unique("identity"),
        id=TEXT,
        email=TEXT,
        name=TEXT,
        role=TEXT,
        password_hash=optional(TEXT),
        identity=optional(TEXT),
        created_at=INSTANT,
    )
    table(
        "member_sessions",
        Key("id"),
        refers("member_id", "members"),
        Unique("digest"),
        id=TEXT,
        member_id=TEXT,
        digest=TEXT,
        address=TEXT,
        user_agent=TEXT,
        created_at=INSTANT,
        last_seen_at=INSTANT,
        expires_at=INSTANT,
    )
    index("member_sessions", "member_id", "member_id")
    table(
        "member_links",
        Key("id"),
        Unique("digest"),
        id=TEXT,
        digest=TEXT,
        purpose=TEXT,
        email=optional(TEXT),
        role=TEXT,
        creator_id=optional(TEXT),
        created_by=optional(TEXT),
        created_at=INSTANT,
        expires_at=INSTANT,
    )
    table("access_changes", Key("member_id"), member_id=TEXT, at=INSTANT)
    table("password_attempts", Key("id"), id=TEXT, email_digest=TEXT, network=TEXT, at=INSTANT)
    index("password_attempts", "at", "at")
    index("password_attempts", "email_digest", "email_digest")
    index("password_attempts", "network", "network")


def add_agents() -> None:
    table(
        "agents",
        Key("id"),
        Unique("tenant_id", "slug"),
        id=TEXT,
        name=TEXT,
        slug=TEXT,
        description=optional(TEXT),
        status=TEXT,
        provider=TEXT,
        model=TEXT,
        instructions=optional(TEXT),
        instructions_trace_id=optional(TEXT),
        tools=JSON,
        approval_required_tools=JSON,
        action_prompts=JSON,
        mcp_servers=JSON,
        model_config=JSON,
        response_format=JSON,
        checkpoints=JSON,
        limits=JSON,
        preset_type=optional(TEXT),
        appearance=JSON,
        instruction_sets=JSON,
        version_number=INTEGER,
        declared_as=optional(TEXT),
        declared_slug=optional(TEXT),
        release_digest=optional(TEXT),
        locked_approvals=JSON,
        service_name=optional(TEXT),
        agent_class_name=optional(TEXT),
        action_name=optional(TEXT),
        source=optional(TEXT),
        first_observed_at=optional(INSTANT),
        last_observed_at=optional(INSTANT),
        created_at=INSTANT,
        updated_at=INSTANT,
    )
    table(
        "agent_versions",
        Key("id"),
        refers("agent_id", "agents"),
        Unique("agent_id", "number"),
        id=TEXT,
        agent_id=TEXT,
        number=INTEGER,
        snapshot=JSON,
        change_summary=TEXT,
        changed_instructions=BOOLEAN,
        created_by=optional(TEXT),
        created_at=INSTANT,
        release_digest=optional(TEXT),
        revision=optional(TEXT),
        instructions_trace_id=optional(TEXT),
        first_seen_at=optional(INSTANT),
        last_seen_at=optional(INSTANT),
    )
    index("agent_versions", "recent", "tenant_id created_at")
    index("agent_versions", "release", "agent_id release_digest")
    table("agent_targets", Key("agent_id"), refers("agent_id", "agents"), agent_id=TEXT, url=TEXT, header_names=JSON)
    table("template_uses", Key("tenant_id", "slug"), slug=TEXT, count=INTEGER)
    table(
        "declared_tools",
        Key("tenant_id", "name"),
        name=TEXT,
        description=TEXT,
        parameters=JSON,
        read_only=BOOLEAN,
        approval=BOOLEAN,
        model=optional(TEXT),
    )
    table(
        "provider_keys",
        Key("tenant_id", "provider", "user_id"),
        provider=TEXT,
        user_id=TEXT,
        base_url=TEXT,
        key_hint=optional(TEXT),
        set_by=optional(TEXT),
        updated_at=INSTANT,
    )


def add_ingest() -> None:
    table(
        "model_prices",
        Key("id"),
        Unique("tenant_id", "model"),
        id=INTEGER,
        model=TEXT,
        input=DOUBLE,
        output=DOUBLE,
        cached_input=optional(DOUBLE),
        cache_write=optional(DOUBLE),
    )
    table("ingest_refusals", Key("tenant_id"), at=INSTANT, path=TEXT, status=INTEGER, reason=TEXT)
    table("redaction_rules", Key("tenant_id"), rules=JSON)


def add_runs() -> None:
    table(
        "conversations",
        Key("id"),
        refers("agent_id", "agents"),
        id=TEXT,
        agent_id=TEXT,
        action_name=TEXT,
        is_default=BOOLEAN,
        replay_of=optional(TEXT),
        message_count=INTEGER,
        generation_count=INTEGER,
        input_tokens=BIGINT,
        output_tokens=BIGINT,
        model=optional(TEXT),
        input_preview=optional(TEXT),
        output_preview=optional(TEXT),
        actor_id=optional(TEXT),
        has_failed=BOOLEAN,
        created_at=INSTANT,
        last_activity_at=INSTANT,
    )
    index("conversations", "recent", "tenant_id replay_of last_activity_at id")
    index("conversations", "agent", "agent_id tenant_id replay_of last_activity_at id has_failed actor_id")
    index("conversations", "actor", "actor_id tenant_id replay_of last_activity_at id has_failed agent_id")
    index(
        "conversations",
        "failed",
        "has_failed tenant_id replay_of last_activity_at id",
        sqlite_where=sa.text("has_failed = 1"),
        postgresql_where=sa.text("has_failed"),
    )
    table(
        "messages",
        Key("id"),
        refers("conversation_id", "conversations"),
        id=SERIAL,
        conversation_id=TEXT,
        run_id=optional(TEXT),
        role=TEXT,
        content=TEXT,
        attachments=optional(JSON),
        tool_calls=optional(JSON),
        tool_name=optional(TEXT),
        tool_call_id=optional(TEXT),
        tool_arguments=optional(JSON),
        tool_result=optional(JSON),
        tool_error=optional(TEXT),
        duration_ms=optional(DOUBLE),
        created_at=INSTANT,
    )
    index("messages", "conversation", "conversation_id id")
    index("messages", "run_id", "run_id")
    table(
        "runs",
        Key("id"),
        refers("agent_id", "agents"),
        refers("conversation_id", "conversations"),
        id=TEXT,
        agent_id=TEXT,
        agent_version=INTEGER,
        conversation_id=TEXT,
        trace_id=TEXT,
        parent_run_id=optional(TEXT),
        status=TEXT,
        source=TEXT,
        action_name=TEXT,
        provider=TEXT,
        model=TEXT,
        actor_id=optional(TEXT),
        actor_name=optional(TEXT),
        worker=optional(TEXT),
        due_at=optional(INSTANT),
        starts=INTEGER,
        needs=JSON,
        session_id=optional(TEXT),
        intervention=optional(TEXT),
        handovers=INTEGER,
        holder=optional(TEXT),
        held_until=optional(INSTANT),
        input_tokens=BIGINT,
        output_tokens=BIGINT,
        cost=optional(DOUBLE),
        duration_ms=optional(DOUBLE),
        error_message=optional(TEXT),
        error_code=optional(TEXT),
        created_at=INSTANT,
        started_at=optional(INSTANT),
        completed_at=optional(INSTANT),
        instructions=TEXT,
        input_prompt=TEXT,
        input_params=JSON,
        attachments=JSON,
        output=optional(TEXT),
        draft=optional(TEXT),
        logs=JSON,
        generations=JSON,
        sandbox_id=optional(TEXT),
    )
    index("runs", "agent", "agent_id created_at")
    index("runs", "conversation", "conversation_id created_at")
    index("runs", "due_at", "due_at")
    index("runs", "parent_run_id", "parent_run_id")
    index("runs", "recent", "tenant_id created_at")
    index("runs", "trace_id", "trace_id")
    table("run_steps", Key("run_id", "number"), refers("run_id", "runs"), run_id=TEXT, number=INTEGER, sealed=BYTES)
    table(
        "input_requests",
        Key("id"),
        refers("run_id", "runs"),
        id=TEXT,
        run_id=TEXT,
        status=TEXT,
        pause=INTEGER,
        kind=TEXT,
        prompt=TEXT,
        options=optional(JSON),
        tool_name=TEXT,
        tool_call_id=TEXT,
        arguments=optional(JSON),
        requested_by_id=optional(TEXT),
        sealed_answer=optional(BYTES),
        settled_by=optional(TEXT),
        created_at=INSTANT,
        expires_at=optional(INSTANT),
        settled_at=optional(INSTANT),
    )
    index("input_requests", "expiry", "status expires_at")
    index("input_requests", "run_id", "run_id")
    index("input_requests", "status", "tenant_id status created_at")
    table(
        "mcp_servers",
        Key("id"),
        Unique("tenant_id", "key"),
        id=TEXT,
        key=TEXT,
        name=TEXT,
        description=optional(TEXT),
        url=optional(TEXT),
        command=optional(TEXT),
        args=JSON,
        value_names=JSON,
        revision=TEXT,
        tools=JSON,
        error=optional(TEXT),
        checked_at=optional(INSTANT),
        created_at=INSTANT,
    )
    table(
        "memories",
        Key("id"),
        refers("agent_id", "agents"),
        id=TEXT,
        agent_id=TEXT,
        content=TEXT,
        category=optional(TEXT),
        source_agent=optional(TEXT),
        run_id=optional(TEXT),
        actor_id=optional(TEXT),
        created_at=INSTANT,
        updated_at=INSTANT,
    )
    index("memories", "agent", "agent_id created_at")


def add_browsers() -> None:
    table(
        "browser_sessions",
        Key("owner_id"),
        owner_id=TEXT,
        id=TEXT,
        is_open=BOOLEAN,
        host_id=TEXT,
        host=TEXT,
        port=INTEGER,
        sealed_state=optional(BYTES),
        watched_at=INSTANT,
        parent_id=optional(TEXT),
    )
    table(
        "browser_grants",
        Key("id"),
        refers("run_id", "runs"),
        Unique("digest"),
        id=TEXT,
        run_id=optional(TEXT),
        session_id=TEXT,
        digest=TEXT,
        allowed_tools=JSON,
        allowed_origins=JSON,
        max_fps=INTEGER,
        key_id=optional(TEXT),
        actor_id=optional(TEXT),
        issued_by=optional(TEXT),
        issued_at=INSTANT,
        expires_at=INSTANT,
        revoked_at=optional(INSTANT),
        sandbox_id=optional(TEXT),
    )
    index("browser_grants", "expires_at", "expires_at")
    index("browser_grants", "run_id", "run_id")
    table(
        "browser_audit",
        Key("id"),
        refers("run_id", "runs"),
        id=SERIAL,
        run_id=optional(TEXT),
        access_id=TEXT,
        issued_by=optional(TEXT),
        tool=TEXT,
        details=JSON,
        outcome=TEXT,
        created_at=INSTANT,
        sandbox_id=optional(TEXT),
    )
    index("browser_audit", "run", "run_id id")
    index("browser_audit", "sandbox", "sandbox_id id")
    table(
        "recordings",
        Key("id"),
        refers("agent_id", "agents"),
        refers("conversation_id", "conversations"),
        refers("run_id", "runs"),
        id=TEXT,
        source=TEXT,
        status=TEXT,
        agent_id=optional(TEXT),
        conversation_id=optional(TEXT),
        run_id=optional(TEXT),
        actor_id=optional(TEXT),
        token_digest=optional(TEXT),
        token_expires_at=optional(INSTANT),
        event_count=INTEGER,
        byte_size=BIGINT,
        dropped_event_count=INTEGER,
        first_ms=optional(BIGINT),
        last_ms=optional(BIGINT),
        created_at=INSTANT,
        last_activity_at=INSTANT,
        completed_at=optional(INSTANT),
    )
    index("recordings", "conversation", "conversation_id tenant_id last_activity_at id")
    index("recordings", "agent", "agent_id conversation_id tenant_id last_activity_at id status actor_id")
    index("recordings", "actor", "actor_id conversation_id tenant_id last_activity_at id status agent_id")
    index("recordings", "status", "status conversation_id tenant_id last_activity_at id agent_id actor_id")
    index("recordings", "recent", "tenant_id last_activity_at")
    index("recordings", "run_id", "run_id")
    table(
        "recording_events",
        Key("id"),
        refers("recording_id", "recordings"),
        id=SERIAL,
        recording_id=TEXT,
        kind=TEXT,
        first_ms=BIGINT,
        last_ms=BIGINT,
        event_count=INTEGER,
        byte_size=INTEGER,
        payload=optional(BYTES),
        blob_key=optional(TEXT),
    )
    index("recording_events", "order", "recording_id kind first_ms id")


def add_evaluations() -> None:
    table(
        "evaluations",
        Key("id"),
        refers("agent_id", "agents"),
        Unique("agent_id", "name"),
        id=TEXT,
        agent_id=TEXT,
        name=TEXT,
        kind=TEXT,
        judge_kind=TEXT,
        judge_model=optional(TEXT),
        criteria=JSON,
        threshold=optional(DOUBLE),
        sample_size=INTEGER,
        compare_models=JSON,
        trials=INTEGER,
        live_tools=JSON,
        stubbed_tools=JSON,
        max_cost=optional(DOUBLE),
        config=JSON,
        run_count=INTEGER,
        archived_at=optional(INSTANT),
        created_at=INSTANT,
        updated_at=INSTANT,
    )
    index("evaluations", "recent", "tenant_id created_at")
    table(
        "scenarios",
        Key("id"),
        refers("evaluation_id", "evaluations"),
        Unique("evaluation_id", "key"),
        id=TEXT,
        evaluation_id=TEXT,
        key=TEXT,
        group=optional(TEXT),
        position=INTEGER,
        enabled=BOOLEAN,
        retired=BOOLEAN,
        document=JSON,
    )
    table(
        "evaluation_runs",
        Key("id"),
        refers("evaluation_id", "evaluations"),
        Unique("evaluation_id", "number"),
        Unique("tenant_id", "published_id"),
        id=TEXT,
        evaluation_id=TEXT,
        number=INTEGER,
        status=TEXT,
        agent_version=optional(INTEGER),
        terms=JSON,
        selection=JSON,
        scenario_count=INTEGER,
        expected_results=INTEGER,
        landed_results=INTEGER,
        scores=JSON,
        judge_usage=optional(JSON),
        error_message=optional(TEXT),
        error_code=optional(TEXT),
        actor_id=optional(TEXT),
        actor_name=optional(TEXT),
        sealed_actor=optional(BYTES),
        worker=optional(TEXT),
        due_at=optional(INSTANT),
        published_id=optional(TEXT),
        published_digest=optional(TEXT),
        created_at=INSTANT,
        started_at=optional(INSTANT),
        completed_at=optional(INSTANT),
        updated_at=INSTANT,
        sandbox_id=optional(TEXT),
        is_own_sandbox=BOOLEAN._replace(default=sa.false()),
    )
    index("evaluation_runs", "due_at", "due_at")
    table(
        "evaluation_run_scenarios",
        Key("run_id", "key"),
        refers("run_id", "evaluation_runs"),
        run_id=TEXT,
        key=TEXT,
        position=INTEGER,
        document=JSON,
    )
    table(
        "evaluation_results",
        Key("id"),
        refers("run_id", "evaluation_runs"),
        Unique("run_id", "scenario_key", "label", "trial"),
        id=TEXT,
        run_id=TEXT,
        scenario_key=TEXT,
        label=TEXT,
        trial=INTEGER,
        status=TEXT,
        overruling=optional(JSON),
        outline=JSON,
        body=JSON,
        outcome=optional(TEXT),
        replayed_at=optional(INSTANT),
        agent_id=optional(TEXT),
        actor_id=optional(TEXT),
        created_at=INSTANT,
    )
    index(
        "evaluation_results",
        "overruled",
        "run_id",
        sqlite_where=sa.text("overruling IS NOT NULL"),
        postgresql_where=sa.text("overruling IS NOT NULL"),
    )
    index("evaluation_results", "recent", "tenant_id replayed_at id")
    index("evaluation_results", "agent", "agent_id tenant_id replayed_at id outcome actor_id")
    index("evaluation_results", "actor", "actor_id tenant_id replayed_at id outcome agent_id")
    index("evaluation_results", "outcome", "outcome tenant_id replayed_at id agent_id actor_id")


def add_live_scoring() -> None:
    table(
        "live_rules",
        Key("id"),
        refers("agent_id", "agents"),
        Unique("tenant_id", "agent_id", "name"),
        id=TEXT,
        agent_id=TEXT,
        name=TEXT,
        criteria=JSON,
        judge=optional(TEXT),
        sample_rate=DOUBLE,
        daily_cap=DOUBLE,
        quiet_seconds=INTEGER,
        paused=BOOLEAN,
        since=INSTANT,
        round_at=optional(INSTANT),
        problem=optional(TEXT),
        created_at=INSTANT,
    )
    table(
        "live_picks",
        Key("rule_id", "trace_id"),
        refers("rule_id", "live_rules"),
        rule_id=TEXT,
        trace_id=TEXT,
        began_at=INSTANT,
        status=TEXT,
        due_at=INSTANT,
        score=optional(DOUBLE),
    )
    index("live_picks", "due", "rule_id status due_at")
    index("live_picks", "lowest", "rule_id score began_at")
    table(
        "live_tallies",
        Key("rule_id", "minute", "key"),
        refers("rule_id", "live_rules"),
        rule_id=TEXT,
        minute=INTEGER,
        key=TEXT,
        scored=INTEGER,
        passed=INTEGER,
        unscored=INTEGER,
        total=DOUBLE,
    )
    table(
        "live_spend",
        Key("rule_id", "day"),
        refers("rule_id", "live_rules"),
        rule_id=TEXT,
        day=DATE,
        spent=BIGINT,
        held=BIGINT,
        calls=INTEGER,
        refused=INTEGER,
        refused_under=optional(DOUBLE),
    )


def add_catalogs() -> None:
    table(
        "scenario_catalogs",
        Key("id"),
        Unique("tenant_id", "key"),
        id=TEXT,
        key=TEXT,
        document=JSON,
        digest=TEXT,
        source_kind=TEXT,
        source_path=optional(TEXT),
        synced_digest=optional(TEXT),
        synced_at=optional(INSTANT),
        created_at=INSTANT,
        updated_at=INSTANT,
    )
    table(
        "scenario_products",
        Key("id"),
        refers("agent_id", "agents", "SET NULL"),
        refers("parent_id", "scenario_catalogs"),
        Unique("parent_id", "key"),
        parent_id=TEXT,
        agent_id=optional(TEXT),
        id=TEXT,
        key=TEXT,
        position=INTEGER,
        document=JSON,
    )
    table(
        "scenario_sets",
        Key("id"),
        refers("parent_id", "scenario_products"),
        Unique("parent_id", "key"),
        parent_id=TEXT,
        scenario_count=INTEGER,
        id=TEXT,
        key=TEXT,
        position=INTEGER,
        document=JSON,
    )
    table(
        "catalog_scenarios",
        Key("id"),
        refers("parent_id", "scenario_sets"),
        Unique("parent_id", "key"),
        parent_id=TEXT,
        id=TEXT,
        key=TEXT,
        position=INTEGER,
        document=JSON,
    )


def add_github() -> None:
    table(
        "github_installations",
        Key("id"),
        repositories=JSON,
        host=TEXT,
        actor_id=optional(TEXT),
        created_at=INSTANT,
        id=TEXT,
        github_id=BIGINT,
        account_login=TEXT,
        account_type=TEXT,
        html_url=TEXT,
        permissions=JSON,
        status=TEXT,
    )
    index("github_installations", "once", "host github_id", unique=True)
    table(
        "github_connections",
        Key("tenant_id"),
        repositories=JSON,
        host=TEXT,
        actor_id=optional(TEXT),
        created_at=INSTANT,
        login=TEXT,
        scopes=JSON,
    )


def add_sandboxes() -> None:
    table(
        "sandboxes",
        Key("id"),
        id=TEXT,
        backend=TEXT,
        holder=optional(TEXT),
        project_id=optional(TEXT),
        repository=TEXT,
        source=TEXT,
        installation_id=optional(TEXT),
        default_branch=optional(TEXT),
        is_private=BOOLEAN,
        repository_ref=optional(TEXT),
        status=TEXT,
        error_message=optional(TEXT),
        boot_spec=optional(JSON),
        lent_providers=JSON,
        console_url=TEXT,
        trace_key_id=optional(TEXT),
        commit=optional(TEXT),
        branch=optional(TEXT),
        url=optional(TEXT),
        mcp_url=optional(TEXT),
        generation=INTEGER,
        app_models=JSON,
        held_because=optional(TEXT),
        claude_login_user_id=optional(TEXT),
        actor_id=optional(TEXT),
        is_released=BOOLEAN,
        created_at=INSTANT,
        ready_at=optional(INSTANT),
        expires_at=INSTANT,
    )
    index("sandboxes", "held", "is_released expires_at")
    index("sandboxes", "recent", "tenant_id created_at")
    table(
        "sandbox_holders", Key("process_id"), process_id=TEXT, holder_id=TEXT, host=TEXT, port=INTEGER, seen_at=INSTANT
    )
    table(
        "sandbox_browsers",
        Key("id"),
        refers("sandbox_id", "sandboxes"),
        id=TEXT,
        sandbox_id=TEXT,
        mode=TEXT,
        capabilities=JSON,
        origin=TEXT,
        status=TEXT,
        error_message=optional(TEXT),
        sealed_start=optional(BYTES),
        driver_run_id=optional(TEXT),
        drivers=INTEGER,
        holder=optional(TEXT),
        held_until=optional(INSTANT),
        minutes=optional(INTEGER),
        created_at=INSTANT,
        started_at=optional(INSTANT),
        stops_at=INSTANT,
        stopped_at=optional(INSTANT),
    )
    index("sandbox_browsers", "recent", "sandbox_id created_at")
    index("sandbox_browsers", "driver_run_id", "driver_run_id")
    table(
        "code_sessions",
        Key("id"),
        id=TEXT,
        sandbox_id=TEXT,
        runner=TEXT,
        model=optional(TEXT),
        credential_mode=TEXT,
        prompt=TEXT,
        status=TEXT,
        error_message=optional(TEXT),
        result=optional(TEXT),
        exit_status=optional(INTEGER),
        num_turns=optional(INTEGER),
        duration_ms=optional(DOUBLE),
        total_cost_usd=optional(DOUBLE),
        input_tokens=optional(INTEGER),
        output_tokens=optional(INTEGER),
        event_count=INTEGER,
        dropped_events=INTEGER,
        diff=optional(TEXT),
        diff_truncated=BOOLEAN,
        diff_error=optional(TEXT),
        actor_id=optional(TEXT),
        started_by=optional(TEXT),
        created_at=INSTANT,
        started_at=optional(INSTANT),
        finished_at=optional(INSTANT),
    )
    index("code_sessions", "recent", "sandbox_id created_at")
    table("code_events", Key("code_session_id", "number"), code_session_id=TEXT, number=INTEGER, body=JSON)
    table(
        "claude_logins",
        Key("sandbox_id"),
        sandbox_id=TEXT,
        user_id=TEXT,
        status=TEXT,
        error_message=optional(TEXT),
        expires_at=INSTANT,
    )
    table(
        "pull_requests",
        Key("id"),
        id=TEXT,
        subject=TEXT,
        sandbox_id=TEXT,
        code_session_id=optional(TEXT),
        repository=TEXT,
        repository_url=TEXT,
        branch=TEXT,
        base_branch=TEXT,
        title=TEXT,
        body=TEXT,
        status=TEXT,
        operation=TEXT,
        attempt=TEXT,
        request=JSON,
        sealed_publisher=optional(BYTES),
        actor_id=optional(TEXT),
        error_code=optional(TEXT),
        error_message=optional(TEXT),
        head_commit=optional(TEXT),
        base_commit=optional(TEXT),
        files=JSON,
        pending_commit=optional(TEXT),
        number=optional(INTEGER),
        url=optional(TEXT),
        state=optional(TEXT),
        state_read_at=optional(INSTANT),
        created_at=INSTANT,
        moved_at=INSTANT,
    )
    index("pull_requests", "of", "tenant_id subject created_at")


def add_projects() -> None:
    table(
        "projects",
        Key("id"),
        refers("agent_id", "agents", "SET NULL"),
        refers("evaluation_id", "evaluations", "SET NULL"),
        id=TEXT,
        name=TEXT,
        repository=TEXT,
        source=TEXT,
        default_ref=optional(TEXT),
        start_url=TEXT,
        preflight=JSON,
        has_console=BOOLEAN,
        confirmed_at=optional(INSTANT),
        sandbox_id=optional(TEXT),
        console_url=TEXT,
        agent_id=optional(TEXT),
        evaluation_id=optional(TEXT),
        synced_agent=optional(TEXT),
        replays_at_once=INTEGER,
        app_models=optional(JSON),
        schema_tools=JSON,
        tools_chosen_at=optional(INSTANT),
        install_branch=optional(TEXT),
        actor_id=optional(TEXT),
        created_at=INSTANT,
        updated_at=INSTANT,
    )
    index("projects", "recent", "tenant_id created_at")
    table(
        "project_secrets",
        Key("project_id", "name"),
        refers("project_id", "projects"),
        project_id=TEXT,
        name=TEXT,
        kind=TEXT,
        source=TEXT,
        plain=optional(TEXT),
        set_by=optional(TEXT),
        updated_at=INSTANT,
    )
    table(
        "project_setups",
        Key("project_id"),
        refers("project_id", "projects"),
        project_id=TEXT,
        auto=BOOLEAN,
        automatic_runs=INTEGER,
        failure=optional(TEXT),
        skipped_because=optional(TEXT),
        run_id=optional(TEXT),
        may_boot=BOOLEAN,
        has_retried=BOOLEAN,
        asked=JSON,
    )
    index("project_setups", "run_id", "run_id")
    table(
        "explorations",
        Key("id"),
        refers("evaluation_id", "evaluations"),
        refers("project_id", "projects"),
        refers("recording_id", "recordings", "SET NULL"),
        id=TEXT,
        project_id=optional(TEXT),
        evaluation_id=optional(TEXT),
        source=TEXT,
        status=TEXT,
        budget=JSON,
        usage=JSON,
        stop_reason=optional(TEXT),
        summary=optional(TEXT),
        error_message=optional(TEXT),
        sandbox_id=optional(TEXT),
        run_id=optional(TEXT),
        recording_id=optional(TEXT),
        actor_id=optional(TEXT),
        actor_name=optional(TEXT),
        created_at=INSTANT,
        started_at=optional(INSTANT),
        finished_at=optional(INSTANT),
    )
    index("explorations", "evaluation_id", "evaluation_id")
    index("explorations", "project_id", "project_id")
    index("explorations", "recent", "tenant_id created_at")
    index("explorations", "recording_id", "recording_id")
    table(
        "exploration_candidates",
        Key("exploration_id", "id"),
        refers("exploration_id", "explorations"),
        exploration_id=TEXT,
        id=INTEGER,
        state=TEXT,
        verdict=TEXT,
        missing_tools=JSON,
        byte_size=INTEGER,
        scenario_id=optional(TEXT),
        prompt=TEXT,
        group=optional(TEXT),
        notes=optional(TEXT),
        expectations=JSON,
        provenance=JSON,
    )
    table(
        "evaluation_repositories",
        Key("evaluation_id"),
        refers("evaluation_id", "evaluations"),
        evaluation_id=TEXT,
        repository=TEXT,
        ref=optional(TEXT),
    )
    table(
        "fixes",
        Key("code_session_id"),
        code_session_id=TEXT,
        sandbox_id=TEXT,
        evaluation_id=TEXT,
        run_id=TEXT,
        item=JSON,
        brief=TEXT,
        previous_code_session_id=optional(TEXT),
        status=TEXT,
        error_message=optional(TEXT),
        needs_review=BOOLEAN,
        verified_files=JSON,
        verification_run_id=optional(TEXT),
        full_run_id=optional(TEXT),
        actor_id=optional(TEXT),
        actor_name=optional(TEXT),
        sealed_actor=optional(BYTES),
        created_at=INSTANT,
    )
    index("fixes", "run", "run_id")
    index("fixes", "sandbox", "sandbox_id")


def add_alerts() -> None:
    table(
        "alert_channels",
        Key("id"),
        Unique("tenant_id", "name"),
        id=TEXT,
        name=TEXT,
        kind=TEXT,
        host=optional(TEXT),
        addresses=JSON,
        paused=BOOLEAN,
        console_url=TEXT,
        console_mount=TEXT,
        old_secret_until=optional(INSTANT),
        round_at=optional(INSTANT),
        paced_until=INSTANT,
        created_at=INSTANT,
    )
    table(
        "alert_notices",
        Key("channel_id", "id"),
        refers("channel_id", "alert_channels"),
        channel_id=TEXT,
        id=TEXT,
        type=TEXT,
        input_request_id=optional(TEXT),
        is_waiting=BOOLEAN,
        content=optional(JSON),
        created_at=INSTANT,
    )
    index("alert_notices", "waiting", "channel_id is_waiting created_at")
    table(
        "alert_deliveries",
        Key("id"),
        refers("channel_id", "alert_channels"),
        id=TEXT,
        channel_id=TEXT,
        type=TEXT,
        title=TEXT,
        path=TEXT,
        content=optional(JSON),
        status=TEXT,
        attempts=INTEGER,
        outcome=optional(TEXT),
        created_at=INSTANT,
        attempted_at=optional(INSTANT),
    )
    index("alert_deliveries", "recent", "channel_id created_at")
    table(
        "alerts",
        Key("id"),
        Unique("tenant_id", "name"),
        id=TEXT,
        name=TEXT,
        condition=JSON,
        channel_ids=optional(JSON),
        paused=BOOLEAN,
        value=optional(DOUBLE),
        samples=INTEGER,
        checked_at=optional(INSTANT),
        firing_since=optional(INSTANT),
        recovers_at=optional(INSTANT),
        recovered_at=optional(INSTANT),
        relapses=INTEGER,
        created_at=INSTANT,
    )


def add_upkeep() -> None:
    table("retention_limits", Key("tenant_id"), limits=JSON)
    table(
        "erasures",
        Key("id"),
        id=TEXT,
        end_user=optional(TEXT),
        status=TEXT,
        counts=JSON,
        kept=JSON,
        files_rewritten=optional(BOOLEAN),
        requested_by=optional(TEXT),
        created_at=INSTANT,
        finished_at=optional(INSTANT),
    )
    index("erasures", "recent", "tenant_id created_at")
