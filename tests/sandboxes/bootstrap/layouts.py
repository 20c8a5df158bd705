"""Small apps, laid out as well-known templates and tutorials lay theirs out."""

from textwrap import dedent


def _files(files):
    return {name: dedent(text).lstrip("\n") for name, text in files.items()}


FULL_STACK = _files(
    {
        "pyproject.toml": '[tool.uv.workspace]\nmembers = ["backend"]\n',
        "uv.lock": 'version = 1\n[[package]]\nname = "fastapi"\nversion = "99.0"\n',
        "frontend/package.json": "{}",
        "backend/pyproject.toml": """
            [project]
            name = "app"
            version = "0.1.0"
            requires-python = ">=3.10,<4.0"
            dependencies = [
                "fastapi[standard]<100",
                # Held back [for now].
                "jinja2"  # For mail.
            ]

            [build-system]
            requires = ["hatchling"]
            build-backend = "hatchling.build"
        """,
        "backend/app/__init__.py": "",
        "backend/app/api/main.py": "from fastapi import APIRouter\n\nrouter = APIRouter()\n",
        "backend/app/main.py": """
            from __future__ import annotations

            from fastapi import FastAPI

            from app.api.main import router

            app = FastAPI(
                title="Notes",
            )
            app.include_router(router)


            @app.get("/{anything:path}")
            def page(anything: str) -> str:
                return "home"
        """,
    }
)
COOKIECUTTER = _files(
    {
        "manage.py": 'import os, django\nos.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings.local")\n',
        "requirements/base.txt": "# For every setting.\ndjango>=5  # The framework.",
        "requirements/local.txt": "-r base.txt\n",
        "requirements/production.txt": "-r base.txt\ngunicorn\n",
        "config/__init__.py": "",
        "config/settings/__init__.py": "",
        "config/settings/base.py": """
            SECRET_KEY, ROOT_URLCONF, ALLOWED_HOSTS = "made-up", "config.urls", ["*"]
            DJANGO_APPS = ["django.contrib.contenttypes", "django.contrib.auth", "django.contrib.sessions"]
            INSTALLED_APPS = [*DJANGO_APPS, "django.contrib.admin"]
        """,
        "config/settings/local.py": "from .base import *\n",
        "config/settings/production.py": "from .base import *\n",
        "config/urls.py": """
            from django.http import HttpResponse
            from django.urls import path

            urlpatterns = [path("", lambda request: HttpResponse("home"))]
        """,
        "config/wsgi.py": """
            import os

            from django.core.wsgi import get_wsgi_application

            os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings.production")
            application = get_wsgi_application()
            # Middleware would go here.
        """,
        "config/asgi.py": """
            import os

            from django.core.asgi import get_asgi_application

            os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings.production")
            pages = get_asgi_application()


            async def application(scope, receive, send):
                await pages(scope, receive, send)
        """,
    }
)
TUTORIAL = _files(
    {
        "pyproject.toml": '[project]\nname = "diary"\nversion = "1"\ndependencies = ["flask"]\n',
        "diary/__init__.py": """
            import os

            from flask import Flask


            def create_app(overrides=None):
                app = Flask(__name__, instance_relative_config=True)
                app.config.update(DATABASE=os.path.join(app.instance_path, "diary.sqlite"))
                os.makedirs(app.instance_path, exist_ok=True)
                from diary import db

                app.cli.command("init-db")(db.make_tables)
                app.get("/")(db.home)
                return app
        """,
        "diary/db.py": '''
            import sqlite3

            from flask import current_app


            def run(statement):
                return sqlite3.connect(current_app.config["DATABASE"]).execute(statement).fetchall()


            def make_tables():
                """The command init-db."""
                run("create table entry (body)")


            def home():
                return f"home with {len(run('select * from entry'))} entries"
        ''',
    }
)
MICROBLOG = _files(
    {
        "requirements.txt": "Flask==3.1.0\nJinja2==3.1.4\n",
        "blog.py": "from app import create_app\n\napp = create_app()\n",
        "app/__init__.py": """
            from flask import Flask


            def create_app(settings=object):
            \tsite = Flask(__name__)
            \tsite.get("/")(lambda: "home")
            \treturn site
        """,
    }
)
POETRY = _files(
    {
        "pyproject.toml": """
            [tool.poetry]
            name = "feed"

            [tool.poetry.dependencies]
            python = "^3.11"
            uvicorn = { version = "*", extras = [
              "standard",
            ] }
            fastapi = "*"

            # Tools.
            [tool.poetry.group.dev.dependencies]
            pytest = "*"
        """,
        "poetry.lock": "",
        "src/feed/__init__.py": "",
        "src/feed/main.py": """
            from fastapi import FastAPI


            def get_application() -> FastAPI:
                application = FastAPI()
                application.get("/")(lambda: "home")
                return application


            app = get_application()
        """,
    }
)
ONE_FILE = {"app.py": "from flask import Flask\napp = Flask(__name__)"}

# Each with the files that a bootstrap changes, of which the first is new.
LAYOUTS = {
    "full-stack": (FULL_STACK, ["backend/app/pilothouse_console.py", "backend/app/main.py", "backend/pyproject.toml"]),
    "cookiecutter": (
        COOKIECUTTER,
        ["config/pilothouse_console.py", "config/wsgi.py", "config/asgi.py", "requirements/base.txt"],
    ),
    "tutorial": (TUTORIAL, ["diary/pilothouse_console.py", "diary/__init__.py", "pyproject.toml"]),
    "microblog": (MICROBLOG, ["app/pilothouse_console.py", "app/__init__.py", "requirements.txt"]),
    "poetry": (POETRY, ["src/feed/pilothouse_console.py", "src/feed/main.py", "pyproject.toml"]),
    "pipenv": (
        ONE_FILE | {"Pipfile": '[packages]\nflask = "*"\n\n[dev-packages]\n', "Pipfile.lock": "{}"},
        ["pilothouse_console.py", "app.py", "Pipfile"],
    ),
    "setuptools": (
        ONE_FILE | {"setup.py": "setup(install_requires=['flask'])\n"},
        ["pilothouse_console.py", "app.py", "setup.py"],
    ),
    "hashes": (
        ONE_FILE | {"requirements.in": "flask\n", "requirements.txt": "flask==3.1.0 \\\n    --hash=sha256:00\n"},
        ["pilothouse_console.py", "app.py", "requirements.in"],
    ),
}


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def read_files(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
