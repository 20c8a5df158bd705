from fastapi import APIRouter

router = APIRouter(prefix="/api/dashboard_assistant", tags=["Ask Pilothouse"])
