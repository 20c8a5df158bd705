from fastapi import APIRouter

from pilothouse.access.authentication import CallerDep
from pilothouse.traces import prices
from pilothouse.traces.feature import TracesDep
from pilothouse.traces.schemas import NewPrice, PriceList, PriceReply

router = APIRouter(prefix="/api/prices", tags=["Prices"])


@router.get("")
def list_prices(traces: TracesDep, caller: CallerDep) -> PriceList:
    return prices.list_prices(traces, caller)


@router.put("")
def save_price(new: NewPrice, traces: TracesDep, caller: CallerDep) -> PriceReply:
    """Sets a model's price, and reprices its past calls."""
    return PriceReply(price=prices.save_price(traces, caller, new))


@router.delete("/{id}", status_code=204)
def delete_price(id: int, traces: TracesDep, caller: CallerDep) -> None:
    prices.delete_price(traces, caller, id)
