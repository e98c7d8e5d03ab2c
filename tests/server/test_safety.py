import shutil
from contextlib import suppress

import grpc
import psutil
import pytest
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub
from tritonclient.grpc import InferenceServerClient

from cropsteer.client import CallError, Client, Tls
from cropsteer.errors import UserError
from cropsteer.v1 import policy_service_pb2 as api
from cropsteer_server.settings import Settings
from tests.certificates import self_signed
from tests.server.harness import FIELD, OBSERVATION, TOKEN, VECTOR, infer, refused, scale, serving
from tests.support import cropsteer, wait_until


def works(server, **options):
    with Client(server.address, timeout=2, **options) as client, suppress(CallError):
        return bool(client.policies())
    return False


def trusting(authority, *own):
    return Tls(authority, *own, server_name="cropsteer.test")


def shakes_hands(server, authority, *own):
    """One attempt, on a connection of its own."""
    files = (file.read_bytes() for file in (authority, *reversed(own)))
    options = [
        ("grpc.ssl_target_name_override", "cropsteer.test"),
        ("grpc.use_local_subchannel_pool", 1),
    ]
    credentials = grpc.ssl_channel_credentials(*files)
    with (
        grpc.secure_channel(server.address, credentials, options) as channel,
        suppress(grpc.RpcError),
    ):
        return bool(HealthStub(channel).Check(HealthCheckRequest(), timeout=60))
    return False


def test_it_listens_on_loopback_alone(server):
    sockets = psutil.Process(server.process.pid).net_connections()
    listening = [it.laddr.ip for it in sockets if it.status == psutil.CONN_LISTEN]
    assert [ip.removeprefix("::ffff:") for ip in listening] == ["127.0.0.1"] * 2


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "[::]", "", "localhost.example"])
def test_any_other_address_needs_credentials_or_consent(host, tmp_path):
    pair = {"tls_cert": tmp_path, "tls_key": tmp_path}
    for too_little in ({}, pair):
        with pytest.raises(UserError, match="--allow-anonymous"):
            Settings(host=host, **too_little)
    for enough in (
        {"token_file": tmp_path},
        {"client_ca": tmp_path, **pair},
        {"allow_anonymous": True},
    ):
        assert not Settings(host=host, **enough).on_loopback


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--tls-cert", "notes"], "go together"),
        (["--client-ca", "notes"], "needs --tls-cert"),
        (["--tls-cert", "notes", "--tls-key", "notes"], "not a PEM certificate"),
        (["--token-file", "notes"], "notes, line 2: a token is 16 or more"),
        (["--token-file", "absent"], "absent"),
        (["--default-policy", "barley"], "barley"),
        (["--decision-log", "absent/log"], "absent/log"),
    ],
)
def test_it_does_not_start_with_unusable_settings(tmp_path, options, cause):
    (tmp_path / "notes").write_text("# mine\nhunter2\n")
    ports = ["--port", 0, "--metrics-port", 0]
    result = cropsteer("serve", *ports, *options, check=False, cwd=tmp_path, timeout=60)
    assert result.returncode
    assert cause in result.stderr
    assert "hunter2" not in result.stderr


def test_a_second_server_cannot_share_a_port(server):
    for taken, port, free in (
        ("--port", server.port, "--metrics-port"),
        ("--metrics-port", server.metrics_port, "--port"),
    ):
        result = cropsteer("serve", taken, port, free, 0, check=False, timeout=60)
        assert result.returncode
        assert f" {taken}" in result.stderr


def test_tokens_guard_all_but_health_and_rotate_unlogged(tmp_path):
    file, successor, wrong = tmp_path / "tokens", TOKEN[::-1], "not-the-token-of-this-server"
    file.write_text(f"\N{BYTE ORDER MARK}# the north farm\r\n\r\n {TOKEN} \r\n")
    with serving(env={"CROPSTEER_TOKEN_FILE": str(file)}) as server:
        assert works(server, token=TOKEN)
        with refused("UNAUTHENTICATED", "Bearer"):
            server.client.act(FIELD)
        with Client(server.address, token=wrong) as client, refused("UNAUTHENTICATED", "not valid"):
            client.policies()
        with InferenceServerClient(server.address) as triton:
            assert triton.is_server_ready()
            with refused("UNAUTHENTICATED"):
                infer(triton, "chamber", observation=scale([VECTOR]))
            options = {"headers": {"authorization": f"bearer {TOKEN}"}}
            infer(triton, "chamber", options=options, observation=scale([VECTOR]))
        assert (
            HealthStub(server.channel).Check(HealthCheckRequest()).status
            == HealthCheckResponse.SERVING
        )

        file.write_text("")
        wait_until(lambda: server.metric("credentials_stale"))
        assert (works(server, token=TOKEN), works(server)) == (True, False)
        file.write_text(successor)
        wait_until(lambda: works(server, token=successor))
        assert not works(server, token=TOKEN)
        assert not server.metric("credentials_stale")
        seen = server.log + server.get("/metrics")[1]
        assert not any(secret in seen for secret in (TOKEN, successor, wrong))


def test_certificates_rotate_without_a_restart(tmp_path):
    old, new = self_signed(tmp_path, "old"), self_signed(tmp_path, "new")
    cert, key = (shutil.copy(file, tmp_path / f"live{file.suffix}") for file in old)
    with serving("--tls-cert", cert, "--tls-key", key) as server:
        with refused("UNAVAILABLE"):
            server.call("ListPolicies")
        with Client(server.address, tls=trusting(old[0])) as client:
            assert client.act(FIELD)
            shutil.copy(new[0], cert)
            wait_until(lambda: server.metric("credentials_stale"))
            assert shakes_hands(server, old[0])
            shutil.copy(new[1], key)
            wait_until(lambda: shakes_hands(server, new[0]))
            assert not shakes_hands(server, old[0])
            assert client.act(FIELD)
        assert "PRIVATE KEY" not in server.log


def test_mutual_tls_admits_only_the_authoritys_clients(tmp_path):
    (cert, key), farm, other = (self_signed(tmp_path, it) for it in ("server", "farm", "other"))
    authority = shutil.copy(farm[0], tmp_path / "authority.crt")
    with serving("--tls-cert", cert, "--tls-key", key, "--client-ca", authority) as server:
        options = ["--server", server.address, "--ca", cert, "--server-name", "cropsteer.test"]
        values = [f"{name}={value}" for name, value in FIELD.items()]
        assert (
            "IRRIGATE"
            in cropsteer("act", *options, "--cert", farm[0], "--key", farm[1], *values).stdout
        )
        assert not shakes_hands(server, cert)
        assert not shakes_hands(server, cert, *other)
        shutil.copy(other[0], authority)
        wait_until(lambda: shakes_hands(server, cert, *other))
        assert not shakes_hands(server, cert, *farm)


@pytest.mark.parametrize("compression", [None, grpc.Compression.Gzip])
def test_a_message_past_the_limit_is_refused(server, compression):
    request = api.ActRequest(observation=OBSERVATION, field_id="x" * 5 * 2**20)
    with refused("RESOURCE_EXHAUSTED"):
        server.method("Act")(request, compression=compression)
    request.field_id = "x" * 3 * 2**20
    assert server.method("Act")(request, compression=compression).policy.name == "linear"
