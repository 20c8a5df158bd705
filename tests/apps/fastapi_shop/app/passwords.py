from hashlib import pbkdf2_hmac


def hash_password(password):
    return pbkdf2_hmac("sha256", password.encode(), b"made-up-salt", 1000).hex()
