import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from cropsteer.errors import UserError
from cropsteer.variables import ACTIONS
from cropsteer_simulator.action_files import read_actions, write_actions

HEADER = ",".join(ACTIONS.names)
ROW = ",".join(["0.5"] * 13)


@settings(max_examples=30)
@given(arrays(np.float32, (3, 13), elements=st.floats(-1, 1, width=32)))
def test_actions_come_back_exactly(tmp_path, actions):
    write_actions(tmp_path / "actions.csv", actions)
    np.testing.assert_array_equal(read_actions(tmp_path / "actions.csv"), actions)


def test_columns_are_found_by_name_however_the_file_was_saved(tmp_path):
    names = ";".join(reversed(ACTIONS.names)).lower()
    values = ";".join(f"-0,{slot:02}" for slot in reversed(range(13)))
    text = f"My plan\r\n\r\nnote;{names}\r\nsown;{values}\r\n;;;\r\n"
    (tmp_path / "actions.csv").write_text(text, encoding="utf-8-sig")
    np.testing.assert_allclose(read_actions(tmp_path / "actions.csv"), [-np.arange(13) / 100])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ROW, "found no header"),
        (HEADER, "no row of actions"),
        (f"{HEADER[:-2]}\n{ROW[4:]}", "lacks K"),
        (f"{HEADER},n\n{ROW},1", "N more than once"),
        (f"{HEADER}\n{ROW}\n{ROW[3:]}", "line 3: IRRAD needs a number"),
        (f"{HEADER}\n#DIV/0!{ROW[3:]}\n{ROW}", "line 2: IRRAD is '#DIV/0!'"),
        (HEADER + f"\n{ROW}" * 10_001, "over 10,000 days"),
    ],
    ids=lambda value: value[:30],
)
def test_a_fault_is_named(tmp_path, text, message):
    (tmp_path / "actions.csv").write_text(text)
    with pytest.raises(UserError, match=f"actions.csv: .*{message}"):
        read_actions(tmp_path / "actions.csv")
