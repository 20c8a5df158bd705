"""Pilothouse inside a one-file Django project, open to its staff users. It keeps shop.sqlite3 in the current folder.

export SECRET_KEY=$(openssl rand -hex 32)
python django_app.py migrate && python django_app.py createsuperuser --username staff
uvicorn django_app:asgi   # or: gunicorn django_app:wsgi
"""

import os

from django.conf import settings
from django.contrib.auth import get_user_model
from django.core.asgi import get_asgi_application
from django.core.management import execute_from_command_line
from django.core.wsgi import get_wsgi_application
from django.db import connection, models
from django.db.models.signals import post_migrate
from django.dispatch import receiver
from django.http import HttpRequest, JsonResponse
from django.urls import path
from django.views.decorators.http import require_POST
from support_agent import agent

from pilothouse import Pilothouse, ToolContext, ToolError, django_auth

SIGN_IN_FORM = """<!doctype html><title>Sign in</title>
<form method="post">{% csrf_token %}{{ form.as_p }}<button>Sign in</button></form>"""

settings.configure(
    SECRET_KEY=os.environ["SECRET_KEY"],
    ALLOWED_HOSTS=["127.0.0.1", "localhost"],
    ROOT_URLCONF=__name__,
    LOGIN_REDIRECT_URL="/pilothouse/",
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "shop.sqlite3"}},
    INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes", "django.contrib.sessions"],
    MIDDLEWARE=[
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
    ],
    TEMPLATES=[
        {
            "BACKEND": "django.template.backends.django.DjangoTemplates",
            "OPTIONS": {"loaders": [("django.template.loaders.locmem.Loader", {"sign_in.html": SIGN_IN_FORM})]},
        }
    ],
)

console = Pilothouse(
    auth=django_auth(lambda request: request.user.is_staff),
    # A run that waited for approval may go on in another process, which must find its user again.
    actor_resolver=lambda id: get_user_model().objects.filter(pk=id, is_staff=True, is_active=True).first(),
    sign_in_path="/sign-in",
)
console.instrument(service="shop")

# In a full project, one of these two lines goes in asgi.py or wsgi.py.
asgi = console.wrap_asgi(get_asgi_application(), "/pilothouse")
wsgi = console.wrap_wsgi(get_wsgi_application(), "/pilothouse")

from django.contrib.auth.views import LoginView  # noqa: E402 - it needs Django to be set up


class Order(models.Model):
    clerk = models.CharField(max_length=150)
    status = models.CharField(max_length=20)
    total = models.FloatField()

    class Meta:
        app_label = "shop"


@receiver(post_migrate)
def create_orders(**_: object) -> None:
    """A full project has migrations for this."""
    if Order._meta.db_table not in connection.introspection.table_names():
        with connection.schema_editor() as editor:
            editor.create_model(Order)
        Order.objects.create(id=1042, clerk="staff", status="shipped", total=59)
        Order.objects.create(id=1043, clerk="night-shift", status="paid", total=139)


@console.tool(approval=True)
def refund(ctx: ToolContext, order_id: int) -> dict[str, int]:
    """Refund an order in full."""
    own = Order.objects.filter(id=order_id, clerk=ctx.actor.username).exclude(status="refunded")
    if not own.update(status="refunded"):
        raise ToolError(f"You have no order {order_id} to refund.")
    return {"refunded": order_id}


order_tools = console.add_schema_tools(
    Order,
    filterable=["status", "total"],
    returns=["id", "status", "total"],
    scope=lambda user: Order.objects.filter(clerk=user.username),
)
MODEL = os.environ.get("AGENT_MODEL", "openai:gpt-6-luna")
console.add_agent("Order Desk", model=MODEL, instructions="Look an order up first.", tools=[refund, *order_tools])


@require_POST
async def ask(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"answer": (await agent.run(request.GET["question"])).output})


urlpatterns = [path("sign-in", LoginView.as_view(template_name="sign_in.html")), path("ask", ask)]

if __name__ == "__main__":
    execute_from_command_line()
