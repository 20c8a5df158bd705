from fastapi import APIRouter

from pilothouse.runs.toolbox import routes as memory_routes

router = APIRouter()
router.include_router(memory_routes.router)
