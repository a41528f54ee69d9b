"""The public functions, and the engine that wires the parts together for them."""
