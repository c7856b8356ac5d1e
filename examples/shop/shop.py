"""A small shop with its own tables, pages and sign-in, and Statedeck inside it. See docs/embedding.md."""

import hmac
import os
from itertools import count
from pathlib import Path

from flask import Flask, flash, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from flask_sqlalchemy import SQLAlchemy
from flask_wtf import CSRFProtect
from sqlalchemy import CheckConstraint, select, update
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

from statedeck import CommandResult, Context, DuplicateKeyError, Runtime, WorkflowError
from statedeck_web import Statedeck

# A real application has accounts. Here the staff share one password.
STAFF = {"ada": "author", "vic": "viewer"}
PASSWORD = os.environ["SHOP_PASSWORD"]


class Base(DeclarativeBase):
    pass


class Stock(Base):
    __tablename__ = "stock"
    product: Mapped[str] = mapped_column(primary_key=True)
    units: Mapped[int] = mapped_column(CheckConstraint("units >= 0"))


class Order(Base):
    __tablename__ = "orders"
    id: Mapped[int] = mapped_column(primary_key=True)
    instance_uuid: Mapped[str | None]


app = Flask(__name__)
app.secret_key = os.environ["SHOP_SECRET_KEY"]
app.config["SQLALCHEMY_DATABASE_URI"] = os.environ.get("SHOP_DB", f"sqlite:///{Path('shop.db').resolve()}")
db = SQLAlchemy(app, model_class=Base)
CSRFProtect(app)

with app.app_context():
    db.create_all()
    if db.session.get(Stock, "teapot") is None:
        db.session.add(Stock(product="teapot", units=1))
    db.session.commit()
    runtime = Runtime(db.engine)


@runtime.command("takeFromStock")
def take_from_stock(subject: object, ctx: Context) -> CommandResult:
    """A command, so that the rule holds wherever Ship is sent from. Its SQL commits with the event."""
    taken = ctx.connection.execute(update(Stock).where(Stock.units > 0).values(units=Stock.units - 1))
    return CommandResult(ok=True) if taken.rowcount else CommandResult(ok=False, message="Out of stock.")


runtime.register(Path(__file__).with_name("order.yaml"))
runtime.initialize()  # Now, because on SQLite tables cannot be made beside a request's open transaction.


def identify() -> tuple[str, str] | None:
    name = session.get("name")
    return (name, STAFF[name]) if name in STAFF else None


Statedeck(
    app,
    runtime,
    url_prefix="/staff/flows",
    identify=identify,
    sign_in_url="/login",
    site_name="The teapot shop",
)


@app.get("/")
def index() -> str:
    orders = db.session.scalars(select(Order).order_by(Order.id))
    rows = [(order, runtime.get_instance(order.instance_uuid)) for order in orders]
    return render_template("index.html", rows=rows, stock=db.session.get(Stock, "teapot"))


@app.post("/orders")
def place() -> ResponseReturnValue:
    """The row and its instance commit together, so neither can exist without the other."""
    order = Order()
    db.session.add(order)
    db.session.flush()
    with runtime.joining(db.session):
        order.instance_uuid = start_instance(order)
    db.session.commit()
    return redirect(url_for("index"), 303)


def start_instance(order: Order) -> str:
    """Staff can start instances too, with any key. A call that is refused undoes only itself."""
    key, numbers = f"ORD-{order.id}", count(2)
    while True:
        try:
            return runtime.create_instance("order", key=key).uuid
        except DuplicateKeyError:
            key = f"ORD-{order.id}-{next(numbers)}"


@app.post("/orders/<int:number>/ship")
def ship(number: int) -> ResponseReturnValue:
    if STAFF.get(session.get("name", "")) != "author":
        return redirect(url_for("login"), 303)
    order = db.get_or_404(Order, number)
    try:
        runtime.trigger_event(order.instance_uuid, "Ship", actor=session["name"])
    except WorkflowError as error:
        flash(f"Nothing was shipped. {error}")
    return redirect(url_for("index"), 303)


@app.route("/login", methods=["GET", "POST"])
def login() -> ResponseReturnValue:
    if request.method == "POST":
        name, password = request.form["name"], request.form["password"]
        if hmac.compare_digest(password.encode(), PASSWORD.encode()) and name in STAFF:
            session["name"] = name
            wanted = request.args.get("next", "")
            return redirect(wanted if wanted.startswith("/staff/flows/") else url_for("index"), 303)
        flash("That name and password do not match.")
    return render_template("login.html")


@app.post("/logout")
def logout() -> ResponseReturnValue:
    session.clear()
    return redirect(url_for("index"), 303)
