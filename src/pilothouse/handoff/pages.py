"""The SDK and the embedded viewer."""

from fastapi import APIRouter

router = APIRouter(prefix="/browser", include_in_schema=False)
