from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


def tls_secret(names, owner="test"):
    """The files of a kubernetes.io/tls Secret, with a certificate that is its own authority."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, owner)])
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), 1)
        .not_valid_before(now - timedelta(1))
        .not_valid_after(now + timedelta(1))
        .add_extension(x509.SubjectAlternativeName(map(x509.DNSName, names)), critical=False)
        .add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=True)
        .sign(key, hashes.SHA256())
        .public_bytes(serialization.Encoding.PEM)
    )
    # kube-apiserver finds the public key of an elliptic curve only in this form.
    form = serialization.PrivateFormat.TraditionalOpenSSL
    private = key.private_bytes(serialization.Encoding.PEM, form, serialization.NoEncryption())
    return {"tls.crt": certificate, "tls.key": private, "ca.crt": certificate}


def self_signed(folder, name):
    """The paths of a certificate for "cropsteer.test" and of its key."""
    secret, files = tls_secret(["cropsteer.test"], name), []
    for ending in ("crt", "key"):
        files.append(folder / f"{name}.{ending}")
        files[-1].write_bytes(secret[f"tls.{ending}"])
    return files
