from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints, model_validator

from pilothouse.core.text import Text
from pilothouse.github.refs import Ref

MOST_FILES = 300

Operation = Literal["create", "update", "open", "regular"]
RefusalCode = Literal[
    "github_folder",
    "symlink",
    "submodule",
    "too_large",
    "secret",
    "credentials",
    "bad_name",
    "unreadable",
    "not_allowed",
    "not_read",
]


def _checked_branch(name: str) -> str:
    if name == "HEAD" or name.startswith("refs/"):
        raise ValueError("give the branch's own name, such as fix/refunds")
    return name


FilePath = Annotated[Text, Field(min_length=1, max_length=4096)]
Pattern = Annotated[Text, StringConstraints(strip_whitespace=True, max_length=500)]
Title = Annotated[Text, Field(max_length=256), AfterValidator(lambda text: " ".join(text.split()))]
Prose = Annotated[Text, StringConstraints(strip_whitespace=True, max_length=50_000)]
CodeSessionId = Annotated[Text, Field(max_length=100)]


class PreviewRequest(BaseModel):
    allowlist: list[Pattern] | None = Field(None, max_length=50, description="Read only these, such as `app/**`.")
    code_session_id: CodeSessionId | None = None


class PreviewedFile(BaseModel):
    path: str
    status: Literal["added", "modified", "deleted"]
    size: int | None
    required: bool = False
    # A project's boot wrote it, so it belongs in the install pull request.
    installed: bool = False
    # A file has either these two, or a digest and a diff.
    refusal: str | None = None
    refusal_code: RefusalCode | None = None
    digest: str | None = None
    diff: str | None = None


class ChangesPreview(BaseModel):
    base_commit: str
    base_branch: str | None
    files: list[PreviewedFile]
    # How many more files were changed, and are neither read nor listed.
    unlisted: int
    # What the code session adds to the description, if every file that may go does.
    evidence: str | None


class ChosenFile(BaseModel):
    path: FilePath
    digest: Annotated[Text, Field(max_length=100)]


class PatchRequest(BaseModel):
    files: list[ChosenFile] = Field([], max_length=MOST_FILES, description="Each with its digest from the preview.")
    title: Title = ""
    body: Prose = ""
    code_session_id: CodeSessionId | None = Field(None, description="A verified one adds its evidence.")


class PublishRequest(PatchRequest):
    branch: Annotated[Ref, AfterValidator(_checked_branch)] | None = None
    message: Prose = Field("", description="The commit's. An update needs one; else the title serves.")
    update: bool = Field(False, description="Publish `files` onto the last pull request's branch.")
    open: bool = Field(False, description="Open a draft pull request for a branch that was published without one.")
    regular: bool = Field(False, description="The same, but not as a draft.")

    @property
    def operation(self) -> Operation:
        return "regular" if self.regular else "open" if self.open else "update" if self.update else "create"

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.operation in ("open", "regular"):
            if self.update or self.files:
                raise ValueError("open and regular are for a branch that is already published, and take no files")
        elif not self.files:
            raise ValueError("choose at least one file")
        elif self.update and not self.message:
            raise ValueError("an update needs a commit message")
        elif not self.update and not (self.title and self.branch):
            raise ValueError("a pull request needs a title and a branch")
        return self


class PullRequestRow(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: str
    sandbox_id: str
    code_session_id: str | None
    repository: str
    branch: str
    base_branch: str
    title: str
    body: str
    # Of the last publish.
    status: Literal["queued", "running", "published", "failed"]
    operation: Operation
    error_code: str | None
    error_message: str | None
    # None until the branch exists.
    head_commit: str | None
    base_commit: str | None
    compare_url: str | None
    paths: list[str]
    # None until the pull request exists.
    number: int | None
    url: str | None
    state: Literal["draft", "open", "closed", "merged"] | None
    created_at: datetime
    moved_at: datetime


class PullRequestReply(BaseModel):
    pull_request: PullRequestRow


class Publishing(BaseModel):
    pull_request: PullRequestRow | None
    # The last whose branch exists, which an update goes to. It is `pull_request`, unless that got no branch.
    published: PullRequestRow | None
    available: bool
    unavailable_because: str | None
    patch_available: bool
