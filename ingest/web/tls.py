"""The certificate authorities that HTTPS requests trust."""

import os
import ssl

import certifi
import truststore


def create_ssl_context() -> ssl.SSLContext:
    """Trust the system's certificate store and certifi, or only SSL_CERT_FILE or SSL_CERT_DIR if one is set.

    Raise OSError if SSL_CERT_FILE cannot be read.
    """
    if ca_file := os.environ.get("SSL_CERT_FILE"):
        return ssl.create_default_context(cafile=ca_file)
    if ca_directory := os.environ.get("SSL_CERT_DIR"):
        return ssl.create_default_context(capath=ca_directory)
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(certifi.where())  # a minimal container has no system store
    return context
