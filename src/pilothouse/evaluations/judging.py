"""The console's judge: which model it is, on whose credentials, and the criteria that it writes."""

from typing import TYPE_CHECKING

from sqlalchemy import select

from pilothouse.access.platform import Platform
from pilothouse.agents.providers.credentials import find_endpoint, provider_names, what_to_set
from pilothouse.agents.records import find_agent
from pilothouse.core.errors import Invalid
from pilothouse.evaluations.generations import Traffic
from pilothouse.evaluations.judge_calls import JudgeCalls
from pilothouse.evaluations.models import Evaluation, EvaluationRun
from pilothouse.evaluations.terms import Terms
from pilothouse.llm.endpoints import BUILT_IN, Endpoint, label_of
from pilothouse.llm.failures import ModelFailure
from pilothouse.scoring.candidates import candidate_of
from pilothouse.scoring.judge import Judge
from pilothouse.scoring.model_judge import PROVIDERS
from pilothouse.scoring.results import JudgeUsage
from pilothouse.scoring.scenarios import Criterion

if TYPE_CHECKING:
    from pilothouse.evaluations.feature import Evaluations

EXAMPLES = 5
_NO_JUDGE = (
    "A judge needs a model, and no provider has credentials for one. Add a key for Anthropic, OpenAI or OpenRouter, "
    "or an Ollama host, under Settings → Providers. Or name a model of a host that you saved, as host/model."
)


def judge_provider(platform: Platform, tenant_id: str) -> tuple[str | None, bool]:
    """The first provider with credentials, and whether reading some failed before one was found."""
    try:
        endpoint = _first_endpoint(platform, tenant_id)
    except Invalid:
        return None, True
    return endpoint.provider if endpoint else None, False


def judge_name(platform: Platform, tenant_id: str, evaluation: Evaluation) -> str | None:
    return None if evaluation.judge_kind == "rules" else judge_model(platform, tenant_id, evaluation.judge_model)


def judge_model(platform: Platform, tenant_id: str, typed: str | None) -> str:
    """As `provider/model`. A name runs on the provider that it implies, or else on the judge's own."""
    named = candidate_of(typed, "", provider_names(platform, tenant_id)) if typed else None
    if named and named.provider and _endpoint(platform, tenant_id, named.provider):
        return f"{named.provider}/{named.model}"
    first = _first_endpoint(platform, tenant_id)
    if named and named.provider and not (first and _may_serve(first, named.label, named.model)):
        raise Invalid(
            f"The judge {named.label} cannot be called. {what_to_set(platform, named.provider)}", code="no_judge"
        )
    if first is None:
        raise Invalid(_NO_JUDGE, code="no_judge")
    return f"{first.provider}/{typed or BUILT_IN[first.provider].models[0]}"


def console_judge(evaluations: "Evaluations", tenant_id: str, name: str, attributes: dict[str, str]) -> Judge:
    """For the runs loop. Each of its calls leaves a priced trace with these attributes."""
    return Judge(name, JudgeCalls(evaluations.runs, tenant_id, name, attributes).ask)


async def define_criteria(evaluations: "Evaluations", judge: Judge, run: EvaluationRun) -> list[Criterion]:
    """The criteria that the run is held to. The judge writes its own once, and `run` is brought up to date."""
    terms = Terms.model_validate(run.terms)
    if terms.judge_kind != "judge_defined" or _has_judged(terms.criteria):
        return terms.criteria
    instructions, examples = await evaluations.runs.in_worker(_material, evaluations, run)
    written, usage = await judge.write_criteria(instructions, examples)
    return await evaluations.runs.in_worker(_save_criteria, evaluations.platform, run, written, usage)


def _first_endpoint(platform: Platform, tenant_id: str) -> Endpoint | None:
    return next(filter(None, (_endpoint(platform, tenant_id, provider) for provider in PROVIDERS)), None)


def _endpoint(platform: Platform, tenant_id: str, provider: str) -> Endpoint | None:
    from cryptography.exceptions import InvalidTag

    try:
        return find_endpoint(platform, tenant_id, None, provider)[1]
    except (ModelFailure, InvalidTag) as error:
        advice = error.message if isinstance(error, ModelFailure) else "Save its key again under Settings → Providers."
        raise Invalid(
            f"The credentials for {label_of(provider)} could not be read. {advice}", code="no_judge"
        ) from None


def _may_serve(endpoint: Endpoint, typed: str, model: str) -> bool:
    """OpenRouter has every maker's models, and a host at another address may have any."""
    return "/" in typed if endpoint.provider == "openrouter" else typed == model and not endpoint.is_providers_own


def _has_judged(criteria: list[Criterion]) -> bool:
    return any(criterion.type == "llm_judge" for criterion in criteria)


def _material(evaluations: "Evaluations", run: EvaluationRun) -> tuple[str, list[tuple[str, str]]]:
    with evaluations.platform.database.read(run.tenant_id) as session:
        agent = find_agent(session, session.get_one(Evaluation, run.evaluation_id).agent_id)
    recent = Traffic(evaluations.traces, run.tenant_id, agent.id).newest(EXAMPLES)
    return agent.instructions or agent.description or "", [
        (each.scenario.prompt, each.replay.answer) for each in recent
    ]


def _save_criteria(
    platform: Platform, run: EvaluationRun, written: list[Criterion], usage: JudgeUsage
) -> list[Criterion]:
    """Of two first runs at once, both take the criteria that were saved first."""
    with platform.database.write(run.tenant_id) as session:
        evaluation = session.scalars(select(Evaluation).filter_by(id=run.evaluation_id).with_for_update()).one()
        criteria = [Criterion.model_validate(each) for each in evaluation.criteria]
        if written and not _has_judged(criteria):
            criteria += [each for each in written if all(each.key != own.key for own in criteria)]
            evaluation.criteria = [each.model_dump(mode="json") for each in criteria]
        terms = Terms.model_validate(run.terms)
        terms.criteria = criteria if _has_judged(criteria) else terms.criteria
        stored = session.get_one(EvaluationRun, run.id)
        stored.terms = run.terms = terms.model_dump(mode="json")
        stored.judge_usage = run.judge_usage = usage.model_dump(mode="json")
        platform.events.publish(run.tenant_id, "evaluation", evaluation.id, session=session)
    return terms.criteria
