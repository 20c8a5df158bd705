import os


class Config:
    SECRET_KEY = os.environ.get("SESSION_SECRET", "made-up-key-for-development")
    SQLALCHEMY_DATABASE_URI = os.environ.get("DATABASE_URL", "sqlite:///shop.sqlite3")
    MAIL_SERVER, MAIL_PORT, MAIL_USE_TLS = "127.0.0.1", 1, True
    MAIL_USERNAME, MAIL_PASSWORD = "shop", "made-up-mail-password"
    MAIL_DEFAULT_SENDER = "orders@shop.example"
