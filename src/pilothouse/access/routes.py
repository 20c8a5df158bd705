from fastapi import APIRouter

from pilothouse.access.authentication import CallerDep, PlatformDep
from pilothouse.access.keys import create_key, list_keys, revoke_key
from pilothouse.access.schemas import ApiKeyList, ApiKeyReply, NewApiKey

router = APIRouter(prefix="/api/api_keys", tags=["API keys"])


@router.get("")
def list_api_keys(platform: PlatformDep, caller: CallerDep) -> ApiKeyList:
    return ApiKeyList(api_keys=list_keys(platform, caller))


@router.post("", status_code=201)
def create_api_key(new: NewApiKey, platform: PlatformDep, caller: CallerDep) -> ApiKeyReply:
    return ApiKeyReply(api_key=create_key(platform, caller, new))


@router.delete("/{id}", status_code=204)
def revoke_api_key(id: str, platform: PlatformDep, caller: CallerDep) -> None:
    revoke_key(platform, caller, id)
