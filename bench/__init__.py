"""The benchmarks behind docs/performance.md. scripts/bench builds what they need, and runs them."""
