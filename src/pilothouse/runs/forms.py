"""Reads a new run from JSON, or from a form that may carry files."""

import re
from typing import Any

from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from pydantic_core import from_json
from starlette.datastructures import UploadFile
from starlette.requests import Request

from pilothouse.core.errors import BadRequest
from pilothouse.runs.attachments import Upload
from pilothouse.runs.schemas import NewRun

FILES = "attachments[]"
LARGEST_FIELD = 4 * 1024 * 1024
_PARAM = re.compile(r"params\[(\w+)\]")


async def read_new_run(request: Request) -> tuple[NewRun, list[Upload]]:
    is_form = request.headers.get("content-type", "").lower().startswith(("multipart/", "application/x-www-form"))
    try:
        fields, uploads = await _read_form(request) if is_form else (from_json(await request.body() or b"{}"), [])
    except ValueError as error:
        raise BadRequest(f"The body is not valid JSON: {error}.") from None
    try:
        return NewRun.model_validate(fields), uploads
    except ValidationError as error:
        raise RequestValidationError([{**each, "loc": ("body", *each["loc"])} for each in error.errors()]) from None


async def _read_form(request: Request) -> tuple[dict[str, Any], list[Upload]]:
    fields: dict[str, Any] = {"params": {}}
    uploads = []
    async with request.form(max_files=100, max_fields=100, max_part_size=LARGEST_FIELD) as form:
        for name, value in form.multi_items():
            if isinstance(value, UploadFile):
                if name not in (FILES, "attachments"):
                    raise BadRequest(f"Send files in the field {FILES}.")
                if (data := await value.read()) or value.filename:
                    uploads.append(Upload(value.filename or "", value.content_type or "", data))
            elif (param := _PARAM.fullmatch(name)) and isinstance(fields["params"], dict):
                fields["params"][param[1]] = value
            elif value:
                # A browser sends each line break of a field as CRLF.
                fields[name] = from_json(value) if name == "params" else value.replace("\r\n", "\n")
    return fields, uploads


def _body_schema() -> dict[str, Any]:
    schema = NewRun.model_json_schema()
    schema["properties"]["params"] = schema.pop("$defs")["RunParams"]
    files = {"type": "array", "items": {"type": "string", "format": "binary"}}
    with_files = {**schema, "properties": {**schema["properties"], FILES: files}}
    content = {"application/json": {"schema": schema}, "multipart/form-data": {"schema": with_files}}
    return {"requestBody": {"required": True, "content": content}}


NEW_RUN_BODY = _body_schema()
