"""Each part is made once for a data folder, through the operations that a user's requests would call."""

import threading
import time
from importlib.resources import files

from sqlalchemy import select

from pilothouse.access.caller import Caller
from pilothouse.agents.models import Agent
from pilothouse.app.console import Pilothouse
from pilothouse.app.demo.alerts import add_alerts
from pilothouse.app.demo.assistant import next_assistant_turn
from pilothouse.app.demo.models import HASTY_NAME, SCRIPTED_NAME
from pilothouse.app.demo.scoring.hasty import next_hasty_turn
from pilothouse.app.demo.support.script import next_turn
from pilothouse.assistant.availability import DEMO_PROVIDER
from pilothouse.catalogs.editing import import_catalogs
from pilothouse.catalogs.schemas import CatalogImport
from pilothouse.evaluations.editing import create_evaluation
from pilothouse.evaluations.feature import Evaluations
from pilothouse.evaluations.live.rules import create_rule
from pilothouse.evaluations.live.schemas import NewRule
from pilothouse.evaluations.models import UNFINISHED, EvaluationRun
from pilothouse.evaluations.run_schemas import Selection
from pilothouse.evaluations.running.starting import start_evaluation_run
from pilothouse.evaluations.schemas import NewEvaluation
from pilothouse.scoring.scenarios import Criterion

# Long enough for the server to begin listening first.
_AFTER_SECONDS = 0.3
_POLL_SECONDS = 0.1
_LIVE_CRITERIA = [
    Criterion(key="answered", type="response_present"),
    Criterion(key="full_answer", type="min_length", config={"chars": 140}),
    Criterion(key="quick", type="max_latency_ms", config={"ms": 4000}),
    Criterion(key="concise", type="token_budget", config={"output_tokens": 400}),
]


def add_scoring_soon(console: Pilothouse, caller: Caller) -> None:
    timer = threading.Timer(_AFTER_SECONDS, _add_scoring, [console, caller])
    timer.daemon = True
    timer.start()


def _add_scoring(console: Pilothouse, caller: Caller) -> None:
    from pilothouse.app.demo.scripted import ScriptedModel

    console.add_model(ScriptedModel(SCRIPTED_NAME, next_turn, 0.05, word_seconds=0))
    console.add_model(ScriptedModel(HASTY_NAME, next_hasty_turn, 0.02, word_seconds=0))
    console.add_model(ScriptedModel(str(DEMO_PROVIDER.default_model), next_assistant_turn, 0.15, word_seconds=0))
    evaluations = console.evaluations
    evaluations.runs.declarations.sync(caller.tenant_id)
    for name, add in {"alerts": add_alerts, "catalog": _add_catalog, "suite": _add_suite, "rule": _add_rule}.items():
        # So that what the user deletes stays deleted.
        made = console.platform.settings.data_dir / f"{name}.made"
        if not made.exists():
            made.touch()
            add(evaluations, caller)


def _add_catalog(evaluations: Evaluations, caller: Caller) -> None:
    import_catalogs(evaluations.platform, caller, CatalogImport(document=_text_of("catalog.yml")))


def _add_suite(evaluations: Evaluations, caller: Caller) -> None:
    new = NewEvaluation(
        agent_id=_agent_id(evaluations, caller, "Shop Support"),
        name="Shop questions",
        scenarios_text=_text_of("suite.yml"),
        compare_models=[SCRIPTED_NAME, HASTY_NAME],
        stubbed_tools=["refund_order"],
    )
    evaluation = create_evaluation(evaluations, caller, new)
    for _ in range(2):
        run = start_evaluation_run(evaluations, caller, evaluation.id, Selection())
        while _is_under_way(evaluations, run):
            time.sleep(_POLL_SECONDS)


def _add_rule(evaluations: Evaluations, caller: Caller) -> None:
    new = NewRule(
        agent_id=_agent_id(evaluations, caller, "SupportDesk.track_order"),
        name="Answer quality",
        criteria=_LIVE_CRITERIA,
        sample_rate=0.5,
        quiet_seconds=2,
        look_back_hours=48,
    )
    create_rule(evaluations, caller, new)


def _text_of(name: str) -> str:
    return (files(__package__) / name).read_text(encoding="utf-8")


def _agent_id(evaluations: Evaluations, caller: Caller, name: str) -> str:
    """An observed agent is registered a moment after its first trace."""
    while True:
        with evaluations.platform.database.read(caller.tenant_id) as session:
            if found := session.scalar(select(Agent.id).filter_by(name=name)):
                return found
        time.sleep(_POLL_SECONDS)


def _is_under_way(evaluations: Evaluations, run: EvaluationRun) -> bool:
    with evaluations.platform.database.read(run.tenant_id) as session:
        return session.scalar(select(EvaluationRun.status).filter_by(id=run.id)) in UNFINISHED
