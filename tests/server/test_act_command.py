import csv
import io
import json

import numpy as np
import pytest

from cropsteer.client.fleet_files import read_fleet
from cropsteer.errors import UserError
from cropsteer.variables import ACTIONS, OBSERVATIONS
from tests.server.harness import FIELD, TOKEN, VECTOR, expected, fleet, serving
from tests.support import cropsteer, cropsteer_json

VALUES = [f"{name}={value}" for name, value in FIELD.items()]
HEADER = ",".join(["field_id", *FIELD])
ROW = ",".join(map(str, FIELD.values()))
CLEAN = f"{HEADER}\nSum of acres,{ROW}\n#12,{ROW}\n"


@pytest.fixture
def act(server, tmp_path):
    def run(*arguments, table=None, check=True):
        if table is not None:
            (tmp_path / "fields.csv").write_text(table)
            arguments += ("--fields", "fields.csv")
        return cropsteer("act", "--server", server.address, *arguments, check=check, cwd=tmp_path)

    return run


def test_one_field(act):
    advice = json.loads(act(*VALUES, "--json").stdout)
    assert advice["scaled"] == pytest.approx(expected(VECTOR), abs=1e-6)
    assert (advice["policy"], advice["version"]) == ("linear", 1)
    totals = ["applied_irrigate=0", "applied_N=150", "applied_P=0", "applied_K=0"]
    shown = act(*VALUES, *totals, "--policy", "greedy").stdout
    assert "70.000 kg/ha     nitrogen fertiliser, 0 left" in shown
    assert "TMIN" not in shown


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "give either"),
        (VALUES[1:], "DVS (development stage) is missing"),
        ([*VALUES, "dvs=1"], "DVS is given twice"),
        (["SM=wet"], "SM is 'wet'"),
        (["MOON=1"], "one of DVS"),
    ],
)
def test_mistakes(act, arguments, cause):
    result = act(*arguments, check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert cause in result.stderr


def test_a_token_from_a_file_or_a_variable(tmp_path):
    (file := tmp_path / "tokens").write_text(f"# north\n{TOKEN}\n")
    with serving("--token-file", file) as server:
        env = {"CROPSTEER_SERVER": server.address}
        assert cropsteer_json("act", *VALUES, "--token-file", file, env=env)["actions"]
        assert cropsteer_json("act", *VALUES, env=env | {"CROPSTEER_TOKEN": TOKEN})["actions"]
        assert "UNAUTHENTICATED" in cropsteer("act", *VALUES, env=env, check=False).stderr


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_names_come_back_whole_in_any_locale(act, monkeypatch, encoding):
    monkeypatch.setenv("PYTHONIOENCODING", encoding)
    assert "\nŁąka é," in act(table=f"{HEADER}\nŁąka é,{ROW}\n").stdout


def test_a_fleet_with_a_bad_row(act, tmp_path):
    rows = fleet(12_000)
    rows[11_000, 9] = 35
    lines = [f"f{number},{','.join(map(str, row))}" for number, row in enumerate(rows.tolist())]
    result = act("--output", "advice.csv", table="\n".join([HEADER, *lines]), check=False)
    assert result.returncode == 1
    assert "1 of 12,000 fields got no advice" in result.stderr
    assert "line 11002: SM" in result.stderr
    advice = list(csv.DictReader(io.StringIO((tmp_path / "advice.csv").read_text())))
    bad = advice.pop(11_000)
    assert (bad["field_id"], bad["N"], bad["version"], bad["error"][:2]) == ("f11000", "", "", "SM")
    actions = ACTIONS.scale([[float(row[name]) for name in ACTIONS.names] for row in advice])
    np.testing.assert_allclose(actions, expected(np.delete(rows, 11_000, axis=0)), atol=1e-6)


def test_a_capped_fleet_as_csv_and_json(act):
    table = f"{HEADER},Applied N,applied_P,applied_K,applied_IRRIGATE (cm)\n=A1,{ROW},200,50,300,30"
    assert act("--policy", "greedy", table=table).stdout.splitlines() == [
        "field_id,policy,version,IRRIGATE,N,P,K,left_IRRIGATE,left_N,left_P,left_K,clipped,error",
        "'=A1,greedy,1,0,20,0,0,0,0,0,0,,",
    ]
    (field,) = json.loads(act("--policy", "greedy", "--json", table=table).stdout)["fields"]
    assert (field["field_id"], field["actions"]) == (
        "=A1",
        {"IRRIGATE": 0, "N": 20, "P": 0, "K": 0},
    )


def test_the_input_is_never_overwritten(act, tmp_path):
    assert "overwrite" in act("--output", "./fields.csv", table=CLEAN, check=False).stderr
    assert (tmp_path / "fields.csv").read_text() == CLEAN


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.replace(",", ";").replace(".", ",").replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        f"Fields on 3 May\n\n{CLEAN}\n,,,,,,,,,,,\n".encode(),
        CLEAN.replace(HEADER, HEADER.lower().replace("field_id", " Field ID ")).encode(),
        CLEAN.replace("TAGP", "TAGP (kg/ha)").replace("SM", "SM [m³/m³]").encode(),
    ],
)
def test_a_table_as_people_save_it(tmp_path, content):
    (file := tmp_path / "fields.csv").write_bytes(content)
    columns, ids, _ = read_fleet(file, scaled=False)
    assert ids == ["Sum of acres", "#12"]
    assert {name: list(columns[name]) for name in OBSERVATIONS.names} == {
        name: [value] * 2 for name, value in FIELD.items()
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("TAGP", "TAGP (t/ha)"), "TAGP is in t/ha: convert it to kg/ha"),
        (CLEAN.replace("TWRT", "roots"), "no column for TWRT"),
        (CLEAN.replace("TWRT", "lai"), "two columns for LAI"),
        (HEADER, "holds no field"),
        (ROW, "needs a header"),
    ],
)
def test_a_table_that_cannot_be_trusted(tmp_path, text, cause):
    (file := tmp_path / "fields.csv").write_text(text)
    with pytest.raises(UserError, match=cause):
        read_fleet(file, scaled=False)


def test_a_name_in_another_encoding_is_not_garbled(tmp_path):
    (file := tmp_path / "fields.csv").write_text(CLEAN.replace("#12", "Müller"), "cp1252")
    with pytest.raises(UserError, match="CSV UTF-8"):
        read_fleet(file, scaled=False)
