from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, Field, StringConstraints

from pilothouse.core.text import Text

MOST_SECRETS = 200
Source = Literal["value", "organization_key", "setup_assistant"]


class SecretValue(BaseModel):
    value: str | None = Field(None, repr=False)
    source: Source = "value"
    consent: bool = Field(False, description="That the repository's code may read the organization's key")
    secret: bool = Field(True, description="If not, the value is listed, and is masked nowhere")


class GivenSecret(SecretValue):
    name: Annotated[Text, StringConstraints(strip_whitespace=True)]


GivenSecrets = Annotated[list[GivenSecret], Field(max_length=MOST_SECRETS)]


class SecretsChange(BaseModel):
    secrets: GivenSecrets


class SecretRow(BaseModel):
    name: str
    kind: str
    source: Source
    value: str | None = Field(description="Only of a variable that is not secret")
    too_short_to_mask: bool = Field(description="A secret that traces and pages may show")
    set_by: str | None
    updated_at: datetime


class SecretWarning(BaseModel):
    name: str
    code: Literal["live_key", "short_value", "master_key", "ordinary_text"]
    message: str


class SecretList(BaseModel):
    secrets: list[SecretRow]


class SavedSecrets(SecretList):
    warnings: list[SecretWarning]


class SavedSecret(BaseModel):
    secret: SecretRow
    warnings: list[SecretWarning]


class SecretVerdict(BaseModel):
    name: str
    refusal: str | None
    warnings: list[SecretWarning]
    organization_key: bool = Field(description="Whether the organization stores a key that it could use")


class SecretVerdicts(BaseModel):
    secrets: list[SecretVerdict]


class Dotenv(BaseModel):
    text: str = Field(max_length=1_000_000, repr=False)


class DotenvSecrets(BaseModel):
    secrets: list[GivenSecret]
    left_out: list[str] = Field(description="Why each of the others is")
