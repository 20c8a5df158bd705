from pydantic_settings import BaseSettings


class Settings(BaseSettings):
    database_url: str = "sqlite:///shop.sqlite3"
    session_secret: str = "made-up-key-for-development"
    smtp_host: str = "127.0.0.1"
    smtp_port: int = 1
    smtp_tls: bool = True
    smtp_user: str = "shop"
    smtp_password: str = "made-up-mail-password"


settings = Settings()
