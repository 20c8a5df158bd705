from typing import Annotated

from fastapi import APIRouter, Query

from pilothouse.access.audit.reading import read_log
from pilothouse.access.audit.schemas import AuditLogPage, AuditLogQuery
from pilothouse.access.authentication import CallerDep, PlatformDep

router = APIRouter(tags=["Audit log"])


@router.get("/api/audit_log")
def read_audit_log(query: Annotated[AuditLogQuery, Query()], platform: PlatformDep, caller: CallerDep) -> AuditLogPage:
    """Who did what that takes a permission, newest first."""
    return read_log(platform, caller, query)
