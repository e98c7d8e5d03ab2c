"""Which version answers for which field."""

from collections.abc import Sequence
from hashlib import blake2b
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cropsteer_server.advice.version import Version


class Route(NamedTuple):
    main: Version
    canary: Version | None = None
    canary_share: float = 0.0

    def version_for(self, field_id: str) -> Version:
        return self.canary if self.canary and self._on_canary(field_id) else self.main

    def canary_rows(self, field_ids: Sequence[str]) -> NDArray[np.bool_]:
        return np.fromiter(map(self._on_canary, field_ids), np.bool_, len(field_ids))

    def _on_canary(self, field_id: str) -> bool:
        """A field's lot is the same on every server, so a larger share only adds fields."""
        lot = int.from_bytes(blake2b(field_id.encode(), digest_size=4).digest())
        return bool(field_id) and lot < self.canary_share * 2**32
