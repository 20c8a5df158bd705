"""Well-known servers. Each package is pinned, so that a click never runs code that was published since."""

from pydantic import BaseModel, Field, computed_field

# Stands for a folder of the server's own, inside the data folder.
FOLDER = "{folder}"

_REFERENCE_SERVERS = "https://github.com/modelcontextprotocol/servers/tree/main/src"


class CatalogEntry(BaseModel):
    key: str
    name: str
    description: str
    categories: list[str]
    docs_url: str
    first_party: bool = Field(True, description="Published by the MCP project, or by the makers of what it serves")
    url: str | None = None
    command: str | None = None
    args: list[str] = []
    env: dict[str, str] = {}
    credentials: dict[str, str] = Field({}, description="The headers or variables that it needs, each with an example")
    tools: list[str] = []
    # Run in its folder before it first starts.
    prepare: list[str] = Field([], exclude=True)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def requires_credentials(self) -> bool:
        return bool(self.credentials)


def _names(text: str, prefix: str = "") -> list[str]:
    return [prefix + name for name in text.split()]


_ENTRIES = [
    CatalogEntry(
        key="filesystem",
        name="Filesystem",
        description="Reads and writes files in a folder of its own. Change its arguments to give it yours.",
        categories=["files"],
        docs_url=f"{_REFERENCE_SERVERS}/filesystem",
        command="npx",
        args=["-y", "@modelcontextprotocol/server-filesystem@2026.8.31", FOLDER],
        tools=_names(
            """read_file read_text_file read_media_file read_multiple_files write_file edit_file create_directory
            list_directory list_directory_with_sizes directory_tree move_file search_files get_file_info
            list_allowed_directories"""
        ),
    ),
    CatalogEntry(
        key="git",
        name="Git",
        description="Reads and commits to a repository of its own. Change its arguments to give it yours.",
        categories=["development"],
        docs_url=f"{_REFERENCE_SERVERS}/git",
        command="uvx",
        args=["mcp-server-git==2026.10.19", "--repository", FOLDER],
        prepare=["git", "init"],
        tools=_names(
            "status diff_unstaged diff_staged diff commit add reset log create_branch checkout show branch", "git_"
        ),
    ),
    CatalogEntry(
        key="memory",
        name="Knowledge graph",
        description="Keeps people, things and their relations in a file that all the agents with it share.",
        categories=["memory"],
        docs_url=f"{_REFERENCE_SERVERS}/memory",
        command="npx",
        args=["-y", "@modelcontextprotocol/server-memory@2026.8.31"],
        env={"MEMORY_FILE_PATH": f"{FOLDER}/memory.jsonl"},
        tools=_names(
            """create_entities create_relations add_observations delete_entities delete_observations delete_relations
            read_graph search_nodes open_nodes"""
        ),
    ),
    CatalogEntry(
        key="sequential-thinking",
        name="Sequential thinking",
        description="Lets a model work through a problem in steps that it can revise.",
        categories=["reasoning"],
        docs_url=f"{_REFERENCE_SERVERS}/sequentialthinking",
        command="npx",
        args=["-y", "@modelcontextprotocol/server-sequential-thinking@2026.8.31"],
        tools=["sequentialthinking"],
    ),
    CatalogEntry(
        key="fetch",
        name="Fetch as Markdown",
        description="Turns web pages into Markdown. Unlike the toolbox's fetch, it can reach private addresses.",
        categories=["web"],
        docs_url=f"{_REFERENCE_SERVERS}/fetch",
        command="uvx",
        args=["mcp-server-fetch==2026.10.24"],
        tools=["fetch"],
    ),
    CatalogEntry(
        key="playwright",
        name="Playwright",
        description="Drives this machine's Chrome, unseen. It can reach private addresses and run the model's code.",
        categories=["web", "automation"],
        docs_url="https://github.com/microsoft/playwright-mcp",
        command="npx",
        args=["-y", "@playwright/mcp@0.0.88", "--headless", "--isolated", "--output-dir", FOLDER],
        tools=_names(
            """close resize console_messages handle_dialog emulate_media evaluate file_upload drop find fill_form
            press_key type navigate navigate_back network_requests network_request run_code_unsafe take_screenshot
            snapshot click drag hover select_option tabs wait_for""",
            "browser_",
        ),
    ),
    CatalogEntry(
        key="github",
        name="GitHub",
        description="Repositories, issues and pull requests, through the server that GitHub hosts.",
        categories=["development"],
        docs_url="https://github.com/github/github-mcp-server",
        url="https://api.githubcopilot.com/mcp/",
        credentials={"Authorization": "Bearer github_pat_…"},
    ),
    CatalogEntry(
        key="slack",
        name="Slack",
        description="Reads the channels and threads that a bot is in.",
        categories=["communication"],
        docs_url="https://github.com/korotovsky/slack-mcp-server",
        first_party=False,
        command="npx",
        args=["-y", "slack-mcp-server@1.3.0", "--transport", "stdio"],
        credentials={"SLACK_MCP_XOXB_TOKEN": "xoxb-…"},
    ),
    CatalogEntry(
        key="postgres",
        name="PostgreSQL",
        description="Runs SQL through DBHub, on Node.js 22.5 or later. Give it a database user that can only read.",
        categories=["data"],
        docs_url="https://github.com/bytebase/dbhub",
        first_party=False,
        command="npx",
        args=["-y", "@bytebase/dbhub@2.1.0", "--transport", "stdio"],
        credentials={"DSN": "postgres://reader:…@host/database"},
    ),
]
CATALOG = {entry.key: entry for entry in _ENTRIES}
