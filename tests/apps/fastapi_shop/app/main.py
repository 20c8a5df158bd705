from pathlib import Path
from typing import Annotated

from fastapi import Depends, FastAPI, Form, HTTPException, Request
from fastapi.responses import RedirectResponse
from fastapi.templating import Jinja2Templates
from sqlalchemy import select
from sqlalchemy.orm import Session
from starlette.middleware.sessions import SessionMiddleware

from app.db import get_session
from app.mail import send_mail
from app.models import Order, User
from app.passwords import hash_password
from app.settings import settings

app = FastAPI(title="Shop")
app.add_middleware(SessionMiddleware, secret_key=settings.session_secret)
templates = Jinja2Templates(Path(__file__).with_name("templates"))
Db = Annotated[Session, Depends(get_session)]
Field = Annotated[str, Form()]


def page(request, name, **values):
    return templates.TemplateResponse(request, name, {"user": request.session, **values})


def signed_in(request: Request):
    if "email" not in request.session:
        raise HTTPException(302, headers={"Location": "/login"})


def find_order(order_id: int, db: Db):
    if found := db.get(Order, order_id):
        return found
    raise HTTPException(404)


@app.get("/")
def home(request: Request):
    return page(request, "home.html")


@app.get("/login")
def login_form(request: Request):
    return page(request, "login.html")


@app.post("/login")
def login(request: Request, db: Db, username: Field, password: Field):
    if not db.scalar(select(User).filter_by(email=username, password_hash=hash_password(password))):
        return page(request, "login.html", failed=True)
    request.session["email"] = username
    return RedirectResponse("/orders", 302)


@app.get("/orders", dependencies=[Depends(signed_in)])
def orders(request: Request, db: Db, status: str = ""):
    wanted = select(Order).filter_by(status=status) if status else select(Order)
    return page(request, "orders.html", orders=db.scalars(wanted).all())


@app.get("/orders/{order_id}", dependencies=[Depends(signed_in)])
def order(request: Request, found: Annotated[Order, Depends(find_order)]):
    return page(request, "order.html", order=found)


@app.post("/orders/{order_id}/receipt", dependencies=[Depends(signed_in)])
def receipt(request: Request, found: Annotated[Order, Depends(find_order)]):
    text = f"You paid ${found.total}. See https://shop.example/orders/{found.id}?from=mail."
    send_mail(request.session["email"], f"Receipt for {found.number}", text)
    return page(request, "order.html", order=found, sent=True)
