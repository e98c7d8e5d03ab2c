"""From observations to advice, with no word of how they travel."""
