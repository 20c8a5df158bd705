from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field, StringConstraints

from pilothouse.core.text import Text, storable

_Line = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000), AfterValidator(storable)
]
_Selector = Annotated[
    Annotated[Text, StringConstraints(max_length=500)] | None,
    AfterValidator(lambda selector: (selector or "").strip() or None),
    Field(description="A CSS selector, where the field cannot be found without one."),
]


class Account(BaseModel):
    login_url: _Line = Field(description="A path of the app, such as /login.")
    login: _Line
    password: Annotated[Text, StringConstraints(max_length=1000)] | None = Field(
        None, repr=False, description="A blank one keeps the saved one."
    )
    login_field: _Selector = None
    password_field: _Selector = None
    submit_field: _Selector = None


class SignInRow(BaseModel):
    secret_ref: str | None = Field(None, description="The name by which the explorer uses the account.")
    login_url: str | None = None
    login: str | None = None
    login_field: str | None = None
    password_field: str | None = None
    submit_field: str | None = None
    password_set: bool = False
    storage_state_set: bool = Field(False, description="Whether a browser's sign-in is saved.")
    storage_state_saved_at: datetime | None = None


class SignInReply(BaseModel):
    sign_in: SignInRow
    warnings: list[str] = []


class SignInOutcome(BaseModel):
    status: Literal["signed_in", "failed", "unsupported"]
    message: str
