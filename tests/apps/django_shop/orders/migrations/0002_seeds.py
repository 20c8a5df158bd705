from django.contrib.auth.hashers import PBKDF2PasswordHasher
from django.db import migrations

ORDERS = [(1, "A-1001", "shipped", 40), (1, "A-1002", "late", 125), (2, "A-1003", "late", 18)]


def seed(apps, editor):
    password = PBKDF2PasswordHasher().encode("made-up-shop-password", "madeupsaltmadeupsaltmadeup", 1000)
    for email, is_staff in ("ada@example.com", True), ("ben@example.com", False):
        apps.get_model("auth", "User").objects.create(username=email, email=email, password=password, is_staff=is_staff)
    for name, city in ("Harbour Books", "Leith"), ("North Cafe", "Bergen"):
        apps.get_model("orders", "Customer").objects.create(name=name, city=city, api_token="made-up-customer-token")
    for customer, number, status, total in ORDERS:
        apps.get_model("orders", "Order").objects.create(
            customer_id=customer, number=number, status=status, total=total
        )


class Migration(migrations.Migration):
    dependencies = (("orders", "0001_initial"), ("auth", "0012_alter_user_first_name_max_length"))
    operations = (migrations.RunPython(seed),)
