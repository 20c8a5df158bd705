"""What to do about a replay that raised."""

import re

# By the error's code, or else by its words. The first that applies wins.
_ADVICE = [
    (codes.split(), re.compile(words), advice)
    for codes, words, advice in [
        (
            "untraced",
            r"none of its spans came back",
            "This says nothing of the agent. Have the target continue the trace in the traceparent header and export "
            "its spans to this console, or name its tool_calls in its reply.",
        ),
        (
            "bad_target",
            r"^a target answers with",
            "Check the target's address, its headers and the shape of its reply. The Test button on the agent's "
            "Target tab tries it.",
        ),
        (
            "unscripted_approval",
            r"\bapprovals?\b",
            "The agent asked for an approval that the scenario does not script, and a replay never gives one by "
            "itself. If the call is right, approve or decline the tool under the scenario's approvals. If it is not, "
            "say in the instructions when to use that tool.",
        ),
        (
            "unscripted_question",
            r"unscripted|scripted answer|(?:not|n't) script|scripts no|asked a question",
            "The agent asked a question that the scenario has no answer for. Add one to the scenario's answers, or, "
            "if it should not need to ask, put the missing detail in the prompt or the instructions.",
        ),
        (
            "cost_limit",
            r"spending cap|cost cap|max_cost",
            "The run reached its spending cap, which says nothing of the agent. Raise the cap, or run fewer "
            "scenarios, models or trials.",
        ),
        (
            "side_effects",
            r"neither stubbed nor live",
            "The agent called a tool that changes something, which a replay never does unasked. Give the tool a stub, "
            "or list it among the evaluation's live tools.",
        ),
        (
            "turn_limit",
            r"turn limit|too many turns|recursion limit",
            "The agent kept calling tools and never answered. Look in the trace for the call that it repeats, and say "
            "in the instructions when to stop.",
        ),
        (
            "no_credit",
            r"\b402\b|out of credit|insufficient_quota|credit balance",
            "The provider's account is out of credit. Add credit there or use another key, and run again.",
        ),
        (
            "invalid_credentials missing_credentials credentials_unresolved",
            r"\b40[13]\b|credential|api[ _-]?key|unauthori[sz]ed|authentication|has no key|refused the key",
            "Check the credentials for this model's provider: the key is missing, wrong, or not allowed to use the "
            "model. Then run again.",
        ),
        (
            "unknown_model",
            r"\b404\b|unknown model|no model named|model_not_found|model\b.{0,80}\b(?:not found|does not exist)",
            "Check the model name, and the address that is called. If the name alone picks the wrong provider, put "
            "the provider in front, as in ollama/qwen3:8b.",
        ),
        (
            "rate_limited",
            r"\b(?:429|529)\b|rate.?limit|throttl|overloaded|too many requests",
            "The provider is throttling requests. Run again later, replay fewer scenarios at once, or raise the "
            "account's rate limit.",
        ),
        (
            "timeout time_limit",
            r"time[d ]*out|\bin time\b|took longer|time limit|deadline",
            "The replay timed out. Look in its trace for a slow tool or a loop of calls, and fix that, choose a "
            "faster model or allow more time.",
        ),
        (
            "context_too_long",
            r"context (?:length|window|size)|too long for|prompt is too long",
            "The input outgrew the model's context. Shorten the history or the tools' results, or choose a model "
            "with a larger context.",
        ),
        (
            "unreachable wrong_address address_refused provider_unavailable",
            r"cannot reach|connect(?:ion)? ?(?:error|refused|reset)|\b50[0234]\b",
            "The model or the target did not answer properly. Check its address and that it is up, and run again.",
        ),
    ]
]
_OTHERWISE = "The replay raised before it could answer. Read the error and the trace, fix the cause, and run again."


def advice_for(error: str, code: object = None) -> str:
    said = error[:2000].lower()
    by_code = (advice for codes, _, advice in _ADVICE if code in codes)
    by_words = (advice for _, words, advice in _ADVICE if words.search(said))
    return next(by_code, None) or next(by_words, _OTHERWISE)
