import smtplib
from email.message import EmailMessage

from app.settings import settings


def send_mail(to, subject, text):
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = "orders@shop.example", to, subject
    message.set_content(text)
    with smtplib.SMTP(settings.smtp_host, settings.smtp_port) as server:
        if settings.smtp_tls:
            server.starttls()
        server.login(settings.smtp_user, settings.smtp_password)
        server.send_message(message)
