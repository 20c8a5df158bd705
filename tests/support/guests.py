"""Small apps of each framework, and a workspace in which to run a sandbox's commands one at a time."""

import subprocess
from textwrap import dedent

from pilothouse.sandboxes.databases.providing import provide
from pilothouse.sandboxes.guest.environment import guest_variables
from pilothouse.sandboxes.local.workspace import Workspace
from tests.support.processes import clean_environment

SANDBOX_ID = "0123456789abcdef1a2b3c4d"
SUFFIX = "_sandbox_1a2b3c4d"
MANAGE_PY = """
import os, sys
os.environ.setdefault("DJANGO_SETTINGS_MODULE", "site_config.settings.local")
from django.core.management import execute_from_command_line
execute_from_command_line(sys.argv)
"""
DJANGO_BASE = """
SECRET_KEY = "made-up"
ROOT_URLCONF = "site_config.urls"
STATIC_URL = "/static/"
SECURE_SSL_REDIRECT = True
MIDDLEWARE = ["django.middleware.security.SecurityMiddleware"]
INSTALLED_APPS = ["django.contrib.contenttypes", "django.contrib.auth", "django.contrib.staticfiles", "desk"]
DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
EMAIL_HOST, EMAIL_PORT = "127.0.0.1", 1
"""
DJANGO_URLS = """
from django.contrib.auth.models import User
from django.core.mail import send_mail
from django.http import HttpResponse
from django.urls import path

def home(request):
    send_mail("Hello", "A visit.", "desk@example.com", ["staff@example.com"])
    return HttpResponse(f"{User.objects.count()} users")

urlpatterns = [path("", home)]
"""
DJANGO_WSGI = """
import os
from django.core.wsgi import get_wsgi_application
from pilothouse import Pilothouse, django_auth

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "site_config.settings.production")
console = Pilothouse(auth=django_auth(lambda request: request.user.is_staff))
application = console.wrap_wsgi(get_wsgi_application(), "/ops/console")
"""
DJANGO_MODELS = """
from django.db import models

class Ticket(models.Model):
    owner = models.ForeignKey("auth.User", models.CASCADE)
    subject = models.CharField(max_length=100)
    footprint = models.FloatField()
    opened_at = models.DateTimeField()
    reset_token = models.TextField()
    otp_code = models.TextField()
"""


def django_app(databases, folder=""):
    files = {
        "manage.py": MANAGE_PY,
        "requirements/base.txt": "Django>=5\npilothouse\n",
        "site_config/__init__.py": "",
        "site_config/settings/__init__.py": "",
        "site_config/settings/base.py": DJANGO_BASE,
        "site_config/settings/local.py": f"from .base import *\nDATABASES = {databases!r}\n",
        "site_config/urls.py": DJANGO_URLS,
        "site_config/wsgi.py": DJANGO_WSGI,
        "desk/__init__.py": "",
        "desk/models.py": DJANGO_MODELS,
        "desk/static/desk.css": "body {}",
    }
    return {folder + name: text for name, text in files.items()}


class Guest:
    """As the local backend leaves a workspace after the checkout."""

    def __init__(self, folder, files, env=None, inherited=None):
        self.workspace = Workspace(folder / SANDBOX_ID)
        self.workspace.app.mkdir(parents=True)
        for name, text in files.items():
            (self.workspace.app / name).parent.mkdir(parents=True, exist_ok=True)
            (self.workspace.app / name).write_bytes(text if isinstance(text, bytes) else dedent(text).encode())
        inherited = clean_environment(folder / "home", inherited)
        del inherited["PYTHONPATH"]
        self.env = inherited | guest_variables(self.workspace, inherited) | (env or {})
        self.provided = provide(self.workspace, inherited, env or {})
        self.env |= self.provided.variables

    def run(self, command, fails=False):
        done = subprocess.run(
            ["sh", "-c", command], cwd=self.workspace.app, env=self.env, capture_output=True, text=True, timeout=600
        )
        assert bool(done.returncode) == fails, done.stdout + done.stderr
        return done
