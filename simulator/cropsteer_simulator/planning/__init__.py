"""Direct search on the fast engine: hindsight plans, the tuned rule, and the levers they move."""
