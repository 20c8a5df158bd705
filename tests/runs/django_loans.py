"""The lending library of test_schema_tools.py, as Django models over the same tables."""

import django
from django.conf import settings
from django.db import connections, models

if not settings.configured:
    settings.configure(DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3"}}, USE_TZ=True, TIME_ZONE="UTC")
    django.setup()


def use_file(path):
    connections.settings["default"]["NAME"] = str(path)


class Member(models.Model):
    name = models.TextField()

    class Meta:
        app_label, db_table = "library", "members"


class Loan(models.Model):
    member = models.ForeignKey(Member, models.CASCADE, null=True)
    title = models.TextField()
    state = models.TextField(choices=[("open", "Open"), ("closed", "Closed")])
    renewed = models.BooleanField()
    fee = models.DecimalField(max_digits=8, decimal_places=2)
    due_on = models.DateField()
    returned_at = models.DateTimeField(null=True)
    note = models.TextField()

    class Meta:
        app_label, db_table = "library", "loans"
