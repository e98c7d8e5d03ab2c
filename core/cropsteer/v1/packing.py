"""What both ends of the API agree on, beyond its messages."""

import numpy as np

SERVICE = "cropsteer.v1.PolicyService"
MOST_FIELDS = 10_000
#: In `answered_by`, a row that got no advice.
REFUSED = -1

PHYSICAL = np.dtype("<f8")
SCALED = np.dtype("<f4")
