"""A private certificate authority, with its files in a scratch folder."""

import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

PEM = serialization.Encoding.PEM


class Authority:
    """A CA. `file` holds its certificate, and `server` a key and a certificate for 127.0.0.1 only."""

    def __init__(self, folder):
        folder.mkdir(exist_ok=True)
        self.file, self.server = folder / "ca.pem", folder / "server.pem"
        self._name = x509.Name.from_rfc4514_string(f"CN={folder.name}")
        self._key, key = (ec.generate_private_key(ec.SECP256R1()) for _each in range(2))
        signing = x509.KeyUsage(*[False] * 5, True, True, False, False)
        self.file.write_bytes(self._issue(self._name, self._key, x509.BasicConstraints(True, None), signing))
        address = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
        private = key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        self.server.write_bytes(
            self._issue(x509.Name.from_rfc4514_string("CN=server"), key, address) + private
        )

    def server_context(self):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.server)
        return context

    def _issue(self, name, key, *extensions):
        day, now = timedelta(1), datetime.now(UTC)
        builder = x509.CertificateBuilder(
            self._name, name, key.public_key(), x509.random_serial_number(), now - day, now + day
        )
        own_id = x509.SubjectKeyIdentifier.from_public_key(key.public_key())
        issuer_id = x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key())
        for extension in (*extensions, own_id, issuer_id):
            builder = builder.add_extension(extension, critical=isinstance(extension, x509.BasicConstraints))
        return builder.sign(self._key, hashes.SHA256()).public_bytes(PEM)
