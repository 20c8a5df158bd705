from flask import Flask

from shop.config import Config
from shop.extensions import db, mail, migrate
from shop.views import pages


def create_app():
    app = Flask(__name__)
    app.config.from_object(Config)
    db.init_app(app)
    mail.init_app(app)
    migrate.init_app(app, db)
    app.register_blueprint(pages)
    return app
