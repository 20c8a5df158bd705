"""A line for each command. After `<` comes its standard input, which is otherwise a password."""

from benchmarks.everything.operation import Phase

READS = """
status
audit
doctor
openapi
traces list
traces get {long_trace}
traces export --agent observed-0
agents list
agents versions {agent}
requests list
alerts list
channels list
channels history
evals list
evals runs {evaluation}
evals report {evaluation_run}
catalogs list
catalogs export long
projects list
secrets list {project}
explorations list
sandboxes list
sandboxes logs {sandbox}
code list {sandbox}
code show {sandbox} {code_session}
fixes list {evaluation}
data space
data retention
data redact
keys list
users list
"""
WRITES = """
login --key {key}
logout
init {shop} --dry-run
traces import traces.json
requests answer {question} Yes
requests decline {question}
alerts add Spend cost 5000000
alerts pause Spend
alerts resume Spend
channels add Pager webhook < {receiver}
channels test Pager
channels pause Pager
channels resume Pager
evals run suite.json --agent {agent}
evals import report.json --agent Reporter --suite CI
catalogs import catalog.json
catalogs run long --product desk --set set1 --keys s1 --wait
projects create acme/tiny --name Another
projects boot Another --yes
projects target {project} --app-assistant
projects sign-in {project} --login-url /login --login ada
secrets set {project} TYPED
secrets import {project} secrets.env
explorations submit candidates.json --project {project}
code connect codex < sk-proj-made-up-for-timing-4410
code run {sandbox} 'Add notes'
code cancel {sandbox} {code_session}
sandboxes diff {sandbox}
sandboxes patch {sandbox} --output changes.patch
sandboxes browser {sandbox} --stop
sandboxes restart {sandbox}
sandboxes start acme/tiny
data erase user-2 --yes
keys create --name Typed
users create typed@example.com --role member --password-stdin
users set-role typed@example.com viewer
users reset-password typed@example.com --password-stdin
backup backup.tar
restore backup.tar --check
"""
REMOVALS = """
alerts remove Spend
channels remove Pager
secrets remove {project} TYPED
projects delete Another --yes
sandboxes stop {spare_sandbox}
keys revoke {spare_key}
users remove typed@example.com
"""
LINES = {phase: text.strip().splitlines() for phase, text in zip(Phase, (READS, WRITES, REMOVALS), strict=True)}
