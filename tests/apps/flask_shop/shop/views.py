from flask import Blueprint, redirect, render_template, request, session
from flask_mail import Message
from werkzeug.security import check_password_hash

from shop.extensions import db, mail
from shop.models import Order, User

pages = Blueprint("pages", __name__)


def page(name, **values):
    return render_template(name, user=dict(session), **values)


@pages.before_request
def require_sign_in():
    return redirect("/login") if request.path.startswith("/orders") and "email" not in session else None


@pages.get("/")
def home():
    return page("home.html")


@pages.route("/login", methods=["GET", "POST"])
def login():
    if request.method == "GET":
        return page("login.html")
    user = db.session.scalar(db.select(User).filter_by(email=request.form["username"]))
    if not (user and check_password_hash(user.password_hash, request.form["password"])):
        return page("login.html", failed=True)
    session["email"] = user.email
    return redirect("/orders")


@pages.get("/orders")
def orders():
    status = request.args.get("status")
    wanted = db.select(Order).filter_by(status=status) if status else db.select(Order)
    return page("orders.html", orders=db.session.scalars(wanted).all())


@pages.get("/orders/<int:order_id>")
def order(order_id):
    return page("order.html", order=db.get_or_404(Order, order_id))


@pages.post("/orders/<int:order_id>/receipt")
def receipt(order_id):
    found = db.get_or_404(Order, order_id)
    text = f"You paid ${found.total}. See https://shop.example/orders/{found.id}?from=mail."
    mail.send(Message(f"Receipt for {found.number}", [session["email"]], text))
    return page("order.html", order=found, sent=True)
