"""Pilothouse inside a one-file Django project, open to its staff users. It keeps shop.sqlite3 in the current folder.

export SECRET_KEY=$(openssl rand -hex 32)
python django_app.py migrate && python django_app.py createsuperuser
uvicorn django_app:asgi   # or: gunicorn django_app:wsgi
"""

import os

from django.conf import settings
from django.core.asgi import get_asgi_application
from django.core.management import execute_from_command_line
from django.core.wsgi import get_wsgi_application
from django.http import HttpRequest, JsonResponse
from django.urls import path
from django.views.decorators.http import require_POST
from support_agent import agent

from pilothouse import Pilothouse, django_auth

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

console = Pilothouse(auth=django_auth(lambda request: request.user.is_staff), sign_in_path="/sign-in")
console.instrument(service="shop")

# In a full project, one of these two lines goes in asgi.py or wsgi.py.
asgi = console.wrap_asgi(get_asgi_application(), "/pilothouse")
wsgi = console.wrap_wsgi(get_wsgi_application(), "/pilothouse")

from django.contrib.auth.views import LoginView  # noqa: E402 - it needs Django to be set up


@require_POST
async def ask(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"answer": (await agent.run(request.GET["question"])).output})


urlpatterns = [path("sign-in", LoginView.as_view(template_name="sign_in.html")), path("ask", ask)]

if __name__ == "__main__":
    execute_from_command_line()
