"""An S3 on loopback, which records its requests and can be told to misbehave."""

import logging
import os
import threading
import uuid
from contextlib import contextmanager
from unittest import mock

import pytest


class FakeS3:
    def __init__(self):
        from moto.moto_server.werkzeug_app import create_backend_app

        self._moto, self._lock = create_backend_app("s3"), threading.Lock()
        self.requests = []
        #: (method, part of the path, status, whether the request takes effect), each used once.
        self.faults = []

    def __call__(self, environ, start_response):
        from werkzeug import Request, Response

        request = Request(environ)
        # S3 checks a condition and writes in one step. moto does so only under a lock.
        with self._lock:
            self.requests.append((request.method, request.path))
            for fault in self.faults:
                method, path, status, takes_effect = fault
                if method == request.method and path in request.path:
                    self.faults.remove(fault)
                    Response.from_app(self._moto, environ) if takes_effect else request.get_data()
                    return Response(status=status)(environ, start_response)
            return self._moto(environ, start_response)

    def new_registry(self):
        import boto3

        bucket = uuid.uuid4().hex
        boto3.client("s3", endpoint_url=self.endpoint).create_bucket(Bucket=bucket)
        return f"s3://{bucket}/farm/registry"

    def copy(self, location, pattern, numbers):
        """Copy record 1 to each of `numbers`, far faster than over HTTP."""
        from moto.s3.models import s3_backends

        backend = s3_backends["123456789012"]["aws"]
        bucket, prefix = location.removeprefix("s3://").split("/", 1)
        content = backend.get_object(bucket, f"{prefix}/{pattern.format(1)}").value
        for number in numbers:
            backend.put_object(bucket, f"{prefix}/{pattern.format(number)}", content)


@contextmanager
def running_s3():
    from werkzeug.serving import make_server

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    fake = FakeS3()
    server = make_server("127.0.0.1", 0, fake, threaded=True)
    fake.endpoint = f"http://127.0.0.1:{server.port}"
    threading.Thread(target=server.serve_forever, daemon=True).start()
    variables = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}
    variables |= {
        "AWS_ENDPOINT_URL": fake.endpoint,
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    with mock.patch.dict(os.environ, variables, clear=True):
        try:
            yield fake
        finally:
            server.shutdown()


@pytest.fixture
def s3():
    with running_s3() as fake:
        yield fake


@pytest.fixture(params=["folder", "s3"])
def location(request, tmp_path):
    """Of an empty registry, once on each kind of store."""
    if request.param == "folder":
        return str(tmp_path / "registry")
    return request.getfixturevalue("s3").new_registry()
