from alembic import context
from flask import current_app

db = current_app.extensions["migrate"].db

with db.engine.begin() as connection:
    context.configure(connection=connection, target_metadata=db.metadata)
    context.run_migrations()
