"""The parts of benchmarks/speed.py. A peer's process imports nothing from laso, and no NumPy."""
