"""What the proxy shows Chromium in place of an allowed private host's certificate, to mark requests inside TLS."""

import hashlib
import secrets
import ssl
from base64 import b64encode
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


class Certificate:
    """Its key lasts as long as this process, and only this process's Chromium trusts it."""

    def __init__(self) -> None:
        key, password, now = ec.generate_private_key(ec.SECP256R1()), secrets.token_hex().encode(), datetime.now(UTC)
        name = x509.Name.from_rfc4514_string("CN=Pilothouse")
        builder = x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        builder = builder.not_valid_before(now - timedelta(days=1)).not_valid_after(now + timedelta(days=365))
        pem, der = serialization.Encoding.PEM, serialization.Encoding.DER
        public = key.public_key().public_bytes(der, serialization.PublicFormat.SubjectPublicKeyInfo)
        private = key.private_bytes(
            pem, serialization.PrivateFormat.PKCS8, serialization.BestAvailableEncryption(password)
        )
        self.fingerprint = b64encode(hashlib.sha256(public).digest()).decode()
        self.context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        with TemporaryDirectory() as folder:  # The ssl module reads only from files.
            (path := Path(folder, "chain.pem")).write_bytes(
                builder.sign(key, hashes.SHA256()).public_bytes(pem) + private
            )
            self.context.load_cert_chain(path, password=password)
