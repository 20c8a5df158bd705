"""A job of the drills' own, which counts how often its write was committed."""

from sqlalchemy import Column, Integer, MetaData, Table, Text

CHORE_JOB = "drills.chore"
CHORES = Table(
    "drill_chores",
    MetaData(),
    Column("id", Text, primary_key=True),
    Column("tenant_id", Text),
    Column("times_done", Integer),
)
